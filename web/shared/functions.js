// Questions about functions: their own and total weights, their callers and callees, and their lines.

/** @typedef {{routine: number, self: Amount, total: Amount}} FunctionRow */

/**
 * @param {ChosenStacks} chosen
 * @returns {FunctionRow[]}
 */
function functionTotals(chosen) {
  const { routines, labelOfFrame, stacks: { start, frames } } = chosen.profile;
  const [self, total] = [new Tally(chosen, routines.length), new Tally(chosen, routines.length)];
  for (const stack of chosen.members) {
    const end = start[stack + 1];
    for (let at = start[stack] + 1; at < end; at++) total.add(labelOfFrame[frames[at]] >> MARK_BITS, stack);
    if (end > start[stack] + 1) self.add(labelOfFrame[frames[end - 1]] >> MARK_BITS, stack);
  }
  return total.keys().map((routine) => ({ routine, self: self.amountOf(routine), total: total.amountOf(routine) }));
}

/**
 * All waits end in the scheduler, so only their total weights tell functions apart.
 * @param {ChosenStacks} chosen
 */
function usualOrderOf({ profile, choice }) {
  return profile.events[choice.event]?.isWaiting ? "total" : "self";
}

// Sizes of changes are at most 1, so these keep the trends apart.
const TREND_RANKS = { grew: 4, shrank: 2, same: 0 };

// A caller grows by as much as the culprit below it. Counting a little of its earlier weight against it puts the culprit first.
const CALLER_HANDICAP = 1.05;

/**
 * What to sort by: the weight or, for two recordings, the order of `diff`.
 * @param {FunctionRow} row
 * @param {"self" | "total"} by
 * @param {ChosenStacks} chosen
 */
function rankOf(row, by, chosen) {
  const amount = row[by];
  if (!chosen.profile.compares) return amount.weight;
  const { trend, size, expected } = changeOf(amount, chosen);
  const part = by === "total" && trend === "grew" ? (amount.weight - CALLER_HANDICAP * expected) / (amount.weight - expected) : 1;
  return TREND_RANKS[trend] + size * part;
}

/**
 * Among rows of one rank: the larger total as in `report`, or the program's own code as in `diff`.
 * @param {FunctionRow} row
 * @param {ChosenStacks} chosen
 */
function tieRankOf({ routine, total }, { profile }) {
  return profile.compares ? Number(profile.routines[routine].kind !== "kernel") : total.weight;
}

/**
 * A comparison by self weight leaves out the mere callers, as `diff` does.
 * @param {FunctionRow[]} rows
 * @param {"self" | "total"} by
 * @param {ChosenStacks} chosen
 */
function sortedFunctions(rows, by, chosen) {
  const { routines, compares } = chosen.profile;
  return rows
    .filter((row) => !compares || row[by].samples + row[by].samplesBefore > 0)
    .map((row) => ({ row, rank: rankOf(row, by, chosen), tie: tieRankOf(row, chosen), name: routines[row.routine].name }))
    .sort((a, b) => b.rank - a.rank || b.tie - a.tie || (a.name < b.name ? -1 : Number(a.name > b.name)))
    .map(({ row }) => row);
}

/**
 * Numbers the distinct source lines of one function.
 * @param {Profile} profile
 * @param {number} routine
 */
function linesOf(profile, routine) {
  /** @type {{file: string, line: number}[]} */
  const lines = [];
  const numbers = new Map();
  const lineOfFrame = Int32Array.from(profile.frames, ({ label, file, line }) => {
    if (label >> MARK_BITS !== routine || !line) return -1;
    const key = `${line}:${file}`;
    if (!numbers.has(key)) numbers.set(key, lines.push({ file, line }) - 1);
    return numbers.get(key);
  });
  return { lines, lineOfFrame };
}

/**
 * Lines move between builds, so those of an earlier recording are left out.
 * @param {ChosenStacks} chosen
 * @param {number} routine
 */
function functionDetails(chosen, routine) {
  const { routines, labelOfFrame, stacks: { start, frames, isBefore } } = chosen.profile;
  const { lines, lineOfFrame } = linesOf(chosen.profile, routine);
  const [callers, callees] = [new Tally(chosen, routines.length), new Tally(chosen, routines.length)];
  const [lineSelf, lineTotal] = [new Tally(chosen, lines.length), new Tally(chosen, lines.length)];
  const [self, total] = [new Tally(chosen, 1), new Tally(chosen, 1)];
  for (const stack of chosen.members) {
    const first = start[stack] + 1;
    const last = start[stack + 1] - 1;
    for (let at = first; at <= last; at++) {
      if (labelOfFrame[frames[at]] >> MARK_BITS !== routine) continue;
      total.add(0, stack);
      if (at > first) callers.add(labelOfFrame[frames[at - 1]] >> MARK_BITS, stack);
      if (at < last) callees.add(labelOfFrame[frames[at + 1]] >> MARK_BITS, stack);
      else self.add(0, stack);
      const line = lineOfFrame[frames[at]];
      if (line < 0 || isBefore[stack]) continue;
      lineTotal.add(line, stack);
      if (at === last) lineSelf.add(line, stack);
    }
  }
  /** @param {Tally} tally */
  const neighbours = (tally) => {
    const rows = tally.keys().map((key) => ({ routine: key, self: tally.amountOf(key), total: tally.amountOf(key) }));
    return sortedFunctions(rows, "total", chosen);
  };
  return {
    self: self.amountOf(0),
    total: total.amountOf(0),
    callers: neighbours(callers),
    callees: neighbours(callees),
    lines: lineTotal
      .keys()
      .map((key) => ({ ...lines[key], self: lineSelf.amountOf(key).weight, total: lineTotal.amountOf(key).weight }))
      .sort((a, b) => b.self - a.self || b.total - a.total),
  };
}
