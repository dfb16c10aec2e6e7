// The level trace at any zoom, in time that depends on the pixels and not on the recording.

class Levels {
  static FOLD = 8;

  /** `encoded` is base64 of one signed byte of dBFS for each frame; `rate` is frames a second. */
  constructor(encoded, rate) {
    const frames = new Int8Array(fromBase64(encoded));
    this.tiers = [{ peaks: frames, means: frames, rate }];
    while (this.tiers.at(-1).peaks.length > 4096) this.tiers.push(Levels.#fold(this.tiers.at(-1)));
  }

  /** The highest and the mean level in each of `count` equal columns. */
  columns(from, to, count) {
    const step = (to - from) / count;
    const tier = this.tiers.findLast(({ rate }) => rate * step >= 4) ?? this.tiers[0];
    const columns = { peaks: new Float32Array(count), means: new Float32Array(count) };
    for (let column = 0; column < count; column++) {
      const start = Math.floor((from + column * step) * tier.rate);
      const stop = Math.floor((from + (column + 1) * step) * tier.rate);
      Levels.#gather(tier, start, Math.max(stop, start + 1), columns, column);
    }
    return columns;
  }

  static #fold(tier) {
    const count = Math.ceil(tier.peaks.length / Levels.FOLD);
    const folded = { peaks: new Int8Array(count), means: new Float32Array(count) };
    for (let index = 0; index < count; index++) {
      Levels.#gather(tier, index * Levels.FOLD, (index + 1) * Levels.FOLD, folded, index);
    }
    return { ...folded, rate: tier.rate / Levels.FOLD };
  }

  static #gather({ peaks, means }, start, stop, into, index) {
    const end = Math.min(stop, peaks.length);
    let peak = -128;
    let sum = 0;
    for (let frame = start; frame < end; frame++) {
      if (peaks[frame] > peak) peak = peaks[frame];
      sum += means[frame];
    }
    into.peaks[index] = peak;
    into.means[index] = end > start ? sum / (end - start) : peak;
  }
}
