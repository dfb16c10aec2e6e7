// The list of spans, least confident first. Only the rows in sight are in the document.

class Queue {
  static ROW = 30;

  constructor(review) {
    Object.assign(this, { review, box: byId("queue"), sortedBy: [] });
    this.box.onscroll = () => review.redraw("queue");
  }

  /** A corrected span keeps the model's confidence, and so its place. */
  sort() {
    const { list } = this.review.spans;
    const confidences = list.map((span) => span.confidence ?? 1);
    const same = (confidence, index) => confidence === this.sortedBy[index];
    if (confidences.length === this.sortedBy.length && confidences.every(same)) return;
    this.sortedBy = confidences;
    this.order = [...list.keys()].sort((a, b) => confidences[a] - confidences[b]);
    this.box.firstChild.style.height = `${list.length * Queue.ROW}px`;
  }

  /** The index of the span that is `rows` below this one, if any. */
  neighbour(index, rows) {
    return this.order[this.order.indexOf(index) + rows];
  }

  /** The index of the next span that is not checked, going round from the last to the first. */
  nextUnchecked(index) {
    const row = this.order.indexOf(index);
    const unchecked = (other) => !this.review.spans.list[other].checked;
    return this.order.slice(row + 1).find(unchecked) ?? this.order.find(unchecked);
  }

  scrollTo(index) {
    const top = this.order.indexOf(index) * Queue.ROW;
    const { scrollTop, clientHeight } = this.box;
    this.box.scrollTop = clamp(scrollTop, top + 2 * Queue.ROW - clientHeight, top - Queue.ROW);
  }

  draw() {
    const first = Math.max(Math.floor(this.box.scrollTop / Queue.ROW) - 5, 0);
    const shown = this.order.slice(first, first + this.box.clientHeight / Queue.ROW + 11);
    this.box.firstChild.replaceChildren(...shown.map((index, n) => this.#row(index, first + n)));
  }

  #row(index, place) {
    const { spans, labels, selected } = this.review;
    const { start, end, label, confidence, checked } = spans.list[index];
    const row = labels.tinted(
      label,
      "div",
      element("span", "", checked ? "✓" : ""),
      element("span", "name", Labels.shown(label)),
      element("span", "number", clock(start, 1)),
      element("span", "number quiet", `${(end - start).toFixed(1)} s`),
    );
    if (confidence !== null) {
      row.append(bar(confidence), element("span", "number", percent(confidence)));
    }
    Object.assign(row, { role: "option", ariaSelected: index === selected });
    Object.assign(row.style, { top: `${place * Queue.ROW}px`, height: `${Queue.ROW}px` });
    row.onclick = () => this.review.visit(index);
    return row;
  }
}
