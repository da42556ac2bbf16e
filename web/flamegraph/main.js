// Connects the controls, the mouse and the keyboard to the page, and starts it.

/**
 * What each key does, wherever the focus is.
 * @param {Page} page
 * @returns {Record<string, () => void>}
 */
function shortcutsOf(page) {
  const { graph } = page;
  return {
    "/": () => page.searchField.select(),
    "?": () => byId("keys", HTMLDialogElement).showModal(),
    s: () => page.chooseFunction(),
    c: () => page.chooseFunction({ table: page.view.table || page.usualOrder }),
    f: () => page.go({ table: page.view.table ? "" : page.usualOrder }),
    i: () => page.go({ inverted: page.view.inverted ? "" : "1", zoom: "", more: "" }),
    t: () => {
      page.setDark(!graph.dark);
      page.paint();
    },
    Backspace: () => page.zoomTo({ node: (graph.opened ? null : graph.zoomed.parent) ?? graph.zoomed, crowd: 0 }),
    Escape: () => {
      hideTooltip();
      if (graph.zoomed.parent || graph.opened) page.go({ zoom: "", more: "" });
      else page.go(page.view.function ? { function: "" } : { search: "" });
    },
  };
}

/**
 * @param {Page} page
 * @param {KeyboardEvent} event
 */
function press(page, event) {
  const { graph } = page;
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys", HTMLDialogElement).open || target instanceof HTMLSelectElement) return;
  if (target === page.searchField) {
    if (key === "Escape") page.go({ search: "" });
    if (key === "Escape" || key === "Enter") graph.scroller.focus();
    return;
  }
  const isInGraph = target === graph.scroller || target === document.body;
  const shortcut = shortcutsOf(page)[key];
  if (isInGraph && key.startsWith("Arrow")) {
    graph.scroller.focus();
    page.select(graph.neighbour(key));
  } else if (isInGraph && key === "Enter") page.zoomTo(graph.selected);
  else if (shortcut) shortcut();
  else return;
  event.preventDefault();
}

/** @param {Page} page */
function listenToControls(page) {
  const shortcuts = shortcutsOf(page);
  const menus = { event: page.eventMenu, threads: page.threadMenu, weight: page.weightMenu, widths: page.widthMenu };
  for (const [key, menu] of Object.entries(menus)) menu.onchange = () => page.go({ [key]: menu.value });
  page.searchField.oninput = () => page.go({ search: page.searchField.value, function: "" }, "search");
  const buttons = {
    invert: shortcuts.i,
    functions: shortcuts.f,
    theme: shortcuts.t,
    "show-keys": shortcuts["?"],
    keys: () => byId("keys", HTMLDialogElement).close(),
    reset: () => page.go({ zoom: "", more: "" }),
    exactly: () => page.go({ function: "" }),
  };
  for (const [id, action] of Object.entries(buttons)) byId(id, HTMLElement).onclick = action;
  document.onkeydown = (event) => press(page, event);
}

/** @param {Page} page */
function listenToGraph(page) {
  const { graph } = page;
  /** @param {MouseEvent} event */
  const point = (event) => {
    const box = graph.boxAt(event);
    graph.canvas.style.cursor = box ? "pointer" : "";
    if (box) page.select(box, event);
    else hideTooltip();
    return box;
  };
  graph.canvas.onmousemove = point;
  graph.canvas.onmouseleave = graph.scroller.onblur = hideTooltip;
  graph.canvas.onclick = (event) => {
    const box = point(event);
    if (!box) return;
    if (event.shiftKey) shortcutsOf(page).c();
    else page.zoomTo(box);
  };
  graph.scroller.onscroll = () => graph.paint();
  new ResizeObserver(() => page.resize()).observe(graph.scroller);
}

/**
 * The upload page takes files anywhere, but cannot see a drag over this frame. Once told, it lets the drag through
 * the frame, which a folder needs. A drop may land here before that, and the browser would then open the file.
 */
function passFilesOn() {
  document.ondragenter = document.ondragover = document.ondrop = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    // Chromium lets only this frame send a file that was dropped here, but lets anyone send a blob made of it.
    const files = Array.from(event.dataTransfer.files, (file) => new File([file], file.name, { lastModified: file.lastModified }));
    parent.postMessage(event.type === "drop" ? { files } : "dragging", "*");
  };
}

function start() {
  const profile = new Profile(byId("data", HTMLElement).textContent ?? "");
  showNotices(profile);
  const page = new Page(profile);
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => {
    page.setDark(system.matches);
    page.paint();
  };
  page.setDark(system.matches);
  followHistory((view) => {
    page.lastGesture = "";
    page.show(view);
  });
  listenToControls(page);
  listenToGraph(page);
  if (IS_EMBEDDED) passFilesOn();
}

try {
  start();
} catch (error) {
  byId("controls", HTMLElement).hidden = byId("timeline", HTMLElement).hidden = true;
  showText("message", `This page's data cannot be shown: ${textOf(error instanceof Error ? error.message : "")}.`);
}
