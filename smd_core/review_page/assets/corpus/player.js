// Plays one clip at a time. An audio element keeps the pitch when the speed changes.

class Player {
  static SPEEDS = [0.75, 1, 1.25, 1.5, 2];

  #audio = new Audio();
  #decoder = new OfflineAudioContext(1, 1, 48000);
  #clip;
  #loaded;
  #turn = 0; // counts requests, so that one that waited for its audio can tell it is outdated

  /** The clip's samples, once they are decoded. */
  samples;
  hasPlayed = false;

  constructor(onChange, onEnd) {
    this.onChange = onChange;
    this.#audio.onplay = this.#audio.onpause = this.#audio.onseeked = onChange;
    this.#audio.onended = onEnd;
  }

  get playing() {
    return !this.#audio.paused;
  }

  /** How much of the clip has been played, from 0 to 1. */
  get progress() {
    return this.samples ? this.#audio.currentTime / this.#seconds : 0;
  }

  get speed() {
    return this.#audio.defaultPlaybackRate;
  }

  set speed(speed) {
    this.#audio.defaultPlaybackRate = this.#audio.playbackRate = speed;
    this.onChange();
  }

  get #seconds() {
    return this.samples.length / this.#decoder.sampleRate;
  }

  load(clip) {
    this.pause();
    if (clip === this.#clip && this.samples) return;
    this.#clip = clip;
    this.samples = undefined;
    this.#loaded = this.#read(clip).catch(
      (error) => clip === this.#clip && showAudioProblem(error),
    );
  }

  /** Play from a share of the clip's length, or else from where it was paused. */
  async play(from) {
    this.load(this.#clip);
    this.hasPlayed = true;
    const turn = this.#turn;
    await this.#loaded;
    if (turn !== this.#turn || !this.samples) return;
    if (from !== undefined) this.#audio.currentTime = from * this.#seconds;
    this.#audio.play().catch((error) => error.name === "AbortError" || showAudioProblem(error));
  }

  pause() {
    this.#turn++;
    this.#audio.pause();
  }

  async #read(clip) {
    if (!clip.piece) throw new Error("smd could not read this clip");
    const bytes = await pieceBytes(clip.piece);
    if (clip !== this.#clip) return;
    const file = new Blob([bytes], { type: "audio/ogg" });
    const decoded = await this.#decoder.decodeAudioData(bytes);
    if (clip !== this.#clip || this.samples) return;
    URL.revokeObjectURL(this.#audio.src);
    this.#audio.src = URL.createObjectURL(file);
    this.samples = decoded.getChannelData(0);
    showAudioProblem();
    this.onChange();
  }
}
