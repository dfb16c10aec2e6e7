// Draws the zoomed view: a band of spans, the level under it, and a ruler.

class Trace {
  static BAND = 26;
  static RULER = 20;
  static FLOOR_DB = -80;
  static GRIP = { width: 10, height: 32 };
  static NARROWEST_GRIPPED = 16; // pixels of the selected span
  static NARROWEST_OTHER = 32; // pixels of any other
  static TICKS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

  constructor({ spans, view, labels, levels }) {
    Object.assign(this, { spans, view, labels, levels, box: byId("trace") });
    this.width = this.box.clientWidth;
  }

  /** The height at which the grips are. */
  get middle() {
    return (Trace.BAND + this.bottom) / 2;
  }

  x(time) {
    return ((time - this.view.from) / this.view.length) * this.width;
  }

  timeAt(x) {
    return this.view.from + (x / this.width) * this.view.length;
  }

  /**
   * The boundaries that can be dragged, each as the index of the span that starts there. They are
   * the selected span's, because elsewhere a drag pans. With the whole recording in view there is
   * nothing to pan, so the boundaries between wide spans count too.
   */
  grips(selected) {
    const { list, duration } = this.spans;
    const pixels = (index) => this.x(list[index].end) - this.x(list[index].start);
    const grips = new Set();
    if (pixels(selected) >= Trace.NARROWEST_GRIPPED) grips.add(selected).add(selected + 1);
    for (let index = 1; index < list.length && this.view.length === duration; index++) {
      if (Math.min(pixels(index - 1), pixels(index)) >= Trace.NARROWEST_OTHER) grips.add(index);
    }
    return [...grips].filter((index) => index > 0 && index < list.length);
  }

  draw(selected) {
    const { context, width, height } = freshContext(this.box.querySelector("canvas"));
    Object.assign(this, { context, width, bottom: height - Trace.RULER });
    context.font = `12px ${getComputedStyle(this.box).fontFamily}`;
    context.textBaseline = "middle";
    const runs = this.spans.runs(this.view.from, this.view.to, width);
    const boxes = runs.map((run) => ({ ...run, ...this.#edges(run) }));
    this.#drawLevels(boxes);
    this.#drawBand(boxes);
    this.#drawRuler();
    this.#drawDecibels();
    const { left, size } = this.#edges(this.spans.list[selected]);
    context.strokeStyle = themeColour("ink");
    context.lineWidth = 1.5;
    context.strokeRect(left, 0.75, size, this.bottom - 0.75);
    this.grips(selected).forEach((index) => this.#drawGrip(this.spans.list[index].start));
  }

  drawPlayhead(time) {
    const x = clamp(this.x(time), -5, this.width + 5);
    this.box.querySelector(".playhead").style.transform = `translateX(${x}px)`;
  }

  #edges({ start, end }) {
    const [left, right] = [start, end].map((t) => Math.round(clamp(this.x(t), -2, this.width + 2)));
    return { left, size: right - left };
  }

  #y(decibels) {
    return Trace.BAND + clamp(decibels / Trace.FLOOR_DB, 0, 1) * (this.bottom - Trace.BAND);
  }

  #drawLevels(boxes) {
    const { context, width, bottom } = this;
    const { peaks, means } = this.levels.columns(this.view.from, this.view.to, width);
    for (const { left, size, label } of boxes) {
      context.fillStyle = this.labels.colour(label);
      context.globalAlpha = 0.08;
      context.fillRect(left, Trace.BAND, size, bottom - Trace.BAND);
      for (const [levels, alpha] of [[peaks, 0.3], [means, 0.6]]) {
        context.globalAlpha = alpha;
        for (let x = Math.max(left, 0); x < Math.min(left + size, width); x++) {
          const y = Math.round(this.#y(levels[x]));
          context.fillRect(x, y, 1, bottom - y);
        }
      }
    }
    context.globalAlpha = 1;
  }

  #drawBand(boxes) {
    const { context } = this;
    const [card, ink] = [themeColour("card"), themeColour("ink")];
    for (const { left, size, label, checked } of boxes) {
      context.fillStyle = this.labels.colour(label);
      context.fillRect(left, Trace.BAND - 5, size, 5);
      context.globalAlpha = 0.22;
      context.fillRect(left, 0, size, Trace.BAND);
      context.globalAlpha = 1;
      if (size < 6) continue;
      context.fillStyle = card;
      context.fillRect(left - 1, 0, 2, this.bottom);
      const text = Labels.shown(label) + (checked ? " ✓" : "");
      context.fillStyle = ink;
      if (context.measureText(text).width < size - 12) context.fillText(text, left + 8, 12);
    }
  }

  #drawGrip(time) {
    const { context } = this;
    const { width, height } = Trace.GRIP;
    const [left, top] = [Math.round(this.x(time)) - width / 2, this.middle - height / 2];
    context.fillStyle = themeColour("card");
    context.beginPath();
    context.roundRect(left, top, width, height, 4);
    context.fill();
    context.stroke();
  }

  #drawRuler() {
    const { context, width, bottom, view } = this;
    const least = (90 * view.length) / width;
    const step = Trace.TICKS.find((tick) => tick >= least) ?? Math.ceil(least / 3600) * 3600;
    context.fillStyle = themeColour("quiet");
    for (let tick = Math.ceil(view.from / step); tick * step < view.to; tick++) {
      const x = Math.round(this.x(tick * step));
      const text = clock(tick * step, step < 1 ? 2 : 0);
      context.fillRect(x, bottom, 1, 6);
      const fits = x + 4 + context.measureText(text).width < width;
      if (fits) context.fillText(text, x + 4, bottom + 12);
    }
  }

  #drawDecibels() {
    const { context, width } = this;
    context.textAlign = "center";
    for (let decibels = -20; decibels > Trace.FLOOR_DB; decibels -= 20) {
      const y = Math.round(this.#y(decibels));
      context.fillStyle = themeColour("ink");
      context.globalAlpha = 0.07;
      context.fillRect(0, y, width, 1);
      context.globalAlpha = 0.7;
      context.fillStyle = themeColour("card");
      context.beginPath();
      context.roundRect(4, y - 8, 50, 16, 4);
      context.fill();
      context.fillStyle = themeColour("ink");
      context.fillText(`−${-decibels} dB`, 29, y + 1);
    }
    context.globalAlpha = 1;
  }
}
