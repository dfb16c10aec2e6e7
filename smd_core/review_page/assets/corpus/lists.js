// The lists of clips: the sample, a measure's bins, the speakers and the repeats.
//
// A list has `groups`, each with a `title`, a `note` and `clips`. Its `entries` are all of those
// clips in order, each with its group, and `at` is the entry that was selected last.

const MARKS = { accepted: "✓", mended: "✎", rejected: "✕", "": "" };

/** 5400 seconds as "1.5 h", and less than an hour in minutes or seconds. */
function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  if (seconds < 3570) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toLocaleString("en", { maximumFractionDigits: 1 })} h`;
}

/** A measure's value, with as many digits as anyone reads. */
function figure(value) {
  if (value === null) return "none";
  return String(Math.abs(value) < 1e4 ? +value.toPrecision(4) : Math.round(value));
}

/** A user's text, which runs in its own direction and leaves its neighbours in theirs. */
const isolated = (text) => element("bdi", "", text);

const origin = (clip) => [isolated(clip.source), ` ${clock(clip.start)}`];

function makeLists(clips, histograms) {
  const list = (tab, name, groups, more) => {
    const filled = groups.filter(({ ids }) => ids.length);
    for (const group of filled) group.clips = group.ids.map((id) => clips.get(id));
    const entries = filled.flatMap((group) => group.clips.map((clip) => ({ clip, group })));
    return { tab, name, groups: filled, entries, at: 0, ...more };
  };
  const ofAll = (shown, all) =>
    all > shown.length ? `${shown.length} of ${all.toLocaleString("en")}` : all;
  const speakers = DATA.speakers.map(({ name, ids, seconds, recordings }) => ({
    title: name,
    note: `${duration(seconds)}, ${counted(recordings, "recording")}`,
    ids,
  }));
  const repeats = DATA.repeats.map(({ ids, clips: count }) => ({
    title: clips.get(ids[0]).text || clips.get(ids[0]).source,
    note: counted(count, "repeat"),
    ids,
  }));
  const measures = histograms.map((histogram) => {
    const groups = histogram.bins.map(({ ids, clips: count }, bin) => ({
      title: histogram.title(bin),
      note: counted(count, "clip"),
      ids,
      bin,
    }));
    return list(2, histogram.name, groups, { histogram });
  });
  return [
    list(1, "Sample", [{ ids: DATA.sample }]),
    ...measures,
    list(3, "Speakers", speakers, { beside: true, count: ofAll(speakers, DATA.allSpeakers) }),
    list(4, "Repeats", repeats, { beside: true, count: ofAll(repeats, DATA.allRepeats) }),
  ].filter(({ entries }) => entries.length);
}

/** Shows one list at a time. */
class ListBox {
  #list;
  #rows = [];
  #drawn = [];

  constructor(review) {
    this.review = review;
  }

  draw() {
    const { list, verdicts } = this.review;
    if (list !== this.#list) this.#build(list);
    list.entries.forEach(({ clip }, index) => {
      const state = [verdicts.of(clip), verdicts.textOf(clip), index === list.at];
      if (state.every((value, n) => value === this.#drawn[index]?.[n])) return;
      this.#drawn[index] = state;
      this.#fill(this.#rows[index], clip, ...state);
    });
    // On a narrow page the list is below the clip, which must stay in sight.
    keepInSight(this.#rows[list.at], byId("groups"), 60);
  }

  #build(list) {
    const { review } = this;
    [this.#list, this.#rows, this.#drawn] = [list, [], []];
    const groups = list.groups.map((group) => {
      const box = Object.assign(element("div", ""), { role: "group" });
      if (group.title !== undefined) {
        const title = element("h3", "", element("span", "cut", isolated(group.title)));
        title.append(element("span", "quiet", group.note));
        title.onclick = () => review.hearGroup(list, group);
        box.append(title);
      }
      for (const _ of group.clips) {
        const index = this.#rows.length;
        const onclick = () => review.visit(list, index);
        this.#rows.push(
          box.appendChild(Object.assign(element("div", ""), { role: "option", onclick })),
        );
      }
      return box;
    });
    byId("groups").className = list.beside ? "beside" : "";
    byId("groups").replaceChildren(...groups);
    byId("tabs").replaceChildren(
      ...[...review.tabs].sort().map(([key, one]) => this.#tab(key, one)),
    );
  }

  #tab(key, list) {
    const tab = element("button", "cut", element("kbd", "", key), isolated(list.name));
    if (list.count) tab.append(element("span", "quiet", ` (${list.count})`));
    const onclick = () => this.review.openTab(key);
    return Object.assign(tab, { role: "tab", ariaSelected: list === this.#list, onclick });
  }

  #fill(row, clip, verdict, text, isSelected) {
    const { beside, histogram } = this.#list;
    const words = element("span", "cut", ...(text && !beside ? [text] : origin(clip)));
    if (text && !beside) words.dir = "auto";
    const detail = histogram ? figure(clip.values[histogram.column]) : (clip.speaker ?? "");
    row.replaceChildren(
      element("span", "", MARKS[verdict]),
      words,
      element("span", "cut quiet", isolated(detail)),
      element("span", "number quiet", duration(clip.duration)),
    );
    row.dataset.verdict = verdict;
    row.ariaSelected = isSelected;
  }
}

/** Scroll `box`, and not the page, until `inner` shows with a margin. */
function keepInSight(inner, box, margin = 0) {
  const [own, outer] = [inner, box].map((one) => one.getBoundingClientRect());
  box.scrollTop += clamp(0, own.bottom + margin - outer.bottom, own.top - margin - outer.top);
}
