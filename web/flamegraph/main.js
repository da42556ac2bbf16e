// Connects the controls, the mouse and the keyboard to the graph.

const MAX_OPTIONS = 1000;

/**
 * Adds options, busiest first, to a menu.
 * @param {HTMLElement} menu
 * @param {{text: string, value: string, samples: number}[]} options
 */
function addOptions(menu, options) {
  const busiest = options.sort((a, b) => b.samples - a.samples).slice(0, MAX_OPTIONS);
  for (const { text, value, samples } of busiest) {
    menu.append(new Option(`${text.slice(0, 80)} (${counted(samples, "sample")})`, value));
  }
}

/**
 * Null for a regular expression that is not valid.
 * @param {string} query
 * @returns {((name: string) => boolean) | null}
 */
function matcherFor(query) {
  if (!/^\/.+\/$/.test(query)) return (name) => name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = new RegExp(query.slice(1, -1));
    return (name) => pattern.test(name);
  } catch {
    return null;
  }
}

/** @param {string} text */
function showMessage(text) {
  Object.assign(byId("message", HTMLElement), { textContent: text, hidden: text === "" });
}

class Page {
  eventMenu = byId("event", HTMLSelectElement);
  threadMenu = byId("thread", HTMLSelectElement);
  weightMenu = byId("weight", HTMLSelectElement);
  searchField = byId("search", HTMLInputElement);
  tooltip = byId("tooltip", HTMLElement);
  keys = byId("keys", HTMLDialogElement);
  inverted = false;

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.weightMenu.value = profile.head.weight === "samples" ? "samples" : "period";
    this.listEvents();
    this.listThreads();
    this.graph = new Graph(this.chosenTree());
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.onchange = () => this.setDark(system.matches);
    this.setDark(system.matches);
    this.listen();
    this.zoomTo(this.graph.tree.root);
  }

  listEvents() {
    const { events, stacks, head } = this.profile;
    const options = events.map((text, index) => ({ text, value: `${index}`, samples: 0 }));
    for (let i = 0; i < stacks.count; i++) options[stacks.event[i]].samples += stacks.samples[i];
    addOptions(this.eventMenu, options);
    this.eventMenu.value = `${numberOf(head.event)}`;
    if (this.eventMenu.selectedIndex < 0) this.eventMenu.selectedIndex = 0;
  }

  /** Offers the threads that have samples of the chosen event: by name, and one by one. */
  listThreads() {
    const { threads, stacks } = this.profile;
    const event = Number(this.eventMenu.value);
    const single = threads.map(({ name, tid }, index) => ({
      text: typeof tid === "number" ? `${name} ${tid}` : name,
      value: `thread ${index}`,
      samples: 0,
    }));
    for (let i = 0; i < stacks.count; i++) {
      if (stacks.event[i] === event) single[stacks.thread[i]].samples += stacks.samples[i];
    }
    const named = new Map();
    threads.forEach(({ name, label }, index) => {
      if (!named.has(label)) named.set(label, { text: name, value: `name ${label}`, samples: 0 });
      named.get(label).samples += single[index].samples;
    });

    const before = this.threadMenu.value;
    this.threadMenu.replaceChildren(new Option("All threads", ""));
    for (const [label, options] of Object.entries({ "By name": [...named.values()], "By id": single })) {
      const group = Object.assign(document.createElement("optgroup"), { label });
      addOptions(group, options.filter((option) => option.samples > 0));
      this.threadMenu.append(group);
    }
    this.threadMenu.value = before;
    if (this.threadMenu.selectedIndex < 0) this.threadMenu.selectedIndex = 0;
  }

  chosenTree() {
    const [by, number] = this.threadMenu.value.split(" ");
    const wanted = Number(number);
    const { threads } = this.profile;
    return new Tree(this.profile, {
      event: Number(this.eventMenu.value),
      takesThread: (thread) => by === "" || wanted === (by === "name" ? threads[thread].label : thread),
      weight: this.weightMenu.value === "samples" ? "samples" : "period",
      inverted: this.inverted,
    });
  }

  /** Shows what the controls now choose, and keeps the zoom where its path still exists. */
  rebuild() {
    const tree = this.chosenTree();
    const zoomed = tree.inverted === this.graph.tree.inverted ? tree.follow(this.graph.zoomed) : tree.root;
    this.graph.tree = tree;
    this.zoomTo(zoomed);
  }

  invert() {
    this.inverted = !this.inverted;
    byId("invert", HTMLElement).ariaPressed = `${this.inverted}`;
    this.rebuild();
  }

  /** @param {boolean} dark */
  setDark(dark) {
    this.graph.dark = dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    for (const kind of /** @type {Kind[]} */ (["user", "kernel", "unnamed", "thread"])) {
      const key = document.querySelector(`.key.${kind}`);
      if (key instanceof HTMLElement) key.style.setProperty("--swatch", colourOf(kind, kind, dark));
    }
    this.graph.paint();
  }

  /** @param {TreeNode} node */
  zoomTo(node) {
    const { root } = this.graph.tree;
    const empty = root.samples > 0 ? "These samples have no period. Choose “By samples”." : "There are no samples to show.";
    showMessage(root.total > 0 ? "" : empty);
    this.graph.zoomed = node;
    this.tooltip.hidden = true;
    byId("reset", HTMLButtonElement).disabled = node === root;
    this.graph.layOut();
    this.graph.scrollTo(node);
    this.select(node);
    this.showMatchedShare();
  }

  /** @param {TreeNode} node */
  select(node) {
    const { tree } = this.graph;
    const share = percent(node.total, tree.root.total);
    byId("selection", HTMLElement).textContent = `${tree.labelOf(node).name}: ${share}, ${counted(node.samples, "sample")}`;
    this.graph.selected = node;
    this.graph.paint();
  }

  /** @param {string} query */
  search(query) {
    this.searchField.value = query;
    const matches = query === "" ? null : matcherFor(query);
    this.graph.marks = matches && Uint8Array.from(this.profile.labels, ({ name }) => Number(matches(name)));
    this.showMatchedShare();
    this.graph.paint();
  }

  showMatchedShare() {
    const { tree, marks, zoomed } = this.graph;
    let text = this.searchField.value === "" ? "" : "Not a valid regular expression";
    if (marks) {
      /** @param {TreeNode} node */
      const share = (node) => percent(tree.weightWith(node, marks), node.total);
      text = `${share(tree.root)} matched${zoomed === tree.root ? "" : `, ${share(zoomed)} of the zoom`}`;
    }
    byId("matched", HTMLElement).textContent = text;
  }

  /** @param {Box} box */
  describe({ node, crowd }) {
    const { tree, zoomed } = this.graph;
    if (crowd) return [element("strong", "", `${grouped(crowd)} more`), "Too narrow to draw. A search still counts them."];
    const { name, module, kind } = tree.labelOf(node);
    const amounts = [`${percent(node.total, tree.root.total)} of all`];
    if (zoomed.parent && node.depth > zoomed.depth) amounts.push(`${percent(node.total, zoomed.total)} of the zoom`);
    if (!tree.inverted && kind !== "thread") amounts.push(`${percent(tree.selfOf(node), tree.root.total)} self`);
    const period = this.weightMenu.value === "period" ? `, period ${grouped(node.total)}` : "";
    return [
      element("strong", "", name),
      element("div", "quiet", module),
      element("div", "", amounts.join(", ")),
      element("div", "", counted(node.samples, "sample") + period),
    ];
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.graph.boxAt(event);
    this.graph.canvas.style.cursor = box ? "pointer" : "";
    this.tooltip.hidden = !box;
    if (!box) return;
    if (!box.crowd && box.node !== this.graph.selected) this.select(box.node);
    this.tooltip.replaceChildren(...this.describe(box));
    this.tooltip.style.left = "0"; // so that it is measured unsqueezed
    const { offsetWidth, offsetHeight } = this.tooltip;
    const below = event.clientY + 18;
    this.tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - offsetWidth - 8))}px`;
    this.tooltip.style.top = `${below + offsetHeight < innerHeight ? below : Math.max(0, event.clientY - offsetHeight - 8)}px`;
  }

  /**
   * Returns whether the key means anything.
   * @param {string} key
   */
  pressInGraph(key) {
    const { graph } = this;
    const selected = graph.selected ?? graph.zoomed;
    if (key.startsWith("Arrow")) {
      const next = graph.neighbour(selected, key);
      graph.scrollTo(next);
      this.select(next);
    } else if (key === "Enter") this.zoomTo(selected);
    else if (key === "Backspace") this.zoomTo(graph.zoomed.parent ?? graph.zoomed);
    else if (key === "Escape" && graph.zoomed.parent) this.zoomTo(graph.tree.root);
    else if (key === "Escape") this.search("");
    else if (key === "s") this.search(graph.tree.labelOf(selected).name);
    else if (key === "/") this.searchField.select();
    else if (key === "i") this.invert();
    else if (key === "t") this.setDark(!graph.dark);
    else if (key === "?") this.keys.showModal();
    else return false;
    return true;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || this.keys.open || target instanceof HTMLSelectElement) return;
    if (target === this.searchField) {
      if (key === "Escape") this.search("");
      if (key === "Escape" || key === "Enter") this.graph.scroller.focus();
      return;
    }
    if (key === "Enter" && target instanceof Element && target.matches("button, summary")) return;
    if (this.pressInGraph(key.length === 1 ? key.toLowerCase() : key)) event.preventDefault();
  }

  listen() {
    const { graph } = this;
    this.eventMenu.onchange = () => {
      this.listThreads();
      this.rebuild();
    };
    this.threadMenu.onchange = this.weightMenu.onchange = () => this.rebuild();
    this.searchField.oninput = () => this.search(this.searchField.value);
    this.keys.onclick = () => this.keys.close();
    byId("invert", HTMLElement).onclick = () => this.invert();
    byId("reset", HTMLElement).onclick = () => this.zoomTo(graph.tree.root);
    byId("theme", HTMLElement).onclick = () => this.setDark(!graph.dark);
    byId("show-keys", HTMLElement).onclick = () => this.keys.showModal();
    graph.canvas.onmousemove = (event) => this.hover(event);
    graph.canvas.onmouseleave = () => (this.tooltip.hidden = true);
    graph.canvas.onclick = (event) => {
      const box = graph.boxAt(event);
      if (box) this.zoomTo(box.node);
    };
    graph.scroller.onscroll = () => graph.paint();
    new ResizeObserver(() => graph.layOut()).observe(graph.scroller);
    document.onkeydown = (event) => this.press(event);
  }
}

try {
  const profile = readProfile(byId("data", HTMLElement).textContent ?? "");
  showNotices(profile.head);
  new Page(profile);
} catch (error) {
  byId("controls", HTMLElement).hidden = true;
  showMessage(`This page's data cannot be shown: ${textOf(error instanceof Error ? error.message : "")}.`);
}
