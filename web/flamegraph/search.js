// Finds functions by name, and the stacks that hold them. The names of threads never match.

/**
 * @typedef {object} Found
 * @property {Uint8Array} routines 1 for each that matches.
 * @property {Uint8Array} stacks 1 for each that holds one.
 */

/**
 * Null for a regular expression that is not valid.
 * @param {string} query
 * @returns {((name: string) => boolean) | null}
 */
function matcherFor(query) {
  const lowered = query.toLowerCase();
  if (!/^\/.+\/$/.test(query)) return (name) => name.toLowerCase().includes(lowered);
  try {
    const pattern = new RegExp(query.slice(1, -1));
    return (name) => pattern.test(name);
  } catch {
    return null;
  }
}

/**
 * Null if there is nothing valid to look for.
 * @param {Profile} profile
 * @param {string} query
 * @param {number | null} exactly A function to look for instead.
 * @returns {Found | null}
 */
function findFunctions(profile, query, exactly) {
  const matches = query === "" ? null : matcherFor(query);
  if (!matches && exactly === null) return null;
  const routines = Uint8Array.from(profile.routines, ({ name, kind }, index) =>
    Number(exactly === null ? kind !== "thread" && matches?.(escaped(name)) : index === exactly),
  );
  const isMatch = profile.labelOfFrame.map((label) => routines[label >> MARK_BITS]);
  const { count, start, frames } = profile.stacks;
  const stacks = new Uint8Array(count);
  for (let stack = 0; stack < count; stack++) {
    let at = start[stack];
    while (at < start[stack + 1] && !isMatch[frames[at]]) at++;
    stacks[stack] = Number(at < start[stack + 1]);
  }
  return { routines, stacks };
}
