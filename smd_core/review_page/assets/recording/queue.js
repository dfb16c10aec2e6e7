// The list of spans, least confident first. Only the rows in sight are in the document.

class Queue {
  static ROW = 30;

  constructor(review) {
    Object.assign(this, { review, box: byId("queue"), sortedBy: [] });
    this.box.onscroll = () => review.redraw("queue");
  }

  /** A corrected span keeps the model's confidence, so it does not move in the list. */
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

  /**
   * The index of the least confident span that is not checked. Of equally confident ones it is the
   * first after span `index`, so that spans without confidences are visited in time order.
   */
  nextUnchecked(index = -1) {
    const unchecked = this.order.filter((other) => !this.review.spans.list[other].checked);
    const least = this.sortedBy[unchecked[0]];
    const later = unchecked.find((other) => other > index && this.sortedBy[other] === least);
    return later ?? unchecked[0];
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
      Labels.named("span", label),
      element("span", "number", times({ start, end }, 1)),
      element("span", "number quiet", `${(end - start).toFixed(end - start < 100 ? 1 : 0)} s`),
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
