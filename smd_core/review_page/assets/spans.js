// The spans and every way to change them. They always touch and cover the recording.

const UNLABELLED = "";
const SHORTEST_SPAN = 0.01;
// Where a correction leaves two alike spans touching, they are saved as one. Other cuts stay.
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

  check(index) {
    if (!this.list[index].checked) this.#edit(index, 1, [{ ...this.list[index], checked: true }]);
  }

  relabel(index, label) {
    if (label === this.list[index].label) this.check(index);
    else this.#edit(index, 1, [{ ...this.list[index], ...JOINS, label, checked: true }]);
  }

  split(time) {
    const index = this.indexAt(time);
    const span = this.list[index];
    if (Math.min(time - span.start, span.end - time) < SHORTEST_SPAN) return;
    this.#edit(index, 1, [
      { ...span, end: time, joinsNext: false },
      { ...span, start: time, joinsPrevious: false },
    ]);
  }

  /** Move the start of span `index` to `time`. A span that is left with no time goes. */
  moveBoundary(index, time) {
    const [left, right] = [this.list[index - 1], this.list[index]];
    if (!left || !right || time === right.start) return;
    if (time < left.start + SHORTEST_SPAN) {
      this.#edit(index - 1, 2, [{ ...right, start: left.start, joinsPrevious: true }]);
    } else if (time > right.end - SHORTEST_SPAN) {
      this.#edit(index - 1, 2, [{ ...left, end: right.end, joinsNext: true }]);
    } else this.#edit(index - 1, 2, [{ ...left, end: time }, { ...right, start: time }]);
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

  /** Take up the history of an earlier visit, or of another tab. */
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

  /** What to paint on `width` pixels: the spans or, where they crowd, each pixel's main label. */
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

  #edit(index, count, after) {
    this.#apply({ index, before: this.list.slice(index, index + count), after });
    this.undone = [];
  }

  #apply(edit) {
    this.list.splice(edit.index, edit.before.length, ...edit.after);
    this.done.push(edit);
  }
}
