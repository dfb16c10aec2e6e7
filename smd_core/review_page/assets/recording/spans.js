// The spans and every way to change them. They always touch and cover the recording.

const UNLABELLED = "";
const SHORTEST_SPAN = 0.01;
// A corrected span is saved as one with a neighbour of the same label. Other boundaries are kept.
const JOINS = { joinsPrevious: true, joinsNext: true };

class Spans {
  constructor(rows) {
    this.list = rows.map(([start, end, label, confidence]) => ({ start, end, label, confidence }));
    // An edit replaces `before` with `after` at one index, so it is small and can be reversed.
    this.done = [];
    this.undone = [];
  }

  get duration() {
    return this.list.at(-1).end;
  }

  indexAt(time) {
    let [low, high] = [0, this.list.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.list[middle].end <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The index of the span that an edit was made for, with the edit applied or taken back. */
  static subject({ index, offset = 0, before, after }, applied = true) {
    return index + Math.min(offset, (applied ? after : before).length - 1);
  }

  // Each of the next four returns its edit, or nothing if there was nothing to change.

  check(index) {
    const span = this.list[index];
    if (!span.checked) return this.#edit(index, 1, [{ ...span, checked: true }]);
  }

  relabel(index, label) {
    if (label === this.list[index].label) return this.check(index);
    return this.#edit(index, 1, [{ ...this.list[index], ...JOINS, label, checked: true }]);
  }

  split(index, time) {
    const span = this.list[index];
    if (Math.min(time - span.start, span.end - time) < SHORTEST_SPAN) return;
    const left = { ...span, end: time, joinsNext: false };
    const right = { ...span, start: time, joinsPrevious: false };
    return this.#edit(index, 1, [left, right], { offset: 1 });
  }

  /**
   * Move the start of span `index` to `time`. `subject` is that span or the one before it.
   * A span that is left with no time is removed, and the edit holds it as `removed`.
   */
  moveBoundary(index, time, subject) {
    const [left, right] = [this.list[index - 1], this.list[index]];
    if (!left || !right || time === right.start) return;
    const offset = subject - (index - 1);
    const edit = (after, removed) => this.#edit(index - 1, 2, after, { offset, removed });
    if (time < left.start + SHORTEST_SPAN) {
      return edit([{ ...right, start: left.start, joinsPrevious: true }], left);
    }
    if (time > right.end - SHORTEST_SPAN) {
      return edit([{ ...left, end: right.end, joinsNext: true }], right);
    }
    return edit([{ ...left, end: time }, { ...right, start: time }]);
  }

  /** The present point in the history, for `rewind`. */
  mark() {
    return { edits: this.done.length, undone: [...this.undone] };
  }

  /** Go back to a mark, as if the later edits had never been made. */
  rewind({ edits, undone }) {
    while (this.done.length > edits) this.undo();
    this.undone = [...undone];
  }

  /** Take back the latest edit. Returns it, if there was one. */
  undo() {
    const edit = this.done.pop();
    if (!edit) return;
    this.list.splice(edit.index, edit.after.length, ...edit.before);
    this.undone.push(edit);
    return edit;
  }

  redo() {
    const edit = this.undone.pop();
    if (edit) this.#apply(edit);
    return edit;
  }

  /** Replace the history with that of an earlier visit or another tab. */
  restore({ done, undone }) {
    while (this.undo());
    done.forEach((edit) => this.#apply(edit));
    this.undone = undone;
  }

  totals() {
    const totals = new Map();
    for (const { start, end, label } of this.list) {
      totals.set(label, (totals.get(label) ?? 0) + end - start);
    }
    return totals;
  }

  /** What to paint on `width` pixels: the spans, or each pixel's main label if they are many. */
  runs(from, to, width) {
    const [first, last] = [this.indexAt(from), this.indexAt(to)];
    if (last - first < width) return this.list.slice(first, last + 1);
    const step = (to - from) / width;
    return Array.from({ length: width }, (_, pixel) => {
      const start = from + pixel * step;
      return { start, end: start + step, label: this.#mainLabel(start, start + step) };
    });
  }

  /** The spans in Audacity's label format. */
  labelFile() {
    const joined = [];
    this.list.forEach((span, index) => {
      const previous = this.list[index - 1];
      if (previous?.label === span.label && (previous.joinsNext || span.joinsPrevious)) {
        joined.at(-1).end = span.end;
      } else joined.push({ ...span });
    });
    const line = ({ start, end, label }) =>
      `${start.toFixed(6)}\t${end.toFixed(6)}\t${label.replace(/\s+/g, " ")}\n`;
    return joined.filter((span) => span.label !== UNLABELLED).map(line).join("");
  }

  #mainLabel(from, to) {
    const seconds = new Map();
    let main;
    for (let index = this.indexAt(from); this.list[index]?.start < to; index++) {
      const { start, end, label } = this.list[index];
      seconds.set(label, (seconds.get(label) ?? 0) + Math.min(end, to) - Math.max(start, from));
      if (main === undefined || seconds.get(label) > seconds.get(main)) main = label;
    }
    return main;
  }

  #edit(index, count, after, notes) {
    const edit = { index, before: this.list.slice(index, index + count), after, ...notes };
    this.#apply(edit);
    this.undone = [];
    return edit;
  }

  #apply(edit) {
    this.list.splice(edit.index, edit.before.length, ...edit.after);
    this.done.push(edit);
  }
}
