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
    this.places = new Uint32Array(labels.length + 1); // for `split`, which leaves it zeroed
    let count = 0;
    for (let i = 0; i < stacks.count; i++) {
      if (stacks.event[i] === choice.event && choice.takesThread(stacks.thread[i])) this.order[count++] = i;
    }
    this.root = this.newNode(ROOT_LABEL, null, 0, count);
  }

  /**
   * @param {number} label
   * @param {TreeNode | null} parent
   * @param {number} from
   * @param {number} to
   * @returns {TreeNode}
   */
  newNode(label, parent, from, to) {
    const { order, weights, stacks } = this;
    let total = 0;
    let samples = 0;
    for (let i = from; i < to; i++) {
      total += weights[order[i]];
      samples += stacks.samples[order[i]];
    }
    return { label, parent, depth: parent ? parent.depth + 1 : 0, from, to, total, samples, children: null };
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
   * Sorts the node's stacks by the label that follows it, and makes a child of each run.
   * @param {TreeNode} node
   */
  split(node) {
    const { order, places, inverted } = this;
    const { start, labels } = this.stacks;
    const { from, to, depth } = node;
    const none = this.labels.length; // for the stacks that end here
    const members = order.slice(from, to);
    const next = new Uint32Array(members.length);
    const seen = [];
    for (let i = 0; i < members.length; i++) {
      const first = start[members[i]];
      const end = start[members[i] + 1];
      next[i] = depth < end - first ? labels[inverted ? end - 1 - depth : first + depth] : none;
      if (places[next[i]]++ === 0) seen.push(next[i]);
    }
    let at = from;
    for (const label of seen) {
      const count = places[label];
      places[label] = at;
      at += count;
    }
    for (let i = 0; i < members.length; i++) order[places[next[i]]++] = members[i];

    const children = [];
    at = from;
    for (const label of seen) {
      if (label !== none) children.push(this.newNode(label, node, at, places[label]));
      at = places[label];
      places[label] = 0;
    }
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
