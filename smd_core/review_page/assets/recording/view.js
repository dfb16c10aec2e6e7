// The stretch of time that the trace shows.

class View {
  static NARROWEST = 0.5;
  static ROOMY = 90; // seconds; a view up to this long is not zoomed in for a short span

  constructor(duration, onChange) {
    Object.assign(this, { duration, onChange, from: 0, length: duration });
  }

  get to() {
    return this.from + this.length;
  }

  show(from, length = this.length) {
    this.length = this.#allowed(length);
    this.from = clamp(from, 0, this.duration - this.length);
    this.onChange();
  }

  centre(time, length = this.length) {
    this.show(time - this.#allowed(length) / 2, length);
  }

  /** Zoom so that the time `anchor` keeps its place. */
  zoom(factor, anchor) {
    const length = this.#allowed(this.length * factor);
    this.show(anchor - ((anchor - this.from) * length) / this.length, length);
  }

  /** Show a span with some of its neighbours. */
  fit({ start, end }) {
    this.centre((start + end) / 2, 1.5 * (end - start) + 10);
  }

  /** Bring a span into sight, moving no more than it takes to see it well. */
  reveal(span) {
    const share = (span.end - span.start) / this.length;
    if ((share < 0.03 && this.length > View.ROOMY) || share > 0.9) this.fit(span);
    else if (span.start < this.from || span.end > this.to) this.centre((span.start + span.end) / 2);
  }

  contains(time) {
    return this.from <= time && time <= this.to;
  }

  #allowed(length) {
    return Math.min(Math.max(length, View.NARROWEST), this.duration);
  }
}
