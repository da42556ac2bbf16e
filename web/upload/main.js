// Takes a file, asks the service about it step by step, and shows how far that has come.

const HOTTEST_ROWS = 12;

/** @type {File | null} */
let chosen = null;
let running = new AbortController();
/** What to do again once there is a token. */
let retry = () => {};

/**
 * @typedef {(target: string, title: string) => Promise<Blob>} Ask
 */

/**
 * @param {string} title
 * @param {number} size
 * @param {number} share
 */
function showProgress(title, size, share) {
  const bar = byId("progress", HTMLProgressElement);
  const state = share < 1 ? `uploading, ${Math.floor(100 * share)}% of ${sizeText(size)}` : "decoding";
  byId("doing", HTMLElement).textContent = `${title}: ${state}`;
  if (share < 1) bar.value = share;
  else bar.removeAttribute("value");
}

/** @param {boolean} busy */
function setBusy(busy) {
  byId("activity", HTMLElement).hidden = !busy;
  for (const button of byId("downloads", HTMLElement).querySelectorAll("button")) button.disabled = busy;
}

function askForToken() {
  byId("login-reason", HTMLElement).textContent = token ? "That token was not accepted." : "This service needs a token.";
  byId("login", HTMLElement).hidden = false;
  byId("token", HTMLInputElement).select();
}

/**
 * Runs a series of requests in place of any that is running.
 * @param {File} file
 * @param {(ask: Ask) => Promise<void>} work
 */
async function perform(file, work) {
  running.abort();
  const { signal } = (running = new AbortController());
  retry = () => perform(file, work);
  byId("error", HTMLElement).hidden = byId("login", HTMLElement).hidden = true;
  setBusy(true);
  try {
    await work((target, title) => decode(target, file, signal, (share) => showProgress(title, file.size, share)));
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Refusal && error.status === 401) askForToken();
    else showError(file, error instanceof Refusal ? error : new Refusal(500, { detail: String(error) }));
  }
  if (!signal.aborted) setBusy(false);
}

/** @param {File | undefined} file */
function analyse(file) {
  if (!file) return;
  chosen = file;
  document.body.classList.add("has-file");
  clearResult();
  perform(file, async (ask) => {
    const { signal } = running;
    /** @param {Blob} reply */
    const parsed = async (reply) => {
      const text = await reply.text();
      signal.throwIfAborted();
      return JSON.parse(text);
    };
    const summary = await parsed(await ask("summary", "Summary"));
    showSummary(file, summary);
    if (numberOf(summary?.samples) === 0) return;
    showHottest(await parsed(await ask(`report?rows=${HOTTEST_ROWS}`, "Hottest code")));
    showFlameGraph(await ask("flamegraph", "Flame graph"));
  });
}

/** @param {HTMLButtonElement} button */
function download({ dataset: { command = "", suffix = "" }, innerText }) {
  const file = chosen;
  if (!file) return;
  perform(file, async (ask) => {
    // Without its type, so that no browser would show it as a page of this origin.
    const result = new Blob([await ask(command, innerText)], { type: "application/octet-stream" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(result);
    link.download = file.name.replace(/(\.data)?(\.gz|\.zst)?$/, "") + suffix;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

const fileField = byId("file", HTMLInputElement);
fileField.onchange = () => {
  analyse(fileField.files?.[0]);
  fileField.value = ""; // so that the same file can be chosen again
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  analyse(event.dataTransfer?.files[0]);
};
byId("login", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  token = byId("token", HTMLInputElement).value.trim();
  retry();
};
byId("cancel", HTMLElement).onclick = () => {
  running.abort();
  setBusy(false);
};
for (const button of byId("downloads", HTMLElement).querySelectorAll("button")) button.onclick = () => download(button);
