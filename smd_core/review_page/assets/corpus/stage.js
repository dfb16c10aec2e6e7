// The clip that is being heard: where it is from, its waveform, its text and its measures.

class Stage {
  #frame;

  constructor(review) {
    Object.assign(this, { review, player: review.player, text: byId("text") });
    if (!DATA.rows.some((clip) => clip.text)) this.text.rows = 1;
    this.text.onfocus = this.text.onblur = () => this.#drawHint();
    this.text.oninput = () => this.fitText();
    addEventListener("resize", () => this.fitText());
  }

  get isMending() {
    return document.activeElement === this.text;
  }

  /** Show the selected clip's text, in place of anything that was typed. */
  resetText() {
    this.text.value = this.review.verdicts.textOf(this.review.clip);
    this.shown = this.text.value; // a text field changes the ends of lines
    this.text.scrollTop = 0;
    this.fitText();
  }

  fitText() {
    this.text.style.height = "";
    this.text.style.height = `${this.text.scrollHeight}px`;
  }

  /** The text that was typed, if it differs from that which was shown. */
  get typed() {
    return this.text.value === this.shown
      ? undefined
      : this.text.value.replace(/\s*\n\s*/g, " ").trim();
  }

  draw() {
    const { clip, verdicts, histograms, thresholds } = this.review;
    byId("facts").replaceChildren(
      element("strong", "cut", isolated(clip.speaker ?? clip.label)),
      Object.assign(element("span", "cut quiet", ...origin(clip)), { title: clip.id }),
    );
    const verdict = verdicts.of(clip);
    byId("stage").dataset.verdict = verdict;
    byId("verdict").textContent = verdict && `${MARKS[verdict]} ${verdict}`;
    const values = DATA.measures.map((name, column) => {
      const histogram = histograms.find((one) => one.name === name);
      const isOutside = histogram && !thresholds.allows(histogram, histogram.binOf(clip));
      const parts = [element("span", "quiet", isolated(name)), ` ${figure(clip.values[column])}`];
      return element("span", isOutside ? "cut outside" : "cut", ...parts);
    });
    if (clip.speaker !== null) values.unshift(element("span", "cut", isolated(clip.label)));
    byId("values").replaceChildren(...values);
    this.drawPlayer();
  }

  drawPlayer() {
    const { playing, speed } = this.player;
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    byId("speed").textContent = `${speed}×`;
    this.#drawHint();
    this.#drawWave();
    this.#drawPlayhead();
  }

  #drawHint() {
    let hint = "";
    if (this.review.clip.duration > DATA.longest)
      hint = `The page has its first ${DATA.longest} s.`;
    if (!this.player.hasPlayed) hint = "Press Space to begin";
    if (this.isMending) hint = "Enter accepts, Tab replays, Esc cancels";
    byId("hint").textContent = hint;
  }

  #drawPlayhead() {
    const x = clamp(this.player.progress, 0, 1) * (byId("wave").clientWidth - 2) + 1;
    byId("wave").lastElementChild.style.transform = `translateX(${x}px)`;
    cancelAnimationFrame(this.#frame);
    if (this.player.playing) this.#frame = requestAnimationFrame(() => this.#drawPlayhead());
  }

  /** Heights are square roots of peaks, so that quiet clips and noise between words show. */
  #drawWave() {
    const { context, width, height } = freshContext(byId("wave").firstElementChild);
    const { samples } = this.player;
    context.fillStyle = themeColour("accent");
    context.globalAlpha = 0.75;
    for (let x = 0; samples && x < width; x += 3) {
      const [from, to] = [x, x + 3].map((edge) => Math.floor((edge / width) * samples.length));
      const peak = samples
        .subarray(from, to)
        .reduce((most, one) => Math.max(most, Math.abs(one)), 0);
      const size = Math.max(Math.sqrt(peak) * height, 1);
      context.fillRect(x, (height - size) / 2, 2, size);
    }
  }
}
