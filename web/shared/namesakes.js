// Tells apart functions that would look alike in a table: static ones, overloads, and those whose names differ only where they are shortened.

const MAX_TELLING_PART = 40;

/**
 * Of each name, the part from the word in which the names first differ.
 * @param {string[]} names
 */
function differingParts(names) {
  let shared = 0;
  while (shared < names[0].length && names.every((name) => name[shared] === names[0][shared])) shared++;
  while (shared > 0 && /\w/.test(names[0][shared - 1])) shared--;
  return names.map((name) => `…${textOf(name.slice(shared), MAX_TELLING_PART)}`);
}

/**
 * The most readable kind of fact in which all of the functions differ. If there is none, they are numbered.
 * @param {Routine[]} alike
 */
function tellingFacts(alike) {
  const kinds = [
    differingParts(alike.map(({ name }) => name)),
    alike.map(({ definition }) => textOf(baseName(definition))),
    alike.map(({ definition }) => textOf(definition)),
    alike.map(({ module }) => textOf(module)),
    alike.map(({ address }) => (address ? `at ${textOf(address)}` : "")),
  ];
  return kinds.find((facts) => facts.every(Boolean) && new Set(facts).size === alike.length) ?? alike.map((_, index) => `#${index + 1}`);
}

/**
 * What to add to each function that shares its module's name and its own, once that is shortened to `room`.
 * @param {Profile} profile
 * @param {number} room
 */
function namesakesOf({ routines }, room) {
  /** @type {Map<string, Routine[]>} */
  const groups = new Map();
  for (const routine of routines.filter(({ kind }) => kind !== "thread")) {
    const key = `${shortName(routine.name, room)}\n${routine.moduleName}`;
    if (!groups.get(key)?.push(routine)) groups.set(key, [routine]);
  }
  /** @type {Map<Routine, string>} */
  const facts = new Map();
  for (const alike of groups.values()) {
    if (alike.length > 1) tellingFacts(alike).forEach((fact, index) => facts.set(alike[index], fact));
  }
  return facts;
}

/**
 * A line to go under a function's name, if it needs one.
 * @param {string | undefined} fact
 */
function namesakeLine(fact) {
  return fact ? [element("span", "quiet second-line", ` ${fact}`)] : [];
}
