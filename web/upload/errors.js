// Words for what went wrong, and for what to do about it.

/** @type {Record<number, string>} */
const HEADLINES = {
  0: "The file could not be sent.",
  408: "The upload was too slow.",
  413: "This file is larger than the service takes.",
  415: "This is not a perf.data file.",
  422: "This recording could not be decoded.",
  429: "The service is busy. Try again shortly.",
  500: "The service failed on this file.",
  503: "The service cannot take files just now. Try again shortly.",
};

// The same bytes would only get the same answer.
const FINAL_STATUSES = [400, 413, 415, 422];

/** @param {unknown} message */
function sentence(message) {
  return textOf(withoutApiAdvice(message)).replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");
}

/** @param {Refusal} refusal */
function headlineOf({ status, code }) {
  if (code === "several-recordings") return "There are several recordings here. Choose one.";
  if (code === "nothing-to-compare" || code === "events-differ") return "Nothing was compared.";
  if (code === "empty-input") return "This file is empty.";
  return HEADLINES[status] ?? `The service answered with status ${status}.`;
}

/**
 * @param {Refusal} refusal
 * @param {string} start The first bytes of what was sent.
 */
function adviceFor({ status, code }, start) {
  if (status === 0) return "The service does not answer, or the file has changed since it was chosen.";
  if (status === 413) return "Recordings compress well: try gzip or zstd. The command line has no such limit.";
  if (code === "empty-input") return "perf may have failed to start, or the copy was cut short. Record again with: perf record -g ./app";
  if (status !== 415) return "";
  if (start.startsWith("\x7fELF")) return "It is a program or a library. Drop it together with the recording, and it will name the functions.";
  if (/^[^\0-\x08\x0e-\x1a]+$/.test(start)) {
    return "It is text, perhaps the output of perf script or perf report. Ask for the file that perf record wrote, usually named perf.data.";
  }
  return "Ask for the file that perf record wrote, usually named perf.data.";
}

/**
 * The recordings that a refusal lists. A name with a comma or the like is quoted as in CSV.
 * The list may be cut short, so the page also takes a typed name.
 * @param {Refusal} refusal
 */
function recordingsListedIn({ message }) {
  const list = /(?:recordings:|; it has) (.*?)(?: and \d+ more)?$/.exec(withoutApiAdvice(message))?.[1] ?? "";
  return [...list.matchAll(/(?:"((?:[^"]|"")*)"|([^,]+))(?:, |$)/g)].map(([, quoted, plain]) => plain ?? quoted.replaceAll('""', '"'));
}

/**
 * @param {string} title
 * @param {Refusal} refusal
 * @param {string} start The first bytes of what was sent.
 */
function showError(title, refusal, start) {
  const { status, message, code, requestId } = refusal;
  byId("error", HTMLElement).className = `card ${code === "several-recordings" ? "warning" : "fatal"}`;
  showText("headline", headlineOf(refusal));
  showText("detail", sentence(message));
  showText("advice", adviceFor(refusal, start));
  showText("trace", [textOf(title), code, requestId && `request ${requestId}`].filter(Boolean).join(" · "));
  byId("retry", HTMLElement).hidden = FINAL_STATUSES.includes(status);
  byId("entries", HTMLElement).hidden = code !== "several-recordings" && code !== "no-such-entry";
}

/**
 * For what ends in the browser.
 * @param {string} headline
 * @param {string} detail
 * @param {boolean} canRetry
 */
function showStop(headline, detail, canRetry) {
  byId("error", HTMLElement).className = "card warning";
  for (const [id, text] of Object.entries({ headline, detail, advice: "", trace: "" })) showText(id, text);
  byId("retry", HTMLElement).hidden = !canRetry;
  byId("entries", HTMLElement).hidden = true;
}
