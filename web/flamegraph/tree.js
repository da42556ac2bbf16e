// The call tree of the chosen stacks. A node is a range of stacks, and is split into children only
// when it is wide enough to be seen: the cost follows the picture, not the profile.

/**
 * @typedef {object} TreeNode
 * @property {number} label ROOT_LABEL, or one of the profile's.
 * @property {TreeNode | null} parent
 * @property {number} depth
 * @property {number} from Its stacks are `order[from]` up to `order[to]`.
 * @property {number} to
 * @property {Amount} amount
 * @property {number} size The weight that its width stands for.
 * @property {TreeNode[] | null} children Largest first; null until they are asked for.
 * @property {number} selfFrom Once it has children, the stacks from here on are those that end in it.
 */

const ROOT_LABEL = -1;

/** @type {Routine} */
const EVERYTHING = { name: "all", module: "", moduleName: "", kind: "thread" };

class Tree {
  /**
   * @param {ChosenStacks} chosen
   * @param {boolean} inverted
   * @param {"weight" | "weightBefore"} sizedBy
   */
  constructor(chosen, inverted, sizedBy) {
    this.chosen = chosen;
    this.profile = chosen.profile;
    this.inverted = inverted;
    this.sizedBy = sizedBy;
    this.order = chosen.members.slice();
    this.noLabel = this.profile.routines.length << MARK_BITS;
    this.places = new Uint32Array(this.noLabel + 1); // for `split`, which leaves it zeroed
    this.root = this.newNode(ROOT_LABEL, null, 0, this.order.length);
  }

  /**
   * @param {number} label
   * @param {TreeNode | null} parent
   * @param {number} from
   * @param {number} to
   * @returns {TreeNode}
   */
  newNode(label, parent, from, to) {
    const amount = this.chosen.sum(this.order, from, to);
    return { label, parent, depth: parent ? parent.depth + 1 : 0, from, to, amount, size: amount[this.sizedBy], children: null, selfFrom: to };
  }

  /** @param {TreeNode} node */
  routineOf(node) {
    return node.parent ? this.profile.routines[node.label >> MARK_BITS] : EVERYTHING;
  }

  /** @param {TreeNode} node */
  childrenOf(node) {
    return (node.children ??= this.split(node));
  }

  /**
   * The stacks that end in this node.
   * @param {TreeNode} node
   */
  selfOf(node) {
    this.childrenOf(node);
    return this.chosen.sum(this.order, node.selfFrom, node.to);
  }

  /**
   * The label that follows a node at `depth` in a stack.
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
   * Sorts the node's stacks by the label that follows it, and makes a child of each run.
   * @param {TreeNode} node
   */
  split(node) {
    const { order, places, noLabel } = this;
    const members = order.slice(node.from, node.to);
    const next = new Uint32Array(members.length);
    const seen = [];
    for (let i = 0; i < members.length; i++) {
      next[i] = this.labelAfter(members[i], node.depth);
      if (places[next[i]]++ === 0 && next[i] !== noLabel) seen.push(next[i]);
    }
    let at = node.from;
    for (const label of seen) {
      const count = places[label];
      places[label] = at;
      at += count;
    }
    node.selfFrom = places[noLabel] = at;
    for (let i = 0; i < members.length; i++) order[places[next[i]]++] = members[i];

    const children = [];
    at = node.from;
    for (const label of seen) {
      const child = this.newNode(label, node, at, places[label]);
      if (child.size > 0) children.push(child);
      at = places[label];
      places[label] = 0;
    }
    places[noLabel] = 0;
    return children.sort((a, b) => b.size - a.size || a.label - b.label);
  }

  /**
   * @param {TreeNode} node
   * @param {Uint8Array} hits 1 for each stack to count.
   */
  amountWith(node, hits) {
    const stacks = this.order.subarray(node.from, node.to).filter((stack) => hits[stack]);
    return this.chosen.sum(stacks, 0, stacks.length);
  }

  /**
   * A short name for a node at any depth: one of its stacks, and how far to follow that.
   * @param {TreeNode} node
   */
  addressOf(node) {
    if (!node.parent) return "";
    const stack = this.order.subarray(node.from, node.to).reduce((a, b) => Math.min(a, b));
    return `${stack}.${node.depth}`;
  }

  /**
   * The deepest node on the way to an address, which may be from a tree of other stacks.
   * @param {string} address
   */
  nodeAt(address) {
    const [stack, depth] = address.split(".").map(Number);
    let node = this.root;
    while (node.depth < depth) {
      const label = this.labelAfter(stack, node.depth);
      const child = this.childrenOf(node).find((candidate) => candidate.label === label);
      if (!child) break;
      node = child;
    }
    return node;
  }
}
