// Back and Forward. Each result, and each view of one, is a step in the browser's history. Results are stored nowhere but in this page.

// A result holds its whole profile, so only the latest are kept.
const MAX_KEPT_RESULTS = 5;

/** @type {Map<string, Result>} By their ids, oldest first. */
const keptResults = new Map();

/**
 * @param {Result} shown
 * @param {boolean} replaces Whether it takes the place of the last step.
 */
function addStep(shown, replaces = false) {
  keptResults.set(shown.id, shown);
  for (const id of [...keptResults.keys()].slice(0, -MAX_KEPT_RESULTS)) keptResults.delete(id);
  const step = { result: shown.id, view: textOfView(shown.view) };
  if (history.state?.result === step.result && history.state.view === step.view) return;
  try {
    if (replaces) history.replaceState(step, "");
    else history.pushState(step, "");
  } catch {
    // Browsers refuse changes that come too fast. The next one brings the history up to date.
  }
}

/**
 * Also has the browser ask before it leaves or reloads a page that holds a result, or is waiting for one.
 * @param {(kept: Result | undefined, view: View) => void} show A step with no result is the empty page.
 */
function followSteps(show) {
  onpopstate = ({ state }) => show(keptResults.get(state?.result), viewFrom(stringOf(state?.view)));
  onbeforeunload = (event) => {
    if (keptResults.size > 0 || !byId("activity", HTMLElement).hidden) event.preventDefault();
  };
}
