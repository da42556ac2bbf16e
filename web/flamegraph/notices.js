// The top of the page: what was recorded, and what is damaged or missing.

const MAX_NOTICE_LINES = 100;

/**
 * @param {string} tone
 * @param {string} summary
 * @param {any[]} items
 * @param {(item: any) => string} describe
 */
function addNotice(tone, summary, items, describe) {
  const lines = items.slice(0, MAX_NOTICE_LINES).map(describe);
  if (items.length > lines.length) lines.push(`and ${grouped(items.length - lines.length)} more`);
  const list = element("ul", "", ...lines.map((line) => element("li", "", line)));
  byId("notices", HTMLElement).append(element("details", tone, element("summary", "", summary), list));
}

/** @param {any} problem */
function describeProblem(problem) {
  const count = numberOf(problem?.count);
  return `${textOf(problem?.message)} (${textOf(problem?.code)}${count > 1 ? `, ${grouped(count)} times` : ""})`;
}

/** @param {any} missing */
function describeMissing(missing) {
  const buildId = textOf(missing?.build_id);
  const samples = numberOf(missing?.samples);
  const advice = textOf(missing?.ask_for);
  return [textOf(missing?.module), buildId && `build id ${buildId}`, samples && counted(samples, "sample"), advice && `ask for ${advice}`]
    .filter(Boolean)
    .join(", ");
}

/** @param {Profile["head"]} head */
function showNotices(head) {
  const command = textOf(head.command);
  Object.assign(byId("command", HTMLElement), { textContent: command, title: command });
  const status = head.status === "complete" ? "complete" : "damaged";
  Object.assign(byId("status", HTMLElement), { textContent: status, className: `badge ${status}`, hidden: false });

  const problems = listOf(head.problems);
  if (status === "damaged") {
    addNotice("damaged", "The recording is damaged. This graph shows all that could be saved.", problems, describeProblem);
  } else if (problems.length > 0) {
    addNotice("warning", `${counted(problems.length, "note")} on this recording`, problems, describeProblem);
  }
  const missing = listOf(head.missing_symbols);
  if (missing.length > 0) {
    const summary = `Symbols are missing for ${counted(missing.length, "module")}. Their frames are named by module.`;
    addNotice("warning", summary, missing, describeMissing);
  }
}
