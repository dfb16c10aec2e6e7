// The labels with their colours, their buttons and their totals.

class Labels {
  static shown = (label) => (label === UNLABELLED ? "unlabelled" : label);

  /** An element with the label's name. Its tooltip shows a name that is too long for it. */
  static named(tag, label) {
    return Object.assign(element(tag, "name", Labels.shown(label)), { title: Labels.shown(label) });
  }

  constructor({ colours, spareColours }, onChoose) {
    Object.assign(this, { given: new Map(colours), spare: spareColours, onChoose });
    this.colours = this.given;
  }

  get all() {
    return [...this.colours.keys()];
  }

  colour(label) {
    // Unlabelled time is a translucent grey, which is faint in both themes.
    return this.colours.get(label) ?? "#80889061";
  }

  /** The label for typed text: an existing one if only case and spacing differ. */
  spelt(text) {
    const plain = (label) => label.normalize().trim().replace(/\s+/g, " ");
    const same = (label) => plain(Labels.shown(label)).toLowerCase() === plain(text).toLowerCase();
    return [...this.all, UNLABELLED].find(same) ?? plain(text);
  }

  /** Add the labels that edits brought, in the order of the edits, so each keeps its key. */
  learn(edits) {
    const { spare } = this;
    this.colours = new Map(this.given);
    for (const { label } of edits.flatMap(({ after }) => after)) {
      if (label === UNLABELLED || this.colours.has(label)) continue;
      this.colours.set(label, spare[(this.colours.size - this.given.size) % spare.length]);
    }
  }

  /** An element in the label's colour. */
  tinted(label, tag, ...children) {
    const made = element(tag, "", ...children);
    made.style.setProperty("--colour", this.colour(label));
    return made;
  }

  drawButtons(current) {
    const buttons = [...this.all, UNLABELLED].map((label, index) => {
      const button = this.tinted(label, "button", Labels.named("span", label));
      const key = label === UNLABELLED ? 0 : index + 1;
      if (key <= 9) button.append(element("kbd", "", key));
      button.ariaPressed = label === current;
      button.onclick = () => this.onChoose(label);
      return button;
    });
    byId("labels").replaceChildren(...buttons);
  }

  drawTotals(spans) {
    const totals = spans.totals();
    const rows = [...this.all, UNLABELLED].filter((label) => totals.has(label)).map((label) => {
      const share = totals.get(label) / spans.duration;
      return this.tinted(
        label,
        "tr",
        Labels.named("td", label),
        element("td", "", bar(share)),
        element("td", "number", clock(totals.get(label), 1)),
        element("td", "number quiet", percent(share)),
      );
    });
    byId("totals").replaceChildren(...rows);
  }
}
