// What the other scripts share. Users' text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function bar(share) {
  const made = element("div", "bar");
  made.style.setProperty("--share", percent(share));
  return made;
}

/** 75.25 seconds as "1:15.25", and 3600 as "1:00:00.00". */
function clock(time, decimals = 0) {
  const [whole, fraction] = time.toFixed(decimals).split(".");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (number) => String(number).padStart(2, "0");
  const lead = hours ? `${hours}:${padded(minutes)}` : minutes;
  return `${lead}:${padded(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

const times = ({ start, end }, decimals) => `${clock(start, decimals)}–${clock(end, decimals)}`;

const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Empty a canvas, and return a context that draws sharply in CSS pixels. */
function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

const problems = new Map();

/** Show what is wrong with `topic`. Without a text, that problem is over. */
function showProblem(topic, text) {
  problems.set(topic, text);
  const all = [...problems.values()].filter(Boolean).join(" ");
  Object.assign(byId("problem"), { textContent: all, hidden: !all });
}

/** What the browser has kept under a key, if anything. */
function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null; // Storage is turned off; `store` says so at the first edit.
  }
}

/** Keep a value in the browser, or forget it if it is undefined. Returns whether that worked. */
function store(key, value) {
  try {
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    const advice = "Save before you close this page.";
    showProblem("storage", `The browser's storage is full or turned off. ${advice}`);
    return false;
  }
}

function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes.buffer;
}
