// Joins the parts: what is selected, what an action does, and what must be drawn again.

class Review {
  #stale = new Set();
  #frame;
  #following = false;

  constructor(recording) {
    this.fileName = recording.fileName;
    this.spans = new Spans(recording.spans);
    this.levels = new Levels(recording.levels, recording.levelRate);
    this.labels = new Labels(recording, (label) => this.relabel(label));
    this.view = new View(this.spans.duration, () => this.redraw("trace"));
    this.player = new Player(new Preview(recording.preview), () => this.redraw());
    this.draft = new Draft(recording.identity, this.spans, () => this.#refresh());
    this.overview = new Overview(this);
    this.trace = new Trace(this);
    this.queue = new Queue(this);
    attachPointer(this);
    attachCommands(this);

    byId("name").textContent = recording.name;
    document.title = `${recording.name} – smd review`;
    this.selected = 0;
    this.#refresh();
    this.select(this.queue.order.find((index) => !this.spans.list[index].checked) ?? 0);
    this.view.reveal(this.span);
    this.player.stop(this.span.start);
    new ResizeObserver(() => this.#redrawAll()).observe(document.body);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#redrawAll();
  }

  get span() {
    return this.spans.list[this.selected];
  }

  select(index) {
    this.selected = index;
    this.queue.scrollTo(index);
    this.redraw("trace", "queue", "buttons");
  }

  /** Select a span, if there is such a one, show it and play it. */
  visit(index) {
    if (!this.spans.list[index]) return;
    this.select(index);
    this.view.reveal(this.span);
    this.player.play(this.span.start, this.span.end);
  }

  seek(time) {
    const position = clamp(time, 0, this.spans.duration);
    if (!this.view.contains(position)) this.view.centre(position);
    if (this.player.playing) this.#playOn(position);
    else this.player.stop(position);
  }

  togglePlay() {
    if (this.player.playing) this.player.stop();
    else this.#playOn(this.player.position % this.spans.duration);
  }

  /** Play across the selected span's boundary that is nearer to the playhead. */
  playBoundary() {
    const { start, end } = this.span;
    const time = this.player.position < (start + end) / 2 ? start : end;
    this.player.play(Math.max(time - 1.5, 0), Math.min(time + 1.5, this.spans.duration));
  }

  relabel(label) {
    this.spans.relabel(this.selected, label);
    this.edited();
  }

  splitAt(time) {
    this.spans.split(time);
    this.edited(time);
  }

  startAt(time) {
    const { end } = this.span;
    if (time > end - SHORTEST_SPAN) return;
    this.spans.moveBoundary(this.selected, time);
    this.edited(end - SHORTEST_SPAN / 2);
  }

  endAt(time) {
    if (time < this.span.start + SHORTEST_SPAN) return;
    this.spans.moveBoundary(this.selected + 1, time);
    this.edited();
  }

  /** Store and show a change to the spans, then select the span at `time` if one is given. */
  edited(time) {
    this.draft.keep();
    this.#refresh();
    if (time !== undefined) this.select(this.spans.indexAt(time));
  }

  save() {
    const href = URL.createObjectURL(new Blob([this.spans.labelFile()], { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: this.fileName }).click();
    this.draft.markSaved();
    byId("status").textContent = `Downloaded ${this.fileName}`;
  }

  /** Draw the named parts, and the playhead, with the next frame. */
  redraw(...parts) {
    parts.forEach((part) => this.#stale.add(part));
    this.#frame ??= requestAnimationFrame(() => this.#draw());
  }

  /** Play to the end of the span at `time`, so that a key labels what was just heard. */
  #playOn(time) {
    this.select(this.spans.indexAt(time));
    this.player.play(time, this.span.end);
  }

  #refresh() {
    this.selected = Math.min(this.selected, this.spans.list.length - 1);
    this.labels.learn(this.spans.done);
    this.queue.sort();
    const { list, duration, done, undone } = this.spans;
    const checked = list.filter((span) => span.checked).length;
    byId("summary").textContent = `${clock(duration)} · ${counted(list.length, "span")}`;
    byId("progress").textContent = `${checked === list.length ? "all" : checked} checked`;
    byId("status").textContent = this.draft.unsaved ? "Unsaved changes" : "";
    byId("undo").disabled = !done.length;
    byId("redo").disabled = !undone.length;
    this.labels.drawTotals(this.spans);
    this.#redrawAll();
  }

  #redrawAll() {
    this.redraw("overview", "trace", "queue", "buttons");
  }

  #draw() {
    const { position, playing } = this.player;
    // Turn the page when the playhead runs off it, unless the user has looked elsewhere.
    if (this.#following && position > this.view.to && !this.#stale.has("trace")) {
      this.view.show(position);
    }
    this.#following = playing && this.view.contains(position);

    if (this.#stale.has("overview")) this.overview.draw();
    if (this.#stale.has("trace")) {
      this.trace.draw(this.span);
      this.overview.drawViewport();
    }
    if (this.#stale.has("queue")) this.queue.draw();
    if (this.#stale.has("buttons")) this.labels.drawButtons(this.span.label);
    this.overview.drawPlayhead(position);
    this.trace.drawPlayhead(position);
    byId("position").textContent = clock(position, 2);
    byId("play").ariaLabel = playing ? "Pause" : "Play";

    this.#stale.clear();
    this.#frame = undefined;
    if (playing) this.redraw();
  }
}

const review = new Review(JSON.parse(byId("recording").textContent));
