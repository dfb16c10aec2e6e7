// Which shortcut a key press stands for, on any keyboard layout.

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
