// Where the view is kept: in the URL or, for a graph inside the upload page, by that page.

/** What the upload page has written into a graph: the upload's `name`, the `view` to start with, and whether it is `embedded`. */
const SETTINGS = byId("data", HTMLElement).dataset;
const IS_EMBEDDED = "embedded" in SETTINGS;

function viewInUrl() {
  return viewFrom(location.href.includes("#") ? location.hash.slice(1) : SETTINGS.view ?? "");
}

/**
 * @param {View} view
 * @param {boolean} replaces Whether it takes the place of the last step in the history.
 */
function keepView(view, replaces) {
  const text = textOfView(view);
  if (IS_EMBEDDED) return parent.postMessage({ view: text, replaces }, "*");
  if (text === textOfView(viewInUrl())) return;
  const url = new URL(`#${text}`, location.href);
  try {
    if (replaces) history.replaceState(null, "", url);
    else history.pushState(null, "", url);
  } catch {
    // Browsers refuse changes that come too fast. The next one brings the URL up to date.
  }
}

/**
 * Calls `show` with the first view, and with each that Back or Forward leads to.
 * @param {(view: View) => void} show
 */
function followHistory(show) {
  if (IS_EMBEDDED) onmessage = ({ source, data }) => source === parent && show(viewFrom(stringOf(data?.view)));
  // A browser may put back the old values of menus after the script has run, so they are set again then.
  else onpopstate = onpageshow = () => show(viewInUrl());
  show(viewInUrl());
}
