// What the listener decided about each clip: `rejected`, and `text` if it was mended.
//
// The browser keeps each verdict under its own key, by corpus and clip. They therefore outlast the
// page being written again, and two tabs cannot overwrite each other's.

class Verdicts {
  #all = new Map();
  #history = [];
  #kept = true;

  /** `stamp` stands for the verdicts that the corpus had when this page was written. */
  constructor(identity, stamp, onOtherTab) {
    Object.assign(this, { prefix: `smd corpus ${identity} `, stamp });
    try {
      for (const key of Object.keys(localStorage)) this.#load(key, localStorage.getItem(key));
    } catch {
      // Storage is turned off; `#put` says so at the first verdict.
    }
    addEventListener("storage", ({ key, newValue }) => this.#load(key, newValue) && onOtherTab());
    addEventListener("beforeunload", (event) => {
      if (!this.#kept && this.unsaved) event.preventDefault();
    });
  }

  get count() {
    return this.#all.size;
  }

  get unsaved() {
    return [...this.#all.values()].filter(({ savedAt }) => !savedAt).length;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  has(clip) {
    return this.#all.has(clip.id);
  }

  /** "accepted", "mended", "rejected", or "" for a clip that nobody has judged. */
  of(clip) {
    const { rejected, text } = this.#all.get(clip.id) ?? { rejected: clip.rejected };
    if (rejected === null) return "";
    return rejected ? "rejected" : text === undefined ? "accepted" : "mended";
  }

  textOf(clip) {
    return this.#all.get(clip.id)?.text ?? clip.text ?? "";
  }

  /** `place` is where the listener was, which `undo` gives back. */
  give(clip, rejected, text, place) {
    const before = this.#all.get(clip.id);
    // A text that was saved may be in the corpus by now, so going back to the old one is a mend.
    const isMended = text !== (clip.text ?? "") || (before?.savedAt && before.text !== undefined);
    const verdict = { rejected, text: isMended ? text : undefined };
    if (before?.rejected === rejected && before.text === verdict.text) return;
    this.#history.push({ id: clip.id, before, place });
    this.#put(clip.id, verdict);
  }

  undo() {
    const { id, before, place } = this.#history.pop();
    this.#put(id, before && { rejected: before.rejected, text: before.text });
    return place;
  }

  /** The table for `smd corpus add`, in JSON Lines. */
  save() {
    const lines = [];
    for (const [id, { rejected, text }] of this.#all) {
      lines.push(`${JSON.stringify({ id, rejected, text })}\n`);
      this.#put(id, { rejected, text, savedAt: this.stamp });
    }
    return lines.sort().join("");
  }

  /** A verdict that was saved before the corpus took others is no longer this page's to keep. */
  #load(key, value) {
    if (!key?.startsWith(this.prefix)) return false;
    const [id, verdict] = [key.slice(this.prefix.length), JSON.parse(value)];
    if (verdict && (verdict.savedAt ?? this.stamp) === this.stamp) this.#all.set(id, verdict);
    else this.#all.delete(id);
    return true;
  }

  #put(id, verdict) {
    if (verdict) this.#all.set(id, verdict);
    else this.#all.delete(id);
    this.#kept = store(this.prefix + id, verdict) && this.#kept;
  }
}
