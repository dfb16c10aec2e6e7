// The keys and buttons.

function attachCommands(review) {
  const { spans, view, player, pointer, queue, labels } = review;
  const zoom = (factor) => () => {
    const centre = view.from + view.length / 2;
    view.zoom(factor, view.contains(player.position) ? player.position : centre);
  };
  const nudge = (share) => () => review.seek(player.position + share * view.length);

  const buttons = {
    play: () => review.togglePlay(),
    next: () => review.checkAndGoOn(),
    split: () => review.split(),
    undo: () => review.undo(),
    redo: () => review.redo(),
    save: () => {
      applyTyped();
      review.save();
    },
    "zoom-in": zoom(1 / 2),
    "zoom-out": zoom(2),
    "zoom-all": () => view.show(0, spans.duration),
  };

  const keys = {
    " ": buttons.play,
    enter: buttons.next,
    arrowdown: () => review.visit(queue.neighbour(review.selected, 1)),
    arrowup: () => review.visit(queue.neighbour(review.selected, -1)),
    arrowright: () => review.visit(review.selected + 1),
    arrowleft: () => review.visit(review.selected - 1),
    ",": nudge(-0.002),
    ".": nudge(0.002),
    "<": nudge(-0.05),
    ">": nudge(0.05),
    "[": () => review.startHere(),
    "]": () => review.endHere(),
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

  // Holding a key repeats only these commands. Others would check or cut spans that nobody heard.
  const repeating = new Set([buttons.undo, buttons.redo]);
  for (const key of [...",.<>+-", "arrowdown", "arrowup", "arrowright", "arrowleft"]) {
    repeating.add(keys[key]);
  }

  function commandFor(event) {
    const key = keyName(event);
    if (event.altKey) return isBracket(event) && keys[event.key];
    const control = event.ctrlKey || event.metaKey;
    if (key === "escape") return leaveFocus;
    if (control && key === "s") return buttons.save;
    if (event.target.matches("input")) return;
    if (control) return { z: event.shiftKey ? buttons.redo : buttons.undo, y: buttons.redo }[key];
    return !pressesButton(event) && keys[key];
  }

  /** Give the selected span the label that is being typed, if any. */
  function applyTyped() {
    const typed = byId("new-label").value;
    byId("naming").reset();
    if (typed.trim()) review.relabel(labels.spelt(typed));
  }

  function leaveFocus() {
    byId("naming").reset();
    document.activeElement.blur();
  }

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") pointer.cancel();
    if (event.key === "Tab") applyTyped();
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    if (!pointer.pressed && (!event.repeat || repeating.has(command))) command();
  });

  attachButtons(buttons);

  // A typed label is applied before anything else can happen to its span, unless another is chosen.
  const beforeClick = ({ target }) => {
    if (target.closest("#labels")) leaveFocus();
    else if (!target.closest("#naming")) applyTyped();
  };
  addEventListener("click", beforeClick, { capture: true });
  byId("trace").addEventListener("pointerdown", applyTyped, { capture: true });
  byId("naming").onsubmit = (event) => {
    event.preventDefault();
    applyTyped();
    leaveFocus();
  };
}
