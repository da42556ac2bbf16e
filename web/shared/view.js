// What the user has chosen in a flame graph. As text it is a URL's fragment, so reload, Back and a shared link restore it.
// A link can say anything, so whoever uses a member checks it. An empty one means the default.

const DEFAULT_VIEW = {
  event: "",
  threads: "", // "name-N", "process-PID" or "thread-N"
  weight: "",
  widths: "", // "before"
  from: "", // buckets of time
  to: "",
  inverted: "",
  zoom: "", // as from Tree.addressOf
  more: "", // how many of the zoomed box's smallest children are opened
  search: "",
  function: "",
  table: "", // "self" or "total": how it is sorted, if it is open
};

/** @typedef {typeof DEFAULT_VIEW} View */

/**
 * Null unless the text is a whole number below `limit`.
 * @param {string} text
 * @param {number} limit
 */
function indexIn(text, limit) {
  return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : null;
}

/** @param {string} text */
function viewFrom(text) {
  const given = new URLSearchParams(text);
  return /** @type {View} */ (Object.fromEntries(Object.keys(DEFAULT_VIEW).map((key) => [key, given.get(key) ?? ""])));
}

/** @param {View} view */
function textOfView(view) {
  return new URLSearchParams(Object.entries(view).filter(([, value]) => value !== "")).toString();
}
