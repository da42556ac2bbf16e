// What the flame graph and the upload page share. Text from a recording enters a page only through
// `textOf`, and only ever as a text node or on a canvas.

const MAX_TEXT = 2000;
const UNSAFE_CHARACTERS = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/**
 * A string fit to show: short, with controls and bidi marks spelled out.
 * @param {unknown} value
 */
function textOf(value) {
  if (typeof value !== "string") return "";
  const short = value.length > MAX_TEXT ? `${value.slice(0, MAX_TEXT)}…` : value;
  return short.replace(UNSAFE_CHARACTERS, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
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
