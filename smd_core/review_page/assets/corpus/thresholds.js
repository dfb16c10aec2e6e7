// The limits that were set by ear, and the `--keep` that they make.

/** One word for a shell. Double quotes work on Windows too, but do not guard every sign. */
function shellWord(text) {
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}

class Thresholds {
  /** Limits are kept for one corpus and one `--keep`, on which the histograms depend. */
  constructor(histograms) {
    this.histograms = histograms;
    this.key = `smd thresholds ${DATA.identity} ${DATA.keep}`;
    this.limits = new Map(stored(this.key) ?? []);
  }

  /** `low` and `high`, each one of the histogram's edges or undefined. */
  of({ name, edges }) {
    const { low, high } = this.limits.get(name) ?? {};
    return { low: edges.find((edge) => edge === low), high: edges.find((edge) => edge === high) };
  }

  /** Make a bin the lowest or highest that is kept. Doing so again takes the limit away. */
  toggle(histogram, bin, side) {
    const [limits, edge] = [this.of(histogram), histogram.edgeOf(bin, side)];
    limits[side] = limits[side] === edge ? undefined : edge;
    if (+limits.low >= +limits.high) limits[side === "low" ? "high" : "low"] = undefined;
    this.limits.set(histogram.name, limits);
    store(this.key, [...this.limits]);
  }

  /** As in SQL, a clip without a value fails any limit. */
  allows(histogram, bin) {
    const { low, high } = this.of(histogram);
    if (bin === histogram.missing) return !low && !high;
    const { edges } = histogram;
    return (!low || bin > edges.indexOf(low)) && (!high || bin <= edges.indexOf(high));
  }

  get #terms() {
    return this.histograms.flatMap((histogram) => {
      const [{ low, high }, { sql }] = [this.of(histogram), histogram];
      return [low && `${sql} >= ${low}`, high && `${sql} < ${high}`].filter(Boolean);
    });
  }

  get option() {
    const given = /\bor\b/i.test(DATA.keep) ? `(${DATA.keep})` : DATA.keep;
    return `--keep ${shellWord([given, ...this.#terms].filter(Boolean).join(" AND "))}`;
  }

  draw(estimate) {
    byId("thresholds").hidden = !this.#terms.length;
    if (!this.#terms.length) return;
    byId("keep").textContent = this.option;
    const { histograms } = this;
    const allowed = histograms.map((one) => one.bins.map((_, bin) => this.allows(one, bin)));
    const kept = DATA.points.filter(([, ...bins]) => bins.every((bin, n) => allowed[n][bin]));
    const scale = DATA.clips / DATA.points.length;
    const seconds = scale * kept.reduce((sum, [duration]) => sum + duration, 0);
    const amount =
      scale > 1
        ? `about ${percent(kept.length / DATA.points.length)} of the clips`
        : counted(kept.length, "clip");
    let text = `Keeps ${amount}, ${duration(seconds)}.`;
    const passes = (clip) => histograms.every((one, n) => allowed[n][one.binOf(clip)]);
    const heard = estimate.heard.filter(passes);
    if (heard.length) {
      const found = wilson(estimate.count(heard), heard.length);
      text += ` Of those in the sample, ${percent(found.share)} are good (${between(found)}).`;
    }
    byId("kept").textContent = text;
  }
}
