// A measure's histogram. Bin n holds the values from edge n - 1 up to edge n, so the first and the
// last are open-ended. One more bin holds the clips that have no value.

class Histogram {
  constructor({ name, sql, edges, bins }, clips) {
    Object.assign(this, { name, sql, edges, bins, missing: bins.length - 1 });
    this.column = DATA.measures.indexOf(name);
    this.members = bins.map(() => []);
    for (const clip of clips) this.members[this.binOf(clip)].push(clip);
  }

  binOf(clip) {
    const value = clip.values[this.column];
    return value === null ? this.missing : this.edges.filter((edge) => value >= +edge).length;
  }

  title(bin) {
    if (bin === this.missing) return "no value";
    const [low, high] = [this.edges[bin - 1], this.edges[bin]];
    return !low ? `under ${high}` : !high ? `${low} or more` : `${low} to ${high}`;
  }

  /** `onPick` gets a bin, and `onLimit` "low" or "high". */
  build(onPick, onLimit) {
    const most = Math.max(...this.bins.map(({ clips }) => clips));
    const widest = Math.max(...this.edges.map((edge) => edge.length));
    const every = Math.ceil((this.bins.length * (widest + 3)) / 44);
    this.bars = this.bins.map(({ clips }, bin) => {
      const bar = element("button", bin === this.missing ? "missing" : "");
      const label = `${this.name} ${this.title(bin)}: ${counted(clips, "clip")}`;
      Object.assign(bar, { title: label, ariaLabel: label, disabled: !clips, tabIndex: -1 });
      bar.style.setProperty("--height", clips ? `${2 + (37 * clips) / most}px` : "0");
      bar.onclick = () => onPick(bin);
      if (bin === this.missing) bar.append(element("span", "", "none"));
      else if (this.#isRound(bin, every)) bar.append(element("span", "", this.edges[bin - 1]));
      return bar;
    });
    this.bars[this.missing].hidden = !this.bins[this.missing].clips;
    this.rule = element("span", "quiet");
    this.limits = { low: element("button", ""), high: element("button", "") };
    for (const [side, button] of Object.entries(this.limits)) button.onclick = () => onLimit(side);
    this.figure = element(
      "figure",
      "",
      element("figcaption", "", element("strong", "cut", isolated(this.name)), this.rule),
      element("div", "bars", ...this.bars),
      element("div", "limits", ...Object.values(this.limits)),
    );
    return this.figure;
  }

  /** `picked` is the bin that is being heard, if it is one of this histogram's. */
  draw(picked, thresholds, verdicts) {
    this.figure.classList.toggle("open", picked !== undefined);
    this.bars.forEach((bar, bin) => {
      const given = this.members[bin].map((clip) => verdicts.of(clip)).filter(Boolean);
      const good = given.filter((verdict) => verdict === "accepted");
      bar.ariaPressed = bin === picked;
      bar.classList.toggle("outside", !thresholds.allows(this, bin));
      bar.classList.toggle("heard", given.length > 0);
      bar.style.setProperty("--share", percent(good.length / (given.length || 1)));
    });
    const { low, high } = thresholds.of(this);
    const rules = [low && `≥ ${low}`, high && `< ${high}`];
    this.rule.textContent = rules.filter(Boolean).join(" and ");
    for (const [side, sign, key] of [
      ["low", "≥", "["],
      ["high", "<", "]"],
    ]) {
      const [button, edge] = [this.limits[side], this.edgeOf(picked, side)];
      button.replaceChildren(`Keep ${sign} ${edge ?? "…"}`, element("kbd", "", key));
      button.disabled = !edge;
      button.ariaPressed = Boolean(edge) && edge === thresholds.of(this)[side];
    }
  }

  /** A bin's lower or upper edge, if it has one. */
  edgeOf(bin, side) {
    return bin === this.missing ? undefined : this.edges[side === "low" ? bin - 1 : bin];
  }

  /** Whether a bin's lower edge is written under it: about one in `every`. */
  #isRound(bin, every) {
    const { edges, bins, missing } = this;
    if (bin < 1 || (bins[missing].clips && bin > missing - 2 && edges.length > 6)) return false;
    if (edges.length <= every) return bin === 1 || every === 1;
    const steps = [1, 2, 5, 10].find((count) => count >= every) ?? every;
    const isShown = (edge) => Math.round(edge / (edges[1] - edges[0])) % steps === 0;
    return edges.some(isShown) ? isShown(edges[bin - 1]) : bin === 1;
  }
}
