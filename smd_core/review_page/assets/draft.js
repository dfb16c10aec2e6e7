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
    try {
      localStorage.setItem(this.key, JSON.stringify({ done, undone, saved: this.saved }));
      this.kept = true;
    } catch {
      this.kept = false;
    }
    const full = "The browser's storage is full or turned off. Save before you close this page.";
    showProblem("storage", !this.kept && full);
  }

  #corrections() {
    const shape = (spans) => JSON.stringify(spans, ["start", "end", "label"]);
    const changes = this.spans.done.filter(({ before, after }) => shape(before) !== shape(after));
    return shape(changes.map(({ after }) => after));
  }

  #load() {
    let stored;
    try {
      stored = JSON.parse(localStorage.getItem(this.key));
    } catch {
      // Storage is turned off; `keep` says so at the first edit.
    }
    if (!stored) return;
    this.spans.restore(stored);
    this.saved = stored.saved;
  }
}
