// Shows results and errors. All that comes from a file, its name included, goes through `textOf`.

const MAX_LINES = 100;
const MAX_MISSING = 6;

/** @type {Record<string, string>} */
const SEVERITIES = { warning: "note", damage: "damage" };

/** @type {Record<number, string>} */
const HEADLINES = {
  0: "The file could not be sent. Check the connection, and that it is a file and not a folder.",
  408: "The upload was too slow.",
  413: "This file is larger than the service takes.",
  415: "This is not a perf.data file.",
  422: "This recording could not be decoded.",
  429: "The service is busy. Try again shortly.",
  500: "The service failed on this file.",
  503: "The service cannot take files just now. Try again shortly.",
};

/** @param {number} bytes */
function sizeText(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {unknown} path */
function baseName(path) {
  return textOf(path).replace(/^.*\//, "");
}

/** @param {unknown} message */
function sentence(message) {
  return textOf(message).replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");
}

/**
 * @param {string} section
 * @param {string[]} textHeadings
 * @param {string[]} numberHeadings
 * @param {string[][]} rows
 */
function fillTable(section, textHeadings, numberHeadings, rows) {
  /**
   * @param {string} tag
   * @param {string[]} cells
   */
  const row = (tag, cells) => {
    const made = cells.map((text, i) => element(tag, i < textHeadings.length ? "name" : "number", text));
    for (const cell of made.slice(0, textHeadings.length)) cell.title = cell.textContent ?? "";
    return element("tr", "", ...made);
  };
  const holder = byId(section, HTMLElement);
  const headings = row("th", [...textHeadings, ...numberHeadings]);
  holder.querySelector("table")?.replaceChildren(headings, ...rows.slice(0, MAX_LINES).map((cells) => row("td", cells)));
  holder.hidden = rows.length === 0;
}

function clearResult() {
  for (const id of ["result", "hottest", "flames"]) byId(id, HTMLElement).hidden = true;
  const frame = document.querySelector("iframe");
  if (frame) URL.revokeObjectURL(frame.src);
  frame?.remove();
}

/**
 * @param {File} file
 * @param {Refusal} refusal
 */
function showError(file, { status, message, code, requestId }) {
  const box = byId("error", HTMLElement);
  const trace = [textOf(file.name), code, requestId && `request ${requestId}`].filter(Boolean).join(" · ");
  box.replaceChildren(
    element("h2", "", HEADLINES[status] ?? `The service answered with status ${status}.`),
    element("p", "", sentence(message)),
    element("p", "quiet", trace),
  );
  box.hidden = false;
  box.scrollIntoView({ block: "nearest" });
}

/** @param {any} problem */
function problemLine(problem) {
  const severity = problem?.severity === "warning" ? "warning" : "damage";
  const count = numberOf(problem?.count);
  const details = [textOf(problem?.code), count > 1 && `${grouped(count)} times`].filter(Boolean).join(", ");
  const badge = element("span", `badge ${severity}`, SEVERITIES[severity]);
  const words = element("span", "", `${sentence(problem?.message)} `, element("span", "quiet", `(${details})`));
  return element("li", "", badge, words);
}

/**
 * @param {File} file
 * @param {any} summary
 */
function factsOf(file, summary) {
  const machine = summary?.machine;
  const seconds = numberOf(summary?.duration_ns) / 1e9;
  const lost = numberOf(summary?.lost_samples);
  const amounts = [
    counted(numberOf(summary?.samples), "sample") + (seconds ? ` over ${seconds.toFixed(seconds < 1 ? 3 : 2)} s` : ""),
    lost && `${grouped(lost)} lost`,
    sizeText(file.size),
  ];
  return {
    Recording: amounts.filter(Boolean).join(", "),
    Command: textOf(summary?.command),
    Machine: [machine?.hostname, machine?.os_release, machine?.arch, machine?.cpu].map(textOf).filter(Boolean).join(", "),
  };
}

/**
 * @param {File} file
 * @param {any} summary
 */
function showSummary(file, summary) {
  const status = summary?.status === "complete" ? "complete" : "damaged";
  byId("verdict", HTMLElement).className = `card ${status}`;
  byId("name", HTMLElement).textContent = textOf(file.name);
  Object.assign(byId("status", HTMLElement), { textContent: status, className: "badge" });
  byId("meaning", HTMLElement).textContent =
    status === "complete"
      ? "This recording is well formed, and was read to its end."
      : "This recording is damaged. All that could be saved is shown here, and is in the repaired file.";
  byId("problems", HTMLElement).replaceChildren(...listOf(summary?.problems).slice(0, MAX_LINES).map(problemLine));
  const facts = Object.entries(factsOf(file, summary)).filter(([, value]) => value);
  byId("facts", HTMLElement).replaceChildren(
    ...facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]),
  );
  const events = listOf(summary?.events).map((event) => [textOf(event?.name), grouped(numberOf(event?.samples))]);
  fillTable("events", ["Event"], ["Samples"], events);
  const missing = listOf(summary?.missing_symbols).slice(0, MAX_MISSING);
  fillTable("missing", ["Module"], ["Samples"], missing.map((row) => [baseName(row?.module), grouped(numberOf(row?.samples))]));
  byId("result", HTMLElement).hidden = false;
}

/** @param {any} report */
function showHottest(report) {
  const whole = numberOf(report?.weight === "samples" ? report.samples : report?.period);
  const rows = listOf(report?.functions).map((row) => [
    textOf(row?.name),
    baseName(row?.module),
    percent(numberOf(row?.self), whole),
    percent(numberOf(row?.total), whole),
  ]);
  fillTable("hottest", ["Function", "Module"], ["Self", "Total"], rows);
}

/**
 * The sandbox gives the frame an origin of its own, from which it cannot reach this page or the token.
 * @param {Blob} page
 */
function showFlameGraph(page) {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.title = "Flame graph";
  frame.src = URL.createObjectURL(page);
  const section = byId("flames", HTMLElement);
  section.append(frame);
  section.hidden = false;
}
