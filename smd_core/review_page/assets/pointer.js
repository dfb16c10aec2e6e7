// What the mouse, pen or finger does on the trace: play, pan, zoom and drag a boundary.

function attachPointer(review) {
  const GRIP = 6;
  const { trace, spans, view } = review;
  let press;

  /** The index of the span whose start is under the pointer, if there is room to grab it. */
  function boundaryAt(x) {
    const index = spans.indexAt(trace.timeAt(x));
    const [left, right] = [trace.x(spans.list[index].start), trace.x(spans.list[index].end)];
    const grip = Math.min(GRIP, (right - left) / 3);
    if (right - left < 3) return;
    if (x - left <= grip && index > 0) return index;
    if (right - x <= grip && index + 1 < spans.list.length) return index + 1;
  }

  function dragBoundary(time) {
    while (spans.done.length > press.edits) spans.undo(); // One drag is one edit.
    const origin = spans.list[press.boundary].start;
    spans.moveBoundary(press.boundary, time);
    review.selected = spans.indexAt(origin);
    review.redraw("trace");
  }

  trace.box.onpointerdown = ({ button, offsetX: x, pointerId }) => {
    if (button !== 0) return;
    trace.box.setPointerCapture(pointerId);
    press = { x, from: view.from, boundary: boundaryAt(x), edits: spans.done.length };
  };

  trace.box.onpointermove = ({ offsetX: x }) => {
    if (!press) {
      trace.box.style.cursor = boundaryAt(x) ? "col-resize" : "pointer";
      return;
    }
    press.dragged ||= Math.abs(x - press.x) > 2;
    if (!press.dragged) return;
    if (press.boundary) dragBoundary(trace.timeAt(x));
    else view.show(press.from + ((press.x - x) / trace.width) * view.length);
  };

  trace.box.onpointerup = ({ offsetX: x, offsetY: y }) => {
    if (!press || press.dragged) return;
    const time = trace.timeAt(x);
    review.select(spans.indexAt(time));
    if (y > trace.bottom) review.player.stop(time);
    else review.player.play(y < Trace.BAND ? review.span.start : time, review.span.end);
  };

  trace.box.onlostpointercapture = () => {
    if (press?.dragged && press.boundary) review.edited();
    press = undefined;
  };

  trace.box.onwheel = (event) => {
    event.preventDefault();
    const { deltaX, deltaY, shiftKey, ctrlKey, offsetX } = event;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
      view.show(trace.timeAt(deltaX || deltaY));
    } else {
      const speed = ctrlKey ? 0.01 : 0.002; // A pinch on a touchpad comes as small steps with Ctrl.
      view.zoom(Math.exp(clamp(deltaY * speed, -0.5, 0.5)), trace.timeAt(offsetX));
    }
  };
}
