// The shape of an event's call tree, with no weights. A branch is a range of stacks, and is split only
// when it is wide enough to be seen: the cost follows the picture, not the profile. Splitting is the slow
// part, so it is kept while the time range or the threads change.

/**
 * @typedef {object} Branch
 * @property {number} label ROOT_LABEL, or one of the profile's.
 * @property {number} depth
 * @property {number} from Its stacks are `order[from]` up to `order[to]`.
 * @property {number} to
 * @property {Branch[] | null} children Null until they are asked for. The stacks that end here follow the last.
 */

const ROOT_LABEL = -1;

class Branches {
  /**
   * @param {Profile} profile
   * @param {number} event
   * @param {boolean} inverted
   */
  constructor(profile, event, inverted) {
    const { stacks } = profile;
    this.profile = profile;
    this.inverted = inverted;
    this.order = new Uint32Array(stacks.count);
    let count = 0;
    for (let i = 0; i < stacks.count; i++) {
      if (stacks.event[i] === event) this.order[count++] = i;
    }
    this.noLabel = profile.routines.length << MARK_BITS;
    this.places = new Uint32Array(this.noLabel + 1); // for `split`, which leaves it zeroed
    /** @type {Branch} */
    this.root = { label: ROOT_LABEL, depth: 0, from: 0, to: count, children: null };
  }

  /** @param {Branch} branch */
  childrenOf(branch) {
    return (branch.children ??= this.split(branch));
  }

  /**
   * The label that follows a branch at `depth` in a stack.
   * @param {number} stack
   * @param {number} depth
   */
  labelAfter(stack, depth) {
    const { start, frames } = this.profile.stacks;
    const first = start[stack];
    const end = start[stack + 1];
    return depth < end - first ? this.profile.labelOfFrame[frames[this.inverted ? end - 1 - depth : first + depth]] : this.noLabel;
  }

  /**
   * Sorts the branch's stacks by the label that follows it, and makes a child of each run.
   * @param {Branch} branch
   * @returns {Branch[]}
   */
  split({ from, to, depth }) {
    const { order, places, noLabel } = this;
    const members = order.slice(from, to);
    const next = new Uint32Array(members.length);
    const seen = [];
    for (let i = 0; i < members.length; i++) {
      next[i] = this.labelAfter(members[i], depth);
      if (places[next[i]]++ === 0 && next[i] !== noLabel) seen.push(next[i]);
    }
    const children = [];
    let at = from;
    for (const label of seen) {
      const count = places[label];
      children.push({ label, depth: depth + 1, from: at, to: at + count, children: null });
      places[label] = at;
      at += count;
    }
    places[noLabel] = at;
    for (let i = 0; i < members.length; i++) order[places[next[i]]++] = members[i];
    for (const label of seen) places[label] = 0;
    places[noLabel] = 0;
    return children;
  }
}
