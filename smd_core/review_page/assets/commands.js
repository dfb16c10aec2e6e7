// The keys and buttons.

function attachCommands(review) {
  const { spans, view, player, queue, labels } = review;
  const travel = (step) => () => {
    const edit = step();
    if (!edit) return;
    review.edited(edit.after[0].start);
    view.reveal(review.span);
  };
  const zoom = (factor) => () => {
    const centre = view.from + view.length / 2;
    view.zoom(factor, view.contains(player.position) ? player.position : centre);
  };
  const nudge = (share) => () => review.seek(player.position + share * view.length);

  const buttons = {
    play: () => review.togglePlay(),
    split: () => review.splitAt(player.position),
    undo: travel(() => spans.undo()),
    redo: travel(() => spans.redo()),
    save: () => review.save(),
    "zoom-in": zoom(1 / 2),
    "zoom-out": zoom(2),
    "zoom-all": () => view.show(0, spans.duration),
  };

  const keys = {
    " ": buttons.play,
    enter: () => {
      spans.check(review.selected);
      review.edited();
      review.visit(queue.nextUnchecked(review.selected));
    },
    arrowdown: () => review.visit(queue.neighbour(review.selected, 1)),
    arrowup: () => review.visit(queue.neighbour(review.selected, -1)),
    arrowright: () => review.visit(review.selected + 1),
    arrowleft: () => review.visit(review.selected - 1),
    ",": nudge(-0.002),
    ".": nudge(0.002),
    "<": nudge(-0.05),
    ">": nudge(0.05),
    "[": () => review.startAt(player.position),
    "]": () => review.endAt(player.position),
    s: buttons.split,
    r: () => review.visit(review.selected),
    b: () => review.playBoundary(),
    n: () => byId("new-label").focus(),
    0: () => review.relabel(UNLABELLED),
    "+": buttons["zoom-in"],
    "=": buttons["zoom-in"],
    "-": buttons["zoom-out"],
    f: () => view.fit(review.span),
    a: buttons["zoom-all"],
  };
  for (let key = 1; key <= 9; key++) {
    keys[key] = () => labels.all[key - 1] && review.relabel(labels.all[key - 1]);
  }

  function commandFor(event) {
    const key = event.key.toLowerCase();
    // Many keyboards type brackets with AltGr, which Windows reports as Ctrl+Alt, or with Option.
    if (event.altKey) return "[]".includes(key) && keys[key];
    const control = event.ctrlKey || event.metaKey;
    if (control && key === "s") return buttons.save;
    if (event.target.matches("input")) return key === "escape" && (() => event.target.blur());
    if (control) return { z: event.shiftKey ? buttons.redo : buttons.undo, y: buttons.redo }[key];
    if (event.target.matches("button") && [" ", "enter"].includes(key)) return;
    return keys[key];
  }

  addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  });

  for (const [id, command] of Object.entries(buttons)) byId(id).onclick = command;
  // A clicked button takes no focus, so Space and Enter keep their meaning.
  addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
  });

  byId("naming").onsubmit = (event) => {
    event.preventDefault();
    const label = labels.spelt(byId("new-label").value);
    if (label) review.relabel(label);
    event.target.reset();
    byId("new-label").blur();
  };
}
