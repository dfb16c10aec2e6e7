// Keeps the edits in the browser between visits.

class Draft {
  /**
   * `identity` names this audio with these spans, because all pages on a disk may share storage.
   * When another tab edits them, `onOtherTab` gets a function that loads those edits.
   */
  constructor(identity, spans, onOtherTab) {
    this.key = `smd review ${identity}`;
    this.spans = spans;
    this.saved = "[]";
    this.kept = true;
    this.#load();
    addEventListener("storage", ({ key }) => {
      if (key === this.key) onOtherTab(() => this.#load());
    });
    addEventListener("beforeunload", (event) => {
      if (!this.kept && this.unsaved) event.preventDefault();
    });
  }

  /** Whether the edits differ from those in the last label file that was saved. */
  get unsaved() {
    return this.#corrections() !== this.saved;
  }

  markSaved() {
    this.saved = this.#corrections();
    this.keep();
  }

  keep() {
    const { done, undone } = this.spans;
    this.kept = store(this.key, { done, undone, saved: this.saved });
    if (this.kept) showProblem("storage");
  }

  #corrections() {
    const shape = (spans) => JSON.stringify(spans, ["start", "end", "label"]);
    const changes = this.spans.done.filter(({ before, after }) => shape(before) !== shape(after));
    return shape(changes.map(({ after }) => after));
  }

  #load() {
    const draft = stored(this.key);
    if (!draft) return;
    this.spans.restore(draft);
    this.saved = draft.saved;
  }
}
