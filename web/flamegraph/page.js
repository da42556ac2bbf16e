// Shows a view. Every control asks for a new view, and everything on the page is drawn from that,
// so the menus, the graph and the URL cannot disagree.

// The graph is empty until the first view is shown.
const NO_EVENT = -1;

class Page {
  view = DEFAULT_VIEW;
  /** What made the last step in the history. A run of typing or of slider keys is one step. */
  lastGesture = "";
  /** @type {Map<string, {inputs: unknown[], result: any}>} */
  stages = new Map();
  eventMenu = byId("event", HTMLSelectElement);
  threadMenu = byId("thread", HTMLSelectElement);
  weightMenu = byId("weight", HTMLSelectElement);
  widthMenu = byId("widths", HTMLSelectElement);
  searchField = byId("search", HTMLInputElement);

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.panel = new Panel(profile, (changes) => this.go(changes));
    document.body.classList.toggle("embedded", IS_EMBEDDED);
    this.eventMenu.disabled = IS_EMBEDDED;
    this.widthMenu.hidden = !profile.compares;
    this.threads = new Threads(profile);
    this.timeline = new Timeline(profile, (from, to, how) => {
      const range = { from: from > 0 ? `${from}` : "", to: to < profile.buckets ? `${to}` : "" };
      if (how === "dragging") this.show({ ...this.view, ...range });
      else this.go(range, how === "key" ? "time" : "");
    });
    this.graph = new Graph(new Tree(new Branches(profile, NO_EVENT, false), new ChosenStacks(profile, { event: NO_EVENT, weight: "samples" }), "weight"));
  }

  /** @param {Partial<View>} changes */
  go(changes, gesture = "") {
    this.show({ ...this.view, ...changes });
    keepView(this.view, gesture !== "" && gesture === this.lastGesture);
    this.lastGesture = gesture;
  }

  /**
   * Runs `work` only if its inputs differ from those of the last time.
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => T} work
   * @returns {T}
   */
  stage(name, inputs, work) {
    let last = this.stages.get(name);
    if (!last || last.inputs.some((input, i) => input !== inputs[i])) this.stages.set(name, (last = { inputs, result: work() }));
    return last.result;
  }

  /** @param {View} view */
  show(view) {
    const { profile, graph, timeline } = this;
    this.view = view;
    const chosen = this.chooseStacks();
    const { event, threads, weight } = chosen.choice;
    const inverted = view.inverted !== "";
    const sizedBy = profile.compares && view.widths === "before" ? "weightBefore" : "weight";
    const branches = this.stage("branches", [event, inverted], () => new Branches(profile, event, inverted));
    const tree = this.stage("tree", [branches, chosen, sizedBy], () => new Tree(branches, chosen, sizedBy));
    const asked = indexIn(view.function, profile.routines.length);
    const routine = asked !== null && profile.routines[asked].kind !== "thread" ? asked : null;
    const found = this.stage("search", [view.search, routine], () => findFunctions(profile, view.search, routine));

    showText("totals", totalsText(chosen));
    this.widthMenu.value = sizedBy === "weight" ? "" : "before";
    // A chosen function takes the place of the query, which comes back after it.
    const query = routine === null ? view.search : "";
    if (this.searchField.value !== query) this.searchField.value = query;
    byId("invert", HTMLElement).ariaPressed = `${inverted}`;
    byId("functions", HTMLElement).ariaPressed = `${view.table !== ""}`;
    showText("exactly", routine === null ? "" : `× Only ${shortName(profile.routines[routine].name, 24)}`);
    this.panel.holder.hidden = view.table === "";
    const order = view.table === "total" ? "total" : "self";
    if (view.table) this.stage("panel", [chosen, order, found], () => this.panel.show(chosen, order, found, routine));
    this.stage("timeline", [event, threads, weight, found], () => timeline.count(chosen.choice, found));
    graph.matches = found?.routines ?? null;
    this.stage("zoom", [tree, view.zoom, view.more], () => this.showZoom(tree));
    this.showMatchedShare(found);
    this.paint();
  }

  /** Also sets the controls that choose them. */
  chooseStacks() {
    const { profile, view, timeline } = this;
    const event = indexIn(view.event, profile.events.length) ?? profile.firstEvent;
    this.stage("events", [event], () => {
      const listed = new Set([...profile.sampledEvents.slice(0, MAX_OPTIONS), ...(profile.events[event] ? [event] : [])]);
      this.eventMenu.replaceChildren(...[...listed].map((index) => new Option(profile.describeEvent(index), `${index}`)));
      showOtherEvents(profile, event);
    });
    this.eventMenu.value = `${event}`;
    const threadValue = this.stage("thread menu", [event, view.threads], () => this.threads.fillMenu(this.threadMenu, event, view.threads));
    const threads = this.stage("threads", [threadValue], () => this.threads.takenBy(threadValue));
    this.threadMenu.value = threadValue;
    const weight = view.weight === "samples" || view.weight === "period" ? view.weight : profile.weight;
    this.weightMenu.options[0].text = profile.events[event]?.isTime ? "By time" : `By ${profile.periodName}`;
    this.weightMenu.value = weight;
    timeline.from = indexIn(view.from, profile.buckets) ?? 0;
    timeline.to = Math.max(indexIn(view.to, profile.buckets) ?? profile.buckets, timeline.from + 1);
    const hasAxis = profile.buckets > 0 && profile.events[event]?.hasTimes;
    byId("timeline", HTMLElement).hidden = !hasAxis;
    const range = hasAxis ? { from: timeline.from, to: timeline.to } : {};
    return this.stage("stacks", [event, threads, weight, range.from, range.to], () => new ChosenStacks(profile, { event, threads, weight, ...range }));
  }

  /** @param {Tree} tree */
  showZoom(tree) {
    const { graph, view } = this;
    const { size, amount } = tree.root;
    const samples = tree.sizedBy === "weight" ? amount.samples : amount.samplesBefore;
    const noSamples = tree.chosen.choice.threads ? "The chosen threads have no samples here. Choose “All threads”." : "There are no samples to show.";
    showText("message", size > 0 ? "" : samples > 0 ? "These samples have no period. Choose “By samples”." : noSamples);
    graph.tree = tree;
    graph.zoomed = tree.nodeAt(view.zoom);
    const isWhereAsked = graph.zoomed.depth === Number(view.zoom.split(".")[1] ?? 0);
    graph.opened = (isWhereAsked && indexIn(view.more, tree.childrenOf(graph.zoomed).length + 1)) || 0;
    byId("reset", HTMLButtonElement).disabled = graph.zoomed === tree.root && !graph.opened;
    graph.selected = { node: graph.zoomed, x: 0, width: 0, crowd: 0 };
    graph.layOut();
    graph.scrollToZoom();
    hideTooltip();
    showSelection(graph);
  }

  /** @param {Found | null} found */
  showMatchedShare(found) {
    const { tree, zoomed } = this.graph;
    if (!found) return showText("matched", this.view.search === "" ? "" : "Not a valid regular expression");
    const ofZoom = zoomed.parent ? `, ${percent(tree.amountWith(zoomed, found.stacks)[tree.sizedBy], zoomed.size)} of the zoom` : "";
    showText("matched", `${shareText(tree.amountWith(tree.root, found.stacks), tree.chosen)} matched${ofZoom}`);
  }

  paint() {
    this.graph.paint();
    this.timeline.paint();
  }

  resize() {
    this.graph.layOut();
    showSelection(this.graph);
    this.paint();
  }

  /** @param {boolean} dark */
  setDark(dark) {
    this.graph.dark = this.timeline.dark = dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    const keys = legendOf(this.profile, dark).map(([meaning, colour]) => {
      const key = element("span", "key", meaning);
      key.style.setProperty("--swatch", colour);
      return key;
    });
    byId("legend", HTMLElement).replaceChildren(...keys);
  }

  /**
   * @param {Box} box
   * @param {MouseEvent} [pointer] Without one, the keyboard has chosen the box.
   */
  select(box, pointer) {
    const { graph } = this;
    if (!pointer) graph.scrollTo(box);
    if (box !== graph.selected) {
      graph.selected = box;
      showSelection(graph);
      graph.paint();
    }
    const details = this.stage("details", [box], () => detailsOf(graph, this.threads));
    // The next key may lead to a caller or a callee, so for the keyboard those stay in sight.
    showTooltip(graph.titleOf(box), details, pointer ?? graph.pointOf(box), pointer ? 16 : 2.5 * ROW_HEIGHT);
    if (!pointer) byId("spoken", HTMLElement).textContent = [graph.titleOf(box), ...details].join(". ");
  }

  /** @param {{node: TreeNode, crowd: number}} box */
  zoomTo({ node, crowd }) {
    this.go({ zoom: this.graph.tree.addressOf(node), more: crowd ? `${crowd}` : "" });
  }

  /** How to sort the table of functions when it is opened. */
  get usualOrder() {
    return usualOrderOf(this.graph.tree.chosen);
  }

  /**
   * Searches for the selected box's function, and for no other of that name.
   * @param {Partial<View>} changes
   */
  chooseFunction(changes = {}) {
    const { tree, selected } = this.graph;
    const isFunction = !selected.crowd && tree.routineOf(selected.node).kind !== "thread";
    this.go(isFunction ? { function: `${selected.node.label >> MARK_BITS}`, ...changes } : changes);
  }
}
