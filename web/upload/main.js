// Takes files, sends them once, and shows one outcome at a time.

/**
 * @typedef {object} Upload
 * @property {Source[]} sources
 * @property {string} title
 * @property {Query} query
 *
 * @typedef {{entry?: string, before?: string, after?: string, merge?: string}} Query Which of the recordings to read.
 *   If it is empty, the service reads the only one, or compares the only two.
 *
 * @typedef {"start" | "add" | "compare"} Purpose What some files are for.
 */

// Two things that are compared are sent in these folders. A folder stands for the recording in it.
const FIRST_FOLDER = "1/";
const SECOND_FOLDER = "2/";

/** @type {Upload | null} */
let lastUpload = null;
/** @type {Result | null} The last good one, to which the user can go back. */
let result = null;
let running = new AbortController();
/** What to do again after a failure, or once there is a token. */
let retry = () => {};
/** @type {HTMLElement | null} The control that had the focus when an outcome hid it. */
let hiddenControl = null;

/** @param {"drop" | "activity" | "login" | "error" | "result"} outcome */
function showOnly(outcome) {
  const focused = document.activeElement;
  for (const id of ["activity", "login", "error", "result"]) byId(id, HTMLElement).hidden = id !== outcome;
  document.body.classList.toggle("has-file", outcome !== "drop");
  byId("back", HTMLElement).hidden = !result;
  showText("download-error", "");
  setDownloading(false);
  if (!(focused instanceof HTMLElement) || focused.checkVisibility()) return;
  // The focus must not vanish with its element. It goes to the new outcome, or back to where it was.
  if (outcome === "activity") hiddenControl = focused;
  (hiddenControl?.checkVisibility() ? hiddenControl : byId(outcome, HTMLElement)).focus({ preventScroll: true });
}

/** @param {Result} shown */
function showResult(shown) {
  result = shown;
  shown.show();
  showOnly("result");
}

/** @param {boolean} busy */
function setDownloading(busy) {
  for (const button of byId("downloads", HTMLElement).querySelectorAll("button")) button.ariaDisabled = `${busy}`;
}

/** Ends the request that is running, and gives the signal for the next. */
function takeOver() {
  running.abort();
  return (running = new AbortController()).signal;
}

/**
 * @param {string} target
 * @param {Blob} body
 * @param {string} title
 * @param {AbortSignal} signal
 */
function send(target, body, title, signal) {
  const bar = byId("progress", HTMLProgressElement);
  byId("activity", HTMLElement).hidden = false;
  return decode(target, body, signal, (share) => {
    showText("doing", `${title}: ${share < 1 ? `uploading, ${Math.floor(100 * share)}% of ${sizeText(body.size)}` : "decoding"}`);
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
  });
}

/** @param {unknown} error */
function refusalFrom(error) {
  return error instanceof Refusal ? error : new Refusal(500, { detail: `its reply cannot be shown: ${error instanceof Error ? error.message : error}` });
}

function askForToken() {
  showOnly("login");
  showText("login-reason", token ? "That token was not accepted." : "This service needs a token.");
  byId("token", HTMLInputElement).select();
}

/**
 * @param {Upload} upload
 * @param {Result} [earlier] Of the same recordings. Its view is kept.
 */
async function analyse(upload, earlier) {
  const signal = takeOver();
  lastUpload = upload;
  retry = () => analyse(upload, earlier);
  showOnly("activity");
  const body = bodyOf(upload.sources);
  try {
    const reply = await send(targetOf("flamegraph", upload.query), body, textOf(upload.title, 60), signal);
    const page = await reply.text();
    signal.throwIfAborted();
    const made = new Result(upload, body, page);
    if (earlier) made.view = carriedView(earlier, made.profile);
    showResult(made);
    addStep(made);
  } catch (error) {
    await showRefusal(refusalFrom(error), upload, signal);
  }
}

/**
 * @param {Refusal} refusal
 * @param {Upload} upload
 * @param {AbortSignal} signal
 */
async function showRefusal(refusal, { sources, title, query }, signal) {
  // When new files are compared with a result, only those can be the wrong ones.
  const suspects = query.after === SECOND_FOLDER ? sources.filter(({ path }) => path.startsWith(SECOND_FOLDER)) : sources;
  const start = await startOf(bodyOf(suspects));
  if (signal.aborted) return;
  if (refusal.status === 401) return askForToken();
  const lacksSecond = query.after === SECOND_FOLDER && refusal.code === "no-such-entry";
  showError(title, lacksSecond ? new Refusal(415, { code: "nothing-to-compare", detail: "what you chose to compare holds no recording" }) : refusal, start);
  byId("entry-buttons", HTMLElement).replaceChildren(...recordingsListedIn(refusal).map((entry) => button(textOf(entry), () => openEntry(entry))));
  byId("merge", HTMLElement).hidden = Boolean(query.before);
  showOnly("error");
}

/**
 * After a refusal that asks for a choice. In a comparison, the earlier recording is settled already.
 * @param {string} entry
 */
function openEntry(entry) {
  if (!lastUpload) return;
  const { before } = lastUpload.query;
  analyse({ ...lastUpload, query: before ? { before, after: entry } : { entry } });
}

/**
 * @param {Result} shown
 * @param {Source[]} sources
 */
function addFiles(shown, sources) {
  const { upload, entry, entries, pair, profile } = shown;
  /** @param {string} name */
  const renamed = (name) => entryAmongMore(name, upload.sources);
  const single = entries.length > 1 && entry ? { entry: renamed(entry) } : upload.query;
  const query = profile.compares ? { before: renamed(pair.before), after: renamed(pair.after) } : single;
  // Where no build id decides, the file nearest to a recording is used. One at the top serves all recordings.
  const folder = profile.compares || profile.merged ? "" : folderOf(renamed(entry));
  analyse({ ...upload, sources: [...upload.sources, ...inFolder(folder, sources)], query }, shown);
}

/**
 * @param {Result} shown
 * @param {Source[]} sources
 */
function compareWith({ upload, entry, entries }, sources) {
  analyse({
    sources: [...inFolder(FIRST_FOLDER, upload.sources), ...inFolder(SECOND_FOLDER, sources)],
    title: `${upload.title} and ${titleOf(sources)}`,
    query: { before: FIRST_FOLDER + (entries.length > 1 ? entryAmongMore(entry, upload.sources) : ""), after: SECOND_FOLDER },
  });
}

/**
 * A failure here leaves the result as it is, since that is still whole and true.
 * @param {Download} download
 */
async function fetchDownload(download) {
  const shown = result;
  if (!shown) return;
  const signal = takeOver();
  retry = () => fetchDownload(download);
  showOnly("result");
  setDownloading(true);
  try {
    const name = fileNameFor(shown, download);
    save(await download.make(shown, (target) => send(target, shown.body, `For the ${download.title}`, signal)), name);
    showOnly("result");
  } catch (error) {
    if (signal.aborted) return;
    const refusal = refusalFrom(error);
    if (refusal.status === 401) return askForToken();
    showOnly("result");
    const reason = sentence(refusal.message) || adviceFor(refusal, "") || headlineOf(refusal);
    showText("download-error", `The ${download.title} could not be downloaded. ${reason}`);
  }
}

/**
 * @param {Purpose} purpose
 * @param {Promise<Source[]> | Source[]} coming
 */
async function take(purpose, coming) {
  const signal = takeOver();
  const shown = byId("result", HTMLElement).hidden ? null : result;
  try {
    const sources = await coming;
    const adds = shown && (purpose === "add" || (purpose === "start" && (await areSymbolFiles(sources))));
    if (signal.aborted) return;
    if (sources.length === 0) throw new Error("the folder is empty");
    if (adds) addFiles(shown, sources);
    else if (shown && purpose === "compare") compareWith(shown, sources);
    else analyse({ sources, title: titleOf(sources), query: firstQueryFor(sources) });
  } catch (error) {
    if (signal.aborted) return;
    showStop("These files cannot be sent.", sentence(error instanceof Error ? error.message : ""), false);
    showOnly("error");
  }
}

function cancel() {
  takeOver();
  if (!byId("result", HTMLElement).hidden) return showOnly("result");
  showStop("Cancelled.", `Nothing was kept of ${textOf(lastUpload?.title)}.`, true);
  showOnly("error");
  byId("retry", HTMLElement).focus();
}

/** @param {EventTarget | null} target */
function zoneOf(target) {
  const zone = target instanceof Element && target.closest("[data-purpose]");
  return zone instanceof HTMLElement ? zone : byId("drop", HTMLElement);
}

/** @param {HTMLElement | null} zone Where the files would land. */
function showDragging(zone) {
  document.querySelector(".landing")?.classList.remove("landing");
  zone?.classList.add("landing");
}

function listenForFiles() {
  for (const field of document.querySelectorAll("input[type=file]")) {
    if (!(field instanceof HTMLInputElement)) continue;
    field.onchange = () => {
      take(/** @type {Purpose} */ (zoneOf(field).dataset.purpose), pickedSources(field.files ?? []));
      field.value = ""; // so that the same file can be chosen again
    };
  }
  document.ondragover = document.ondragenter = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    showDragging(zoneOf(event.target));
  };
  document.onpointermove = () => showDragging(null);
  document.ondragleave = (event) => event.relatedTarget || showDragging(null);
  document.ondrop = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    showDragging(null);
    take(/** @type {Purpose} */ (zoneOf(event.target).dataset.purpose), droppedSources(event.dataTransfer));
  };
}

/** The frame tells of each new view, and of files that are dragged over it or dropped on it. */
function listenToGraph() {
  onmessage = ({ source, data }) => {
    if (!result || source !== document.querySelector("iframe")?.contentWindow) return;
    showDragging(data === "dragging" ? zoneOf(null) : null);
    if (Array.isArray(data?.files)) take("start", pickedSources(data.files));
    if (typeof data?.view !== "string") return;
    result.view = { ...viewFrom(data.view), event: result.view.event };
    addStep(result, data.replaces === true);
  };
}

function listenToMenus() {
  const [event, entry, before, after] = ["event", "entry", "before", "after"].map((id) => byId(id, HTMLSelectElement));
  event.onchange = () => {
    if (!result) return;
    result.showView({ ...result.view, event: event.value });
    addStep(result);
  };
  entry.onchange = () => result && analyse({ ...result.upload, query: result.queryFor(entry.value) });
  const swap = () => result && analyse({ ...result.upload, query: { before: result.pair.after, after: result.pair.before } }, result);
  byId("swap", HTMLElement).onclick = swap;
  before.onchange = after.onchange = () => {
    if (!result || before.value === after.value) return swap();
    const { upload, entries } = result;
    return analyse({ ...upload, query: { before: entries[Number(before.value)], after: entries[Number(after.value)] } }, result);
  };
}

function listenToControls() {
  byId("login", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    token = byId("token", HTMLInputElement).value.trim();
    retry();
  };
  byId("entries", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    openEntry(byId("entry-name", HTMLInputElement).value);
  };
  byId("merge", HTMLElement).onclick = () => lastUpload && analyse({ ...lastUpload, query: { merge: "true" } });
  byId("cancel", HTMLElement).onclick = cancel;
  byId("retry", HTMLElement).onclick = () => retry();
  byId("back", HTMLElement).onclick = () => result && showResult(result);
  for (const button of byId("downloads", HTMLElement).querySelectorAll("button")) {
    button.onclick = () => button.ariaDisabled === "true" || fetchDownload(DOWNLOADS[button.dataset.command ?? ""]);
  }
}

listenForFiles();
listenToGraph();
listenToMenus();
listenToControls();
followSteps((kept, view) => {
  takeOver();
  if (!kept) return showOnly("drop");
  if (kept === result && !byId("result", HTMLElement).hidden) {
    showOnly("result");
    return kept.showView(view);
  }
  kept.view = view;
  showResult(kept);
});
