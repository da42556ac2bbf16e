// Reasons why the profile of a well-formed recording may mislead.

const DOUBT_CODES = ["broken-stacks", "stack-depth-limit", "throttled", "outlying-period", "unfinished-waits", "earlier-waits", "no-stacks"];

/**
 * A recording without stacks has a note in place of a problem. This gives it the form of one.
 * @param {Profile} profile
 */
function stackNotesOf(profile) {
  return recordingsOf(profile)
    .filter(({ recording }) => stringOf(recording.no_stacks))
    .map(({ prefix, recording }) => ({ severity: "warning", code: "no-stacks", message: `${prefix}the samples have no stacks; ${recording.no_stacks}` }));
}

/** @param {any} problem */
function isDoubt(problem) {
  return DOUBT_CODES.includes(problem?.code);
}

/**
 * A doubt's message says what is wrong and, after its last semicolon, what to do. That of unfinished waits ends in a list of them.
 * @param {any} problem
 */
function faultAndAdviceOf(problem) {
  const waits = problem.code === "unfinished-waits" && /^(.*? wait.*?): (.*)$/.exec(textOf(problem.message));
  if (waits) return [`${waits[1]}.`, ...waits[2].split("; ")];
  return textOf(problem.message).split(/; (?!.*; )/).map((part) => `${part.charAt(0).toUpperCase()}${part.slice(1)}.`);
}
