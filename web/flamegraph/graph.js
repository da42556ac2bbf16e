// Lays a tree out in rows of boxes, and paints the rows that are in view.

/**
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {number} x
 * @property {number} width
 * @property {number} crowd When not 0, the box stands for this many children of `node`, all too narrow to draw.
 */

const ROW_HEIGHT = 20;
const MIN_BOX_WIDTH = 1.5;
const MAX_BOXES = 200000;
const MAX_ROWS = 10000;

// Hue, its spread among names, saturation, and lightness on a light and on a dark page.
const PALETTE = {
  user: [14, 32, 92, 72, 62],
  kernel: [192, 26, 66, 74, 62],
  unnamed: [10, 90, 26, 76, 60],
  thread: [225, 0, 14, 84, 68],
  match: [292, 0, 82, 76, 72],
};

/**
 * A name keeps its shade wherever it appears.
 * @param {keyof typeof PALETTE} kind
 * @param {string} name
 * @param {boolean} dark
 */
function colourOf(kind, name, dark) {
  let hash = 7;
  for (let i = 0; i < name.length && i < 64; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  const [hue, spread, saturation, onLight, onDark] = PALETTE[kind];
  const shade = hue + (spread * (hash >>> 24)) / 255;
  return `hsl(${shade} ${dark ? saturation * 0.8 : saturation}% ${dark ? onDark : onLight}%)`;
}

class Graph {
  /** @type {Box[][]} */
  rows = [];
  /** @type {Uint8Array | null} The labels that the search matched. */
  marks = null;
  /** @type {TreeNode | null} */
  selected = null;
  dark = false;
  scroller = byId("graph", HTMLElement);
  canvas = byId("canvas", HTMLCanvasElement);

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
    this.zoomed = tree.root;
  }

  layOut() {
    const width = this.scroller.clientWidth;
    const scale = width / this.zoomed.total;
    this.rows = [];
    /** @type {TreeNode | null} */
    let node = this.zoomed.total > 0 ? this.zoomed : null;
    for (; node; node = node.parent) this.rows.push([{ node, x: 0, width, crowd: 0 }]);
    this.rows.reverse();

    let row = this.rows.at(-1) ?? [];
    for (let boxes = 0; boxes < MAX_BOXES && this.rows.length < this.zoomed.depth + MAX_ROWS; boxes += row.length) {
      row = row.flatMap((box) => (box.crowd ? [] : this.boxesUnder(box, scale)));
      if (row.length === 0) break;
      this.rows.push(row);
    }
    byId("extent", HTMLElement).style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.paint();
  }

  /**
   * @param {Box} parent
   * @param {number} scale
   */
  boxesUnder(parent, scale) {
    const children = this.tree.childrenOf(parent.node);
    /** @type {Box[]} */
    const boxes = [];
    let x = parent.x;
    for (const node of children) {
      const width = node.total * scale;
      if (width < MIN_BOX_WIDTH) break;
      boxes.push({ node, x, width, crowd: 0 });
      x += width;
    }
    const rest = parent.x + (parent.node.total - this.tree.selfOf(parent.node)) * scale - x;
    if (rest >= MIN_BOX_WIDTH) boxes.push({ node: parent.node, x, width: rest, crowd: children.length - boxes.length });
    return boxes;
  }

  paint() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.scroller;
    const pen = this.canvas.getContext("2d");
    if (!pen) return;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(this.canvas).getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";
    const letterWidth = pen.measureText("m").width;
    const end = Math.min(this.rows.length, (scrollTop + height) / ROW_HEIGHT);
    for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < end; depth++) {
      const y = Math.round(depth * ROW_HEIGHT - scrollTop);
      for (const box of this.rows[depth]) this.paintBox(pen, box, y, letterWidth);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {number} y
   * @param {number} letterWidth
   */
  paintBox(pen, { node, x, width, crowd }, y, letterWidth) {
    const { name, kind } = crowd ? { name: `${grouped(crowd)} more`, kind: null } : this.tree.labelOf(node);
    const { marks } = this;
    const matched = marks && (crowd ? this.tree.childrenOf(node).slice(-crowd) : [node]).some(({ label }) => marks[label]);
    const faded = !matched && (crowd > 0 || marks !== null || node.depth < this.zoomed.depth);
    const left = Math.round(x);
    const inner = Math.max(1, Math.round(x + width) - left - 1);

    // Faded warm colours turn to mud on a dark page, so there they turn grey.
    pen.globalAlpha = faded ? (this.dark ? 0.25 : 0.42) : 1;
    pen.fillStyle = colourOf(matched ? "match" : !kind || (faded && this.dark) ? "thread" : kind, name, this.dark);
    pen.fillRect(left, y, inner, ROW_HEIGHT - 1);
    pen.globalAlpha = 1;

    const room = Math.floor((inner - 8) / letterWidth);
    if (room >= 3) {
      pen.fillStyle = faded ? (this.dark ? "#d4d8df" : "#4a505c") : "#14161a";
      pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 4, y + ROW_HEIGHT / 2, inner - 6);
    }
    if (!crowd && node === this.selected) {
      pen.strokeStyle = this.dark ? "#fff" : "#14161a";
      pen.lineWidth = 1.5;
      pen.strokeRect(left + 0.75, y + 0.75, Math.max(0, inner - 1.5), ROW_HEIGHT - 2.5);
    }
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find((box) => offsetX >= box.x && offsetX < box.x + box.width);
  }

  /**
   * The node of the box next to this one, or the node itself at an edge.
   * @param {TreeNode} node
   * @param {string} arrow The name of an arrow key.
   */
  neighbour(node, arrow) {
    /** @param {number} depth */
    const nodesAt = (depth) => (this.rows[depth] ?? []).filter((box) => !box.crowd).map((box) => box.node);
    if (arrow === "ArrowUp") return node.parent ?? node;
    if (arrow === "ArrowDown") return nodesAt(node.depth + 1).find((other) => other.parent === node) ?? node;
    const row = nodesAt(node.depth);
    return row[row.indexOf(node) + (arrow === "ArrowLeft" ? -1 : 1)] ?? node;
  }

  /** @param {TreeNode} node */
  scrollTo(node) {
    const top = node.depth * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(top, Math.max(least, this.scroller.scrollTop));
  }
}
