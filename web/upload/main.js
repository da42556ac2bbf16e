// Takes files, sends them once, and shows one outcome at a time.

/**
 * @typedef {object} Upload
 * @property {Source[]} sources
 * @property {string} title
 * @property {string} entry The recording to read, if the user has chosen among several.
 * @property {boolean} [hasPair] With no entry, the service compares two recordings.
 *
 * @typedef {"start" | "add" | "compare"} Purpose What some files are for.
 */

/** @type {Upload | null} */
let lastUpload = null;
/** @type {Result | null} The last good one, to which the user can go back. */
let result = null;
let running = new AbortController();
/** What to do again after a failure, or once there is a token. */
let retry = () => {};

/** @param {"activity" | "login" | "error" | "result"} outcome */
function showOnly(outcome) {
  for (const id of ["activity", "login", "error", "result"]) byId(id, HTMLElement).hidden = id !== outcome;
  document.body.classList.add("has-file");
  byId("back", HTMLElement).hidden = !result;
  showText("download-error", "");
  setDownloading(false);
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

/** @param {Upload} upload */
async function analyse(upload) {
  const signal = takeOver();
  lastUpload = upload;
  retry = () => analyse(upload);
  showOnly("activity");
  const body = await bodyOf(upload.sources);
  try {
    const reply = await send(targetOf("flamegraph", { entry: upload.entry }), body, textOf(upload.title, 60), signal);
    const page = await reply.text();
    signal.throwIfAborted();
    result = new Result(upload, body, page);
    upload.hasPair ||= result.profile.compares;
    showOnly("result");
    result.show();
  } catch (error) {
    const refusal = refusalFrom(error);
    const start = await startOf(body);
    if (signal.aborted) return;
    if (refusal.status === 401) return askForToken();
    showError(upload.title, refusal, start);
    const choices = recordingsListedIn(refusal).map((entry) => button(textOf(entry), () => analyse({ ...upload, entry })));
    byId("entry-buttons", HTMLElement).replaceChildren(...choices);
    showOnly("error");
  }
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
  const shown = byId("result", HTMLElement).hidden ? null : result?.upload;
  try {
    const sources = await coming;
    const adds = shown && (purpose === "add" || (purpose === "start" && (await areSymbolFiles(sources))));
    if (signal.aborted) return;
    if (sources.length === 0) throw new Error("the folder is empty");
    if (adds) analyse({ ...shown, sources: [...shown.sources, ...sources] });
    else if (shown && purpose === "compare") {
      const title = `${shown.title} → ${titleOf(sources)}`;
      analyse({ sources: [...inFolder("before", shown.sources), ...inFolder("after", sources)], title, entry: "" });
    } else analyse({ sources, title: titleOf(sources), entry: "" });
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
  // The frame says when files are dragged over it. It then lets them through to this page.
  onmessage = ({ source, data }) => {
    if (data === "dragging" && source === document.querySelector("iframe")?.contentWindow) showDragging(zoneOf(null));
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

function listenToControls() {
  byId("login", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    token = byId("token", HTMLInputElement).value.trim();
    retry();
  };
  byId("entries", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    if (lastUpload) analyse({ ...lastUpload, entry: byId("entry-name", HTMLInputElement).value });
  };
  const [eventMenu, entryMenu] = [byId("event", HTMLSelectElement), byId("entry", HTMLSelectElement)];
  eventMenu.onchange = () => {
    if (!result) return;
    result.event = Number(eventMenu.value);
    result.showEvent();
  };
  entryMenu.onchange = () => result && analyse({ ...result.upload, entry: entryMenu.value });
  byId("cancel", HTMLElement).onclick = cancel;
  byId("retry", HTMLElement).onclick = () => retry();
  byId("back", HTMLElement).onclick = () => {
    showOnly("result");
    result?.show();
  };
  for (const button of byId("downloads", HTMLElement).querySelectorAll("button")) {
    button.onclick = () => button.ariaDisabled === "true" || fetchDownload(DOWNLOADS[button.dataset.command ?? ""]);
  }
}

listenForFiles();
listenToControls();
