// Plays a stretch of the preview, scheduling its pieces back to back on the audio clock.

class Player {
  static LEAD = 0.03;
  static SOON = 2; // seconds

  #context;
  #run;
  #rest = 0;

  constructor(preview, onChange) {
    Object.assign(this, { preview, onChange });
    this.#check();
    addEventListener("focus", () => this.#check());
  }

  get playing() {
    return Boolean(this.#run);
  }

  get position() {
    if (!this.#run) return this.#rest;
    const { from, to, zero } = this.#run;
    return zero === undefined ? from : clamp(this.#context.currentTime - zero, from, to);
  }

  /** The time at which playing will stop. */
  get destination() {
    return this.#run?.to;
  }

  /** Stop, and leave the playhead at `time`. */
  stop(time = this.position) {
    this.#run?.sources.forEach((source) => source.stop());
    this.#run = undefined;
    this.#rest = time;
    this.onChange();
  }

  async play(from, to) {
    this.stop(from);
    this.#context ??= new AudioContext({ sampleRate: this.preview.decoder.sampleRate });
    const run = (this.#run = { from, to, sources: [] });
    try {
      await this.#context.resume();
      await this.#schedule(run);
      if (this.#run === run) this.stop(to);
    } catch (error) {
      if (this.#run === run) this.stop();
      showAudioProblem(error);
    }
  }

  /** Say before Play is pressed whether the audio is there. */
  #check() {
    const piece = this.preview.buffer(this.preview.indexAt(this.position));
    piece.then(() => showAudioProblem(), showAudioProblem);
  }

  async #schedule(run) {
    // A piece that is needed at once is decoded first, or a busy computer would leave a gap.
    await this.preview.buffer(this.preview.indexAt(Math.min(run.from + Player.SOON, run.to)));
    let [time, ended] = [run.from, undefined];
    for (let index = this.preview.indexAt(time); time < run.to; index++) {
      const buffer = await this.preview.buffer(index);
      if (this.#run !== run) return;
      showAudioProblem();
      run.zero ??= this.#context.currentTime + Player.LEAD - time;
      // If a piece is decoded late, the playhead waits with the audio.
      run.zero = Math.max(run.zero, this.#context.currentTime - time);
      const end = Math.min(this.preview.endOf(index), run.to);
      const source = new AudioBufferSourceNode(this.#context, { buffer });
      source.connect(this.#context.destination);
      source.start(run.zero + time, time - index * this.preview.seconds, end - time);
      run.sources = [...run.sources.slice(-1), source];
      const previous = ended;
      ended = new Promise((resolve) => (source.onended = resolve));
      await previous;
      time = end;
    }
    await ended;
  }
}
