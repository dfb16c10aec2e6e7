// Joins the parts: which clip is selected, and what an action does.

class Review {
  static GAP = 900; // milliseconds between the clips of a group that plays through

  #playsThrough = false;
  #timer;

  constructor() {
    const clips = new Map(DATA.rows.map((clip) => [clip.id, clip]));
    this.verdicts = new Verdicts(DATA.identity, DATA.verdicts, () => this.#followOtherTab());
    this.histograms = DATA.histograms.map((one) => new Histogram(one, DATA.rows));
    this.thresholds = new Thresholds(this.histograms);
    this.estimate = new Estimate(
      DATA.sample.map((id) => clips.get(id)),
      this.verdicts,
    );
    this.lists = makeLists(clips, this.histograms);
    // The list that each tab shows. The measures share one tab.
    this.tabs = new Map([...this.lists].reverse().map((list) => [list.tab, list]));
    this.player = new Player(
      () => this.stage.drawPlayer(),
      () => this.#ended(),
    );
    this.stage = new Stage(this);
    this.listBox = new ListBox(this);
    attachCommands(this);

    document.title = `${DATA.name} – smd review`;
    byId("name").textContent = DATA.name;
    const facts = [counted(DATA.clips, "clip"), duration(DATA.seconds)];
    if (DATA.keep) facts.push(`where ${DATA.keep}`);
    if (DATA.rejected) facts.push(`${DATA.rejected.toLocaleString("en")} rejected before`);
    byId("summary").textContent = facts.join(" · ");
    for (const list of this.lists.filter(({ histogram }) => histogram)) {
      const onPick = (bin) =>
        this.hearGroup(
          list,
          list.groups.find((group) => group.bin === bin),
        );
      byId("histograms").append(list.histogram.build(onPick, (side) => this.limit(side)));
    }
    this.#select(this.lists[0], this.#firstUnheard(this.lists[0]));
    new ResizeObserver(() => this.stage.drawPlayer()).observe(byId("wave"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.stage.drawPlayer();
  }

  get clip() {
    return this.list.entries[this.list.at].clip;
  }

  get group() {
    return this.list.entries[this.list.at].group;
  }

  /** Select a list's entry, if there is such a one, and play it. */
  visit(list, index) {
    if (!list.entries[index]) return;
    this.keepTyped();
    this.#select(list, index);
    this.player.play(0);
  }

  /** Play a group's clips one after another, until the listener does anything else. */
  hearGroup(list, group) {
    if (!group) return;
    this.visit(
      list,
      list.entries.findIndex((entry) => entry.group === group),
    );
    this.#playsThrough = true;
  }

  step(entries) {
    this.visit(this.list, this.list.at + entries);
  }

  stepGroup(groups) {
    const { list } = this;
    if (list.tab === 1) this.step(groups);
    else this.hearGroup(list, list.groups[list.groups.indexOf(this.group) + groups]);
  }

  openTab(key) {
    const list = this.tabs.get(key);
    if (list) this.visit(list, key === 1 ? this.#firstUnheard(list) : list.at);
  }

  nextMeasure() {
    const measures = this.lists.filter(({ histogram }) => histogram);
    const next = measures[(measures.indexOf(this.list) + 1) % measures.length];
    if (next) this.hearGroup(next, next.entries[next.at].group);
  }

  togglePlay() {
    this.#stay();
    if (this.player.playing) this.player.pause();
    else this.player.play();
  }

  /** Accept or reject the clip with its text as it stands, and play the next. */
  judge(rejected) {
    const { list } = this;
    this.#give(rejected);
    this.stage.text.blur();
    // At the sample's end, go back to any clip that was skipped.
    const skipped = list.tab === 1 && this.estimate.heard.length;
    const next = [list.at + 1, skipped].find((index) => list.entries[index]);
    if (next !== undefined) return this.visit(list, next);
    this.#select(list, list.at);
    byId("status").textContent = "That was the last clip of this list.";
  }

  /** A text that was typed is never lost: leaving its clip counts as mending it. */
  keepTyped() {
    if (this.stage.typed !== undefined) this.#give(this.verdicts.of(this.clip) === "rejected");
  }

  limit(side) {
    const { histogram } = this.list;
    if (!histogram?.edgeOf(this.group.bin, side)) return;
    this.thresholds.toggle(histogram, this.group.bin, side);
    this.#draw();
  }

  undo() {
    this.keepTyped();
    if (this.verdicts.canUndo) this.#select(...this.verdicts.undo());
  }

  save() {
    this.keepTyped();
    if (!this.verdicts.count) {
      byId("status").textContent = "There is no verdict to save yet.";
      return;
    }
    const name = `${DATA.name}.review.jsonl`;
    download(name, this.verdicts.save(), "application/jsonl");
    this.#draw();
    byId("status").textContent = `Downloaded ${name}, for smd corpus add`;
  }

  #give(rejected) {
    const { clip, list, verdicts, stage } = this;
    verdicts.give(clip, rejected, stage.typed ?? verdicts.textOf(clip), [list, list.at]);
    stage.resetText();
  }

  #firstUnheard(list) {
    return Math.max(
      list.entries.findIndex(({ clip }) => !this.verdicts.has(clip)),
      0,
    );
  }

  #select(list, index) {
    this.#stay();
    list.at = index;
    this.list = list;
    this.tabs.set(list.tab, list);
    this.player.load(this.clip);
    this.stage.resetText();
    this.#draw();
  }

  #stay() {
    this.#playsThrough = false;
    clearTimeout(this.#timer);
  }

  #ended() {
    const { list, group } = this;
    if (!this.#playsThrough || list.entries[list.at + 1]?.group !== group) return;
    this.#timer = setTimeout(() => {
      if (this.stage.isMending || this.player.playing) return;
      this.step(1);
      this.#playsThrough = true;
    }, Review.GAP);
  }

  #followOtherTab() {
    if (this.stage.typed === undefined) this.stage.resetText();
    this.#draw();
  }

  #draw() {
    const { list, verdicts, thresholds } = this;
    this.stage.draw();
    this.listBox.draw();
    this.estimate.draw();
    thresholds.draw(this.estimate);
    for (const histogram of this.histograms) {
      histogram.draw(
        histogram === list.histogram ? this.group.bin : undefined,
        thresholds,
        verdicts,
      );
    }
    if (list.histogram) keepInSight(list.histogram.figure, byId("histograms"));
    byId("undo").disabled = !verdicts.canUndo;
    byId("status").textContent = verdicts.unsaved
      ? counted(verdicts.unsaved, "unsaved verdict")
      : "";
  }
}

const review = new Review();
