// The call tree of the chosen stacks: those of an event's branches that weigh anything, largest first.

/**
 * @typedef {object} TreeNode
 * @property {Branch} branch
 * @property {number} label
 * @property {number} depth
 * @property {TreeNode | null} parent
 * @property {Amount} amount
 * @property {number} size The weight that its width stands for.
 * @property {TreeNode[] | null} children Null until they are asked for.
 */

/** @type {Routine} */
const EVERYTHING = { name: "all", module: "", moduleName: "", kind: "thread" };

class Tree {
  /**
   * @param {Branches} branches
   * @param {ChosenStacks} chosen
   * @param {"weight" | "weightBefore"} sizedBy
   */
  constructor(branches, chosen, sizedBy) {
    this.branches = branches;
    this.chosen = chosen;
    this.profile = chosen.profile;
    this.sizedBy = sizedBy;
    this.root = this.newNode(branches.root, null);
  }

  /**
   * @param {Branch} branch
   * @param {TreeNode | null} parent
   * @returns {TreeNode}
   */
  newNode(branch, parent) {
    const amount = this.chosen.sum(this.branches.order, [branch]);
    return { branch, label: branch.label, depth: branch.depth, parent, amount, size: amount[this.sizedBy], children: null };
  }

  /** @param {TreeNode} node */
  routineOf(node) {
    return node.parent ? this.profile.routines[node.label >> MARK_BITS] : EVERYTHING;
  }

  /** @param {TreeNode} node */
  childrenOf(node) {
    return (node.children ??= this.branches
      .childrenOf(node.branch)
      .map((branch) => this.newNode(branch, node))
      .filter((child) => child.size > 0)
      .sort((a, b) => b.size - a.size || a.label - b.label));
  }

  /**
   * The stacks that end in this node.
   * @param {TreeNode} node
   */
  selfOf({ branch }) {
    return this.chosen.sum(this.branches.order, [{ from: this.branches.childrenOf(branch).at(-1)?.to ?? branch.from, to: branch.to }]);
  }

  /**
   * The node's stacks that have a number other than 0 in `flags`.
   * @param {TreeNode} node
   * @param {Uint8Array | Float64Array} flags
   */
  stacksOf({ branch: { from, to } }, flags = this.chosen.samples) {
    const { order } = this.branches;
    const stacks = new Uint32Array(to - from);
    let count = 0;
    for (let i = from; i < to; i++) {
      if (flags[order[i]]) stacks[count++] = order[i];
    }
    return stacks.subarray(0, count);
  }

  /**
   * @param {TreeNode} node
   * @param {Uint8Array} hits 1 for each stack to count.
   */
  amountWith(node, hits) {
    return this.chosen.sum(this.stacksOf(node, hits));
  }

  /**
   * A short name for a node at any depth: one of its stacks, and how far to follow that.
   * @param {TreeNode} node
   */
  addressOf({ branch, parent }) {
    return parent ? `${this.branches.order[branch.from]}.${branch.depth}` : "";
  }

  /**
   * The deepest node on the way to an address, which may be from a tree of other stacks.
   * @param {string} address
   */
  nodeAt(address) {
    const [stack, depth] = address.split(".").map(Number);
    let node = this.root;
    while (node.depth < depth) {
      const label = this.branches.labelAfter(stack, node.depth);
      const child = this.childrenOf(node).find((candidate) => candidate.label === label);
      if (!child) break;
      node = child;
    }
    return node;
  }
}
