// The strip that shows the whole recording, and where the trace is looking.

class Overview {
  constructor({ spans, view, labels }) {
    Object.assign(this, { spans, view, labels, box: byId("overview") });
    const look = (event) => {
      // While the whole recording is in view, a click zooms in.
      const length = view.length < spans.duration ? view.length : spans.duration / 8;
      view.centre((event.offsetX / this.box.clientWidth) * spans.duration, length);
    };
    this.box.onpointerdown = (event) => {
      this.box.setPointerCapture(event.pointerId);
      look(event);
    };
    this.box.onpointermove = (event) => this.box.hasPointerCapture(event.pointerId) && look(event);
  }

  draw() {
    const { context, width, height } = freshContext(this.box.querySelector("canvas"));
    const x = (time) => Math.round((time / this.spans.duration) * width);
    for (const { start, end, label } of this.spans.runs(0, this.spans.duration, width)) {
      context.fillStyle = this.labels.colour(label);
      context.fillRect(x(start), 0, x(end) - x(start), height);
    }
  }

  drawViewport() {
    const { from, length, duration } = this.view;
    Object.assign(byId("viewport").style, {
      left: `min(${(100 * from) / duration}%, 100% - 6px)`,
      width: `${(100 * length) / duration}%`,
    });
  }

  drawPlayhead(time) {
    const x = (time / this.spans.duration) * this.box.clientWidth;
    this.box.querySelector(".playhead").style.transform = `translateX(${x}px)`;
  }
}
