// What the mouse, pen or finger does on the trace: play, pan, zoom and drag a boundary.

class Pointer {
  #press;

  constructor(review) {
    const { trace, spans, view } = review;
    Object.assign(this, { review, trace, spans, view });
    trace.box.onpointerdown = (event) => this.#down(event);
    trace.box.onpointermove = (event) => this.#move(event);
    trace.box.onpointerup = (event) => this.#up(event);
    trace.box.onpointercancel = trace.box.onlostpointercapture = () => this.cancel();
    trace.box.onwheel = (event) => this.#wheel(event);
  }

  get pressed() {
    return Boolean(this.#press);
  }

  /** End a press, and put back the boundary that it was dragging. */
  cancel() {
    const press = this.#press;
    this.#press = undefined;
    if (!press?.history) return;
    this.spans.rewind(press.history);
    this.review.showEdit(press.grip.span);
  }

  /** The grip under the pointer: its `boundary`, and the `span` whose start or end is dragged. */
  #gripAt(x, y) {
    const { selected } = this.review;
    const offset = (boundary) => x - this.trace.x(this.spans.list[boundary].start);
    const near = (boundary) => Math.abs(offset(boundary)) <= Trace.GRIP.width / 2;
    const boundary = this.trace.grips(selected).find(near);
    if (boundary === undefined || Math.abs(y - this.trace.middle) > Trace.GRIP.height / 2) return;
    if (selected === boundary || selected === boundary - 1) return { boundary, span: selected };
    return { boundary, span: offset(boundary) < 0 ? boundary - 1 : boundary };
  }

  #down({ button, offsetX: x, offsetY: y, pointerId }) {
    if (button !== 0 || this.#press) return;
    this.trace.box.setPointerCapture(pointerId);
    this.#press = { x, pointerId, from: this.view.from, grip: this.#gripAt(x, y) };
  }

  #move({ offsetX: x, offsetY: y, pointerId }) {
    const press = this.#press;
    if (!press) {
      this.trace.box.style.cursor = this.#gripAt(x, y) ? "col-resize" : "pointer";
      return;
    }
    if (pointerId !== press.pointerId) return;
    press.dragged ||= Math.abs(x - press.x) > 2;
    if (!press.dragged) return;
    if (press.grip) this.#dragBoundary(press, this.trace.timeAt(x));
    else this.view.show(press.from + ((press.x - x) / this.trace.width) * this.view.length);
  }

  /** Each move replaces the one before, so that a whole drag is one edit. */
  #dragBoundary(press, time) {
    const { boundary, span } = press.grip;
    this.spans.rewind((press.history ??= this.spans.mark()));
    const edit = this.spans.moveBoundary(boundary, time, span);
    this.review.player.stop();
    this.review.showEdit(edit ? Spans.subject(edit) : span, edit);
  }

  #up({ offsetX: x, offsetY: y, pointerId }) {
    const { review, trace } = this;
    const press = this.#press;
    if (pointerId !== press?.pointerId) return;
    this.#press = undefined;
    if (press.history) review.draft.keep();
    if (press.dragged) return;
    const time = trace.timeAt(x);
    review.select(this.spans.indexAt(time));
    if (y > trace.bottom) review.player.stop(time);
    else review.player.play(y < Trace.BAND ? review.span.start : time, review.span.end);
  }

  #wheel(event) {
    const { trace, view } = this;
    const { deltaX, deltaY, shiftKey, ctrlKey, offsetX } = event;
    event.preventDefault();
    if (this.#press) return;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
      view.show(trace.timeAt(deltaX || deltaY));
    } else {
      const speed = ctrlKey ? 0.01 : 0.002; // A pinch on a touchpad comes as small steps with Ctrl.
      view.zoom(Math.exp(clamp(deltaY * speed, -0.5, 0.5)), trace.timeAt(offsetX));
    }
  }
}
