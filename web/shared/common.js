// What the flame graph and the upload page share. Text from a recording enters a page only through
// `textOf`, and only ever as a text node or on a canvas.

const MAX_TEXT = 2000;
const UNSAFE_CHARACTERS = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;
const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}";
const RIGHT_TO_LEFT_RUN = new RegExp(`[${RIGHT_TO_LEFT}]+(?: +[${RIGHT_TO_LEFT}]+)*`, "gu");

/** @param {unknown} value */
function stringOf(value) {
  return typeof value === "string" ? value : "";
}

/**
 * Spells out controls and bidi marks, as the command line does.
 * @param {string} text
 */
function escaped(text) {
  return text.replace(UNSAFE_CHARACTERS, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}

/**
 * A string fit to show: short and escaped. Right-to-left words are isolated, since they would
 * otherwise pull the numbers that follow them to their other side.
 * @param {unknown} value
 */
function textOf(value, limit = MAX_TEXT) {
  const text = stringOf(value);
  return escaped(text.length > limit ? `${text.slice(0, limit)}…` : text).replace(RIGHT_TO_LEFT_RUN, "\u2067$&\u2069");
}

/** @param {unknown} path */
function baseName(path) {
  const text = stringOf(path);
  return text.slice(text.lastIndexOf("/") + 1);
}

/** @param {unknown} value */
function numberOf(value) {
  return typeof value === "number" && value >= 0 && value < Infinity ? value : 0;
}

/**
 * @param {unknown} value
 * @returns {any[]}
 */
function listOf(value) {
  return Array.isArray(value) ? value : [];
}

/** @param {number} number */
function grouped(number) {
  return number.toLocaleString("en-US");
}

/**
 * Such as "1.23M".
 * @param {number} number
 * @param {number} digits Numbers with no more digits are written in full.
 */
function compactText(number, digits) {
  return number < 10 ** digits ? grouped(number) : number.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.01 ? "<0.01%" : `${share.toFixed(share < 1 && share > 0 ? 2 : 1)}%`;
}

/** @param {number} nanoseconds */
function timeText(nanoseconds, digits = 4) {
  const power = Math.max(0, Math.min(Math.floor(Math.log10(Math.abs(nanoseconds) || 1e9) / 3), 3));
  const number = (nanoseconds / 1000 ** power).toLocaleString("en-US", { maximumSignificantDigits: digits });
  return `${number.replace("-", "−")} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} bytes */
function sizeText(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action, className = "") {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, className, onclick: action });
}

/**
 * An element with no text is hidden.
 * @param {string} id
 * @param {string} text
 */
function showText(id, text) {
  Object.assign(byId(id, HTMLElement), { textContent: text, hidden: text === "" });
}
