// The top of the page: what was recorded, and all that the graph leaves out.

const NOTICE_LINES_AT_FIRST = 100;

/**
 * @param {string} id
 * @param {string} tone
 * @param {string} summary
 * @param {string[]} lines
 */
function notice(id, tone, summary, lines) {
  const list = openableList(lines, NOTICE_LINES_AT_FIRST, (line) => [line]);
  return Object.assign(element("details", tone, element("summary", "", summary), ...list), { id });
}

/**
 * Such as "pid 7, 10-12".
 * @param {Profile["head"]} head
 */
function filtersOf({ filter }) {
  /** @param {unknown} ranges */
  const numbers = (ranges) => listOf(ranges).map((range) => [...new Set(listOf(range).slice(0, 2).map(numberOf))].join("-")).join(", ");
  /** @param {"from" | "to"} end */
  const time = (end) => (numberOf(filter?.[end]) ? `${filter[`${end}_is_relative`] ? "+" : ""}${filter[end] / 1e9} s` : "");
  const parts = {
    event: textOf(filter?.event),
    "thread name": textOf(filter?.comm),
    pid: numbers(filter?.pid),
    tid: numbers(filter?.tid),
    CPU: numbers(filter?.cpu),
    from: time("from"),
    until: time("to"),
  };
  const conditions = listOf(filter?.where).map((condition) => listOf(condition).slice(0, 2).map((part) => textOf(part)).join(" "));
  return [...Object.entries(parts).flatMap(([name, value]) => (value ? [`${name} ${value}`] : [])), ...conditions];
}

/** @param {Profile} profile */
function noticesOf(profile) {
  const notices = [];
  const problems = problemsOf(profile).filter((problem) => !isDoubt(problem)).map((problem) => `${textOf(problem?.message)} (${codeText(problem)})`);
  if (profile.head.status !== "complete") {
    const damage = damageOf(profile);
    const summary = [`${profile.compares || profile.merged ? "A" : "The"} recording is damaged.`, ...damage.map(({ extent }) => extent), "This graph shows all that could be saved."];
    notices.push(notice("problems", "damaged", summary.join(" "), [...new Set(damage.map(({ advice }) => advice)), ...problems]));
  } else if (problems.length > 0) {
    notices.push(notice("problems", "warning", `${counted(problems.length, "note")} on this recording`, problems));
  }
  for (const doubt of [...problemsOf(profile), ...stackNotesOf(profile)].filter(isDoubt)) {
    const [fault, ...advice] = faultAndAdviceOf(doubt);
    notices.push(notice(doubt.code, "warning", fault, advice));
  }
  const losses = lossesOf(profile);
  if (losses.length > 0) notices.push(notice("lost", "damaged", losses.join(" "), [LOSS_ADVICE]));

  const filters = filtersOf(profile.head);
  const dropped = recordingsOf(profile).reduce((sum, { recording }) => sum + numberOf(recording.bpf_filtered_samples), 0);
  if (dropped) filters.push(`a BPF filter dropped ${counted(dropped, "sample")}`);
  const totals = recordingsOf(profile).map(({ prefix, recording }) => `${prefix}The whole recording has ${counted(numberOf(recording.samples), "sample")}.`);
  if (filters.length > 0) notices.push(notice("filters", "warning", `Filtered: ${filters.join("; ")}`, ["Shares are of the samples that passed.", ...totals]));

  const missing = missingSymbolsOf(profile).map(({ module, facts, askFor }) => [module, facts].filter(Boolean).join(", ") + (askFor && `. Ask for ${askFor}.`));
  const advice = lacksFiles(profile) ? [PACK_ADVICE] : [];
  if (missing.length > 0) notices.push(notice("missing", "warning", `Names are missing in ${counted(missing.length, "module")}`, [...advice, ...missing]));
  return notices;
}

/** @param {Profile} profile */
function showNotices(profile) {
  const name = textOf(SETTINGS.name);
  showText("name", name);
  if (name) document.title = `${name}: flame graph`;
  const command = recordingsOf(profile).map(({ recording }) => textOf(recording.command)).filter(Boolean).join("  →  ");
  Object.assign(byId("command", HTMLElement), { textContent: command, title: command, tabIndex: command ? 0 : -1 });
  const status = profile.head.status === "complete" ? "complete" : "damaged";
  Object.assign(byId("status", HTMLElement), { textContent: status, className: `badge ${status}`, hidden: false });
  byId("notices", HTMLElement).append(...noticesOf(profile));
}

/**
 * @param {Profile} profile
 * @param {number} shown
 */
function showOtherEvents(profile, shown) {
  document.getElementById("other-events")?.remove();
  const others = profile.sampledEvents.filter((event) => event !== shown).map((event) => profile.describeEvent(event));
  if (others.length === 0) return;
  const summary = `Not shown: ${others.length === 1 ? others[0] : counted(others.length, "other event")}`;
  byId("notices", HTMLElement).append(notice("other-events", "warning", summary, [...(others.length > 1 ? others : []), "The first menu chooses the event."]));
}
