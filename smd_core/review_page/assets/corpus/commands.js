// The keys and buttons.

function attachCommands(review) {
  const { player, stage } = review;
  const speedBy = (step) => Player.SPEEDS[Player.SPEEDS.indexOf(player.speed) + step];

  const buttons = {
    play: () => review.togglePlay(),
    speed: () => (player.speed = speedBy(1) ?? Player.SPEEDS[0]),
    accept: () => review.judge(false),
    reject: () => review.judge(true),
    mend: () => stage.text.focus(),
    undo: () => review.undo(),
    save: () => review.save(),
    copy: async () => {
      await navigator.clipboard.writeText(review.thresholds.option);
      byId("status").textContent = "Copied";
    },
  };

  const faster = () => (player.speed = speedBy(1) ?? player.speed);
  const keys = {
    " ": buttons.play,
    enter: buttons.accept,
    x: buttons.reject,
    e: buttons.mend,
    r: () => player.play(0),
    m: () => review.nextMeasure(),
    arrowdown: () => review.step(1),
    arrowup: () => review.step(-1),
    arrowright: () => review.stepGroup(1),
    arrowleft: () => review.stepGroup(-1),
    "[": () => review.limit("low"),
    "]": () => review.limit("high"),
    "-": () => (player.speed = speedBy(-1) ?? player.speed),
    "+": faster,
    "=": faster,
  };
  for (const key of [1, 2, 3, 4]) keys[key] = () => review.openTab(key);

  const whileMending = { enter: buttons.accept, tab: keys.r };

  function cancel() {
    stage.resetText();
    document.activeElement.blur();
  }

  function commandFor(event) {
    const key = keyName(event);
    if (event.isComposing) return; // Enter then only chooses a spelling
    if (key === "escape") return cancel;
    const control = (event.ctrlKey || event.metaKey) && !event.altKey;
    if (control && key === "s") return buttons.save;
    if (stage.isMending) return !event.shiftKey && whileMending[key];
    if (control) return key === "z" && buttons.undo;
    if (event.altKey) return isBracket(event) && keys[event.key];
    return !pressesButton(event) && keys[key];
  }

  addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    // Holding a key repeats only the arrows. Others would judge clips that nobody heard.
    if (!event.repeat || event.key.startsWith("Arrow")) command();
  });

  attachButtons(buttons);
  byId("wave").onmousedown = (event) => event.preventDefault(); // the text keeps the focus
  byId("wave").onclick = ({ offsetX }) => player.play(offsetX / byId("wave").clientWidth);
  addEventListener("pagehide", () => review.keepTyped());
}
