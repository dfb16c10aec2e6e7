// What share of the corpus is good, judged by the sample.

/** Wilson's 95% interval for `good` of `heard` clips, which were drawn from `all` clips. */
function wilson(good, heard, all = Infinity) {
  const share = good / heard;
  if (heard >= all) return { share, low: share, high: share };
  const drawn = all === Infinity ? heard : (heard * (all - 1)) / (all - heard);
  const k = 1.959964 ** 2 / drawn;
  const [centre, half] = [share + k / 2, Math.sqrt(k * share * (1 - share) + k ** 2 / 4)];
  return {
    share,
    low: Math.max((centre - half) / (1 + k), 0),
    high: Math.min((centre + half) / (1 + k), 1),
  };
}

/** Rounded outwards, so that a small doubt does not read as none. */
const between = ({ low, high }) =>
  `${Math.floor(100 * low + 1e-9)}–${Math.ceil(100 * high - 1e-9)}%`;

class Estimate {
  constructor(sample, verdicts) {
    Object.assign(this, { sample, verdicts });
  }

  /**
   * The sample's clips up to the first without a verdict. Any later ones do not count, since clips
   * that were picked for being easy, or from a histogram's tail, are no fair sample.
   */
  get heard() {
    const gap = this.sample.findIndex((clip) => !this.verdicts.has(clip));
    return gap < 0 ? this.sample : this.sample.slice(0, gap);
  }

  /** A mended clip was not good, and stands for others that nobody will mend. */
  count(clips, verdict = "accepted") {
    return clips.filter((clip) => this.verdicts.of(clip) === verdict).length;
  }

  /** The sample is of the clips without a verdict in the corpus. Accepted ones are known good. */
  #ofCorpus(heard) {
    const open = DATA.clips - DATA.accepted;
    if (!open) return { share: 1, low: 1, high: 1 };
    if (!heard.length) return;
    const found = Object.entries(wilson(this.count(heard), heard.length, open));
    const whole = (share) => (DATA.accepted + share * open) / DATA.clips;
    return Object.fromEntries(found.map(([name, share]) => [name, whole(share)]));
  }

  draw() {
    const { heard, sample } = this;
    const found = this.#ofCorpus(heard);
    byId("heard").textContent = `${heard.length} of ${sample.length} heard`;
    byId("share").textContent = found ? percent(found.share) : "?";
    byId("interval").textContent = "";
    byId("range").className = found ? "" : "unknown";
    if (found) {
      const isExact = found.low === found.high;
      byId("interval").textContent = isExact ? "of all" : `${between(found)}, with 95% confidence`;
      for (const name in found)
        byId("range").style.setProperty(`--${name}`, `${100 * found[name]}%`);
    }
    byId("basis").textContent = this.#basis(heard);
  }

  #basis(heard) {
    const counts = ["accepted", "mended", "rejected"].map((v) => `${this.count(heard, v)} ${v}`);
    const parts = [];
    if (heard.length) parts.push(`${counts.join(", ")}. Only accepted clips count as good.`);
    else if (this.sample.length) parts.push("Accept or reject the sample's clips to find out.");
    if (DATA.accepted) parts.push(`${counted(DATA.accepted, "clip")} accepted before.`);
    const waiting = this.sample.slice(heard.length).filter((clip) => this.verdicts.has(clip));
    if (waiting.length) {
      parts.push(`${waiting.length} more will count when no clip above is left out.`);
    }
    return parts.join(" ");
  }
}
