// The call tree of the chosen stacks. A node is a range of stacks, and is split into children only
// when it is wide enough to be seen: the cost follows the picture, not the profile.

/**
 * @typedef {object} Choice
 * @property {number} event
 * @property {(thread: number) => boolean} takesThread
 * @property {"samples" | "period"} weight
 * @property {boolean} inverted
 *
 * @typedef {object} TreeNode
 * @property {number} label An index into the profile's labels, or ROOT_LABEL.
 * @property {TreeNode | null} parent
 * @property {number} depth
 * @property {number} from Its stacks are `order[from]` up to `order[to]`.
 * @property {number} to
 * @property {number} total
 * @property {number} samples
 * @property {TreeNode[] | null} children Heaviest first; null until they are asked for.
 */

const ROOT_LABEL = -1;

/**
 * @param {number} label
 * @param {TreeNode | null} parent
 * @returns {TreeNode}
 */
function newNode(label, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return { label, parent, depth, from: 0, to: 0, total: 0, samples: 0, children: null };
}

class Tree {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor({ stacks, labels }, choice) {
    this.stacks = stacks;
    this.labels = labels;
    this.inverted = choice.inverted;
    this.weights = stacks[choice.weight];
    this.order = new Uint32Array(stacks.count);
    this.root = newNode(ROOT_LABEL, null);
    for (let i = 0; i < stacks.count; i++) {
      if (stacks.event[i] !== choice.event || !choice.takesThread(stacks.thread[i])) continue;
      this.order[this.root.to++] = i;
      this.root.total += this.weights[i];
      this.root.samples += stacks.samples[i];
    }
    // Scratch space for `split`. A label's slot is 1 + its child's index, or 0.
    this.slots = new Uint32Array(labels.length);
    this.slotOfStack = new Uint32Array(this.root.to);
  }

  /**
   * @param {TreeNode} node
   * @returns {Label}
   */
  labelOf(node) {
    return this.labels[node.label] ?? { name: "all", module: "", kind: "thread" };
  }

  /** @param {TreeNode} node */
  childrenOf(node) {
    return (node.children ??= this.split(node));
  }

  /**
   * The weight of the stacks that end in this node.
   * @param {TreeNode} node
   */
  selfOf(node) {
    return this.childrenOf(node).reduce((rest, child) => rest - child.total, node.total);
  }

  /**
   * Makes a child for each label that follows the node, and sorts its stacks by child.
   * @param {TreeNode} node
   */
  split(node) {
    const { order, slots, slotOfStack, weights, inverted } = this;
    const { start, labels, samples } = this.stacks;
    const members = order.slice(node.from, node.to);
    const groups = [newNode(ROOT_LABEL, node)]; // slot 0 takes the stacks that end here
    for (let i = 0; i < members.length; i++) {
      const stack = members[i];
      let slot = 0;
      if (node.depth < start[stack + 1] - start[stack]) {
        const label = labels[inverted ? start[stack + 1] - 1 - node.depth : start[stack] + node.depth];
        slot = slots[label] ||= groups.push(newNode(label, node)) - 1;
      }
      slotOfStack[i] = slot;
      groups[slot].to++;
      groups[slot].total += weights[stack];
      groups[slot].samples += samples[stack];
    }
    let at = node.from;
    for (const group of groups) {
      const count = group.to;
      group.from = group.to = at;
      at += count;
    }
    for (let i = 0; i < members.length; i++) order[groups[slotOfStack[i]].to++] = members[i];

    const children = groups.slice(1);
    for (const child of children) slots[child.label] = 0;
    return children.sort((a, b) => b.total - a.total || a.label - b.label);
  }

  /**
   * The weight of the node's stacks that hold a marked label. Each counts once.
   * @param {TreeNode} node
   * @param {Uint8Array} marks
   */
  weightWith(node, marks) {
    const { start, labels } = this.stacks;
    let weight = 0;
    for (let i = node.from; i < node.to; i++) {
      const stack = this.order[i];
      let at = start[stack];
      while (at < start[stack + 1] && !marks[labels[at]]) at++;
      if (at < start[stack + 1]) weight += this.weights[stack];
    }
    return weight;
  }

  /**
   * The deepest node of this tree on the path that leads to a node of another.
   * @param {TreeNode} other
   */
  follow(other) {
    const path = [];
    for (let at = other; at.parent; at = at.parent) path.push(at.label);
    let node = this.root;
    for (const label of path.reverse()) {
      const child = this.childrenOf(node).find((candidate) => candidate.label === label);
      if (!child?.total) break;
      node = child;
    }
    return node;
  }
}
