// Lays a tree out in rows of boxes, and paints the rows that are in view.

/**
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {number} x
 * @property {number} width
 * @property {number} crowd When not 0, the box stands for this many children of `node`: its smallest.
 */

const ROW_HEIGHT = 20;
const MIN_BOX_WIDTH = 1.5;
const MIN_OPENED_WIDTH = 60;
const CORNER = 5;
const CALLERS_IN_VIEW = 2;
const MAX_BOXES = 200000;
const MAX_ROWS = 10000;

/** @param {Box} box */
function rowOf({ node, crowd }) {
  return node.depth + (crowd ? 1 : 0);
}

/**
 * Such as " [inlined]".
 * @param {TreeNode} node
 */
function marksText({ label, parent }) {
  return parent ? (label & INLINED ? " [inlined]" : "") + (label & GUESSED ? " [guessed]" : "") : "";
}

class Graph {
  /** @type {Box[][]} */
  rows = [];
  /** @type {Uint8Array | null} The routines that the search matched. */
  matches = null;
  /** When not 0, the zoom is on this many of the node's smallest children. */
  opened = 0;
  dark = false;
  scroller = byId("graph", HTMLElement);
  canvas = byId("canvas", HTMLCanvasElement);

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
    this.zoomed = tree.root;
    /** @type {Box} */
    this.selected = { node: tree.root, x: 0, width: 0, crowd: 0 };
  }

  layOut() {
    const { zoomed, selected } = this;
    const width = this.scroller.clientWidth;
    this.rows = [];
    /** @type {TreeNode | null} */
    let node = zoomed.size > 0 ? zoomed : null;
    for (; node; node = node.parent) this.rows.push([{ node, x: 0, width, crowd: 0 }]);
    this.rows.reverse();

    let row = zoomed.size > 0 ? this.rowUnderZoom(width) : [];
    for (let boxes = 0; row.length > 0 && boxes < MAX_BOXES && this.rows.length < zoomed.depth + MAX_ROWS; boxes += row.length) {
      this.rows.push(row);
      row = row.flatMap((box) => (box.crowd ? [] : this.boxesUnder(box)));
    }
    this.selected =
      this.rows[rowOf(selected)]?.find((box) => box.node === selected.node && box.crowd === selected.crowd) ??
      { node: zoomed, x: 0, width, crowd: 0 };
    byId("extent", HTMLElement).style.height = `${this.rows.length * ROW_HEIGHT}px`;
  }

  /**
   * Every child of the zoomed node can be reached, so here a crowd is drawn however small it is.
   * An opened one starts with a box of some width, even if that leaves too little for the rest.
   * @param {number} width
   */
  rowUnderZoom(width) {
    const { zoomed, opened } = this;
    const children = this.tree.childrenOf(zoomed).slice(-opened);
    const size = children.reduce((sum, child) => sum + child.size, 0);
    const scale = opened ? Math.max(width / size, MIN_OPENED_WIDTH / children[0].size) : width / zoomed.size;
    const end = Math.min(width, size * scale);
    const limit = size * scale > width + 1 ? Math.max(width - 1.5 * MIN_OPENED_WIDTH, MIN_OPENED_WIDTH + 1) : Infinity;
    const { boxes, x } = this.place(children, 0, scale, limit);
    const rest = Math.max(end - x, 2 * MIN_BOX_WIDTH);
    if (boxes.length < children.length) boxes.push({ node: zoomed, x: Math.min(x, width - rest), width: rest, crowd: children.length - boxes.length });
    return boxes;
  }

  /** @param {Box} parent */
  boxesUnder({ node, x: start, width }) {
    const children = this.tree.childrenOf(node);
    const scale = width / node.size;
    const { boxes, x } = this.place(children, start, scale, Infinity);
    let rest = 0;
    for (let i = boxes.length; i < children.length; i++) rest += children[i].size * scale;
    if (rest >= MIN_BOX_WIDTH) boxes.push({ node, x, width: rest, crowd: children.length - boxes.length });
    return boxes;
  }

  /**
   * Boxes for the first nodes, as long as they are wide enough and end before `limit`.
   * @param {TreeNode[]} nodes
   * @param {number} x
   * @param {number} scale
   * @param {number} limit
   */
  place(nodes, x, scale, limit) {
    /** @type {Box[]} */
    const boxes = [];
    for (const node of nodes) {
      const width = node.size * scale;
      if (width < MIN_BOX_WIDTH || x + width > limit) break;
      boxes.push({ node, x, width, crowd: 0 });
      x += width;
    }
    return { boxes, x };
  }

  /** @param {Box} box */
  nodesIn({ node, crowd }) {
    return crowd ? this.tree.childrenOf(node).slice(-crowd) : [node];
  }

  /** @param {Box} box */
  amountOf(box) {
    const { chosen, branches } = this.tree;
    return box.crowd ? chosen.sum(branches.order, this.nodesIn(box).map(({ branch }) => branch)) : box.node.amount;
  }

  /**
   * @param {Box} box
   * @param {number} [limit] For the name alone.
   */
  titleOf({ node, crowd }, limit) {
    return crowd ? `${grouped(crowd)} more` : textOf(this.tree.routineOf(node).name, limit) + marksText(node);
  }

  paint() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.scroller;
    const pen = penFor(this.canvas, width, height);
    if (!pen) return;
    pen.font = `12px ${getComputedStyle(this.canvas).getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";
    const letterWidth = pen.measureText("m").width;
    const end = Math.min(this.rows.length, (scrollTop + height) / ROW_HEIGHT);
    for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < end; depth++) {
      const y = Math.round(depth * ROW_HEIGHT - scrollTop);
      for (const box of this.rows[depth]) this.paintBox(pen, box, y, letterWidth);
    }
  }

  /** @param {Box} box */
  colourOfBox(box) {
    const { tree, dark } = this;
    if (tree.profile.compares) return colourOfChange(changeOf(this.amountOf(box), tree.chosen), dark);
    const { name, kind } = box.crowd ? EVERYTHING : tree.routineOf(box.node);
    return colourOf(kind === "user" && box.node.label & INLINED ? "inlined" : kind, name, dark);
  }

  /**
   * @param {Box} box
   * @param {number} room In letters.
   */
  captionOf(box, room) {
    const { profile, root, chosen } = this.tree;
    let note = "";
    if (profile.compares) {
      const amount = this.amountOf(box);
      if (changeOf(amount, chosen).trend !== "same") note = ` ${changeText(amount, chosen)}`;
    } else if (box.crowd) note = `, ${percent(this.amountOf(box).weight, root.size)}`;
    const title = this.titleOf(box, room);
    if (title.length + note.length <= room) return title + note;
    const name = shortName(box.crowd ? this.titleOf(box) : this.tree.routineOf(box.node).name, room);
    return name.length + note.length <= room ? name + note : name;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {number} y
   * @param {number} letterWidth
   */
  paintBox(pen, box, y, letterWidth) {
    const { matches, dark } = this;
    const matched = matches && this.nodesIn(box).some(({ label }) => matches[label >> MARK_BITS]);
    const isAboveZoom = rowOf(box) < this.zoomed.depth + (this.opened ? 1 : 0);
    const faded = !matched && (box.crowd > 0 || matches !== null || isAboveZoom);
    const left = Math.round(box.x);
    const inner = Math.max(1, Math.round(box.x + box.width) - left - 1);

    // Faded warm colours turn to mud on a dark page, so there they turn grey.
    pen.globalAlpha = faded ? (dark ? 0.25 : 0.42) : 1;
    pen.fillStyle = matched ? colourOf("match", "", dark) : faded && dark ? colourOf("thread", "", dark) : this.colourOfBox(box);
    pen.fillRect(left, y, inner, ROW_HEIGHT - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = faded ? (dark ? "#d4d8df" : "#4a505c") : "#14161a";
    // A search or a comparison takes over the colours, so an inlined function also has a corner.
    if (!box.crowd && box.node.parent && box.node.label & INLINED && inner > 2 * CORNER) pen.fill(new Path2D(`M${left} ${y}h${CORNER}l-${CORNER} ${CORNER}z`));

    const room = Math.floor((inner - 8) / letterWidth);
    if (room >= 3) pen.fillText(this.captionOf(box, room), left + 4, y + ROW_HEIGHT / 2, inner - 6);
    if (box === this.selected) {
      pen.strokeStyle = dark ? "#fff" : "#14161a";
      pen.lineWidth = 2;
      pen.strokeRect(left + 1, y + 1, Math.max(0, inner - 2), ROW_HEIGHT - 3);
    }
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.findLast((box) => offsetX >= box.x && offsetX < box.x + box.width);
  }

  /**
   * The middle of the box's left edge, in the window.
   * @param {Box} box
   */
  pointOf(box) {
    const { left, top } = this.scroller.getBoundingClientRect();
    return { clientX: left + box.x, clientY: top + (rowOf(box) + 0.5) * ROW_HEIGHT - this.scroller.scrollTop };
  }

  /**
   * The box next to the selected one, or that one itself at an edge.
   * @param {string} arrow The name of an arrow key.
   */
  neighbour(arrow) {
    const { selected } = this;
    /** @param {Box} box */
    const parentOf = ({ node, crowd }) => (crowd ? node : node.parent);
    const [above, row, below] = [-1, 0, 1].map((step) => this.rows[rowOf(selected) + step] ?? []);
    if (arrow === "ArrowUp") return above.find((box) => !box.crowd && box.node === parentOf(selected)) ?? selected;
    if (arrow === "ArrowDown") return below.find((box) => parentOf(box) === selected.node) ?? selected;
    return row[row.indexOf(selected) + (arrow === "ArrowLeft" ? -1 : 1)] ?? selected;
  }

  /** @param {Box} box */
  scrollTo(box) {
    const top = rowOf(box) * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(top, Math.max(least, this.scroller.scrollTop));
  }

  /** One zooms to see the callees, so they get the room. */
  scrollToZoom() {
    this.scroller.scrollTop = (this.zoomed.depth - CALLERS_IN_VIEW) * ROW_HEIGHT;
  }
}
