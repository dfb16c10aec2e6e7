// Which shortcut a key press stands for, on any keyboard layout, and how buttons give way to keys.

const US_PUNCTUATION = { BracketLeft: "[", BracketRight: "]", Comma: ",<", Period: ".>" };

/**
 * The key's name in lower case. A key that types no Latin character, as on a Russian layout, is
 * named after its place on a US keyboard. So is the row of digits, for which French needs Shift.
 */
function keyName({ key, code, shiftKey }) {
  if (code.startsWith("Digit") && !shiftKey && !"-+[]".includes(key)) return code.at(-1);
  if (/^[ -~]*$/.test(key)) return key.toLowerCase();
  if (code.startsWith("Key")) return code.at(-1).toLowerCase();
  return US_PUNCTUATION[code]?.at(shiftKey ? -1 : 0) ?? key;
}

/** Many keyboards type brackets with AltGr, which Windows reports as Ctrl+Alt, or with Option. */
const isBracket = (event) => "[]".includes(event.key);

/** Space and Enter press the button that has the focus, but only once. */
const pressesButton = ({ target, key, repeat }) =>
  target.matches("button") && [" ", "Enter"].includes(key) && !repeat;

/** Give buttons their commands, by id. A click focuses nothing, so every key is a shortcut. */
function attachButtons(commands) {
  for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
  addEventListener("mousedown", (event) => {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    document.activeElement.blur();
  });
}
