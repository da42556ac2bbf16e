// The text of `perfdecode folded`, made from the flame graph's data so that it needs no upload.

/**
 * Like that command, it leaves out inlined functions, and has two weights a line for two recordings.
 * @param {ChosenStacks} chosen
 */
function foldedStacks({ profile, members, weights }) {
  const { start, frames, isBefore } = profile.stacks;
  const names = profile.routines.map(({ name }) => escaped(name).replaceAll(";", ":"));
  /** @type {Map<string, number[]>} */
  const lines = new Map();
  for (const stack of members) {
    const parts = [];
    for (let at = start[stack]; at < start[stack + 1]; at++) {
      const label = profile.labelOfFrame[frames[at]];
      if (!(label & INLINED)) parts.push(names[label >> MARK_BITS] + (label & GUESSED ? "_[g]" : ""));
    }
    // The ending makes the keys sort as the whole lines would.
    const key = `${parts.join(";")} 0`;
    const sums = lines.get(key) ?? [0, 0];
    sums[1 - isBefore[stack]] += weights[stack];
    lines.set(key, sums);
  }
  const sorted = [...lines].sort(([a], [b]) => (a < b ? -1 : 1));
  return new Blob(sorted.map(([key, sums]) => `${key.slice(0, -1)}${sums.slice(profile.compares ? 0 : 1).map(BigInt).join(" ")}\n`));
}
