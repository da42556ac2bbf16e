// The table of functions, and the callers, callees and lines of the chosen one.

const FUNCTIONS_AT_FIRST = 50;
const MAX_NAME_IN_PANEL = 60;
const MAX_NAME_IN_HEADING = 160;
const NEIGHBOURS_AT_FIRST = 5;

/**
 * A long path breaks before the file's name.
 * @param {{file: string, line: number}} place
 */
function lineCell({ file, line }) {
  const name = baseName(file);
  const folder = element("span", "quiet", textOf(file.slice(0, file.length - name.length)));
  return element("span", "", folder, element("wbr", ""), `${textOf(name)}:${line}`);
}

class Panel {
  holder = byId("panel", HTMLElement);
  /** @type {WeakMap<ChosenStacks, FunctionRow[]>} */
  totals = new WeakMap();
  /** @type {Map<Routine, string> | undefined} */
  #namesakes;

  /**
   * @param {Profile} profile
   * @param {(changes: Partial<View>) => void} go
   */
  constructor(profile, go) {
    this.profile = profile;
    this.go = go;
  }

  /** @param {number} routine */
  namesakeLineOf(routine) {
    this.#namesakes ??= namesakesOf(this.profile, MAX_NAME_IN_PANEL);
    return namesakeLine(this.#namesakes.get(this.profile.routines[routine]));
  }

  /**
   * @param {ChosenStacks} chosen
   * @param {"self" | "total"} order
   * @param {Found | null} found
   * @param {number | null} routine
   */
  show(chosen, order, found, routine) {
    const hadFocus = this.holder.contains(document.activeElement);
    const legend = chosen.profile.compares ? [element("p", "quiet", CHANGE_LEGEND)] : [];
    this.holder.replaceChildren(...(routine === null ? this.listFunctions(chosen, order, found) : this.describeFunction(chosen, routine)), ...legend);
    this.holder.scrollTop = 0;
    if (hadFocus) this.holder.focus();
  }

  /**
   * @param {ChosenStacks} chosen
   * @param {string} heading
   * @returns {Column<FunctionRow>}
   */
  nameColumn({ profile }, heading) {
    /** @param {FunctionRow} row */
    const cell = ({ routine }) => {
      const { name, module, moduleName } = profile.routines[routine];
      const link = button(`${shortName(name, MAX_NAME_IN_PANEL)} `, () => this.go({ function: `${routine}` }), "link");
      link.append(element("span", "quiet", textOf(moduleName)), ...this.namesakeLineOf(routine));
      return Object.assign(link, { title: `${textOf(name)}\n${textOf(module)}` });
    };
    return { heading, style: "name", cell };
  }

  /**
   * @param {ChosenStacks} chosen
   * @param {"self" | "total"} order
   * @param {Found | null} found
   */
  listFunctions(chosen, order, found) {
    const all = this.totals.get(chosen) ?? functionTotals(chosen);
    this.totals.set(chosen, all);
    const rows = sortedFunctions(all.filter(({ routine }) => !found || found.routines[routine]), order, chosen);
    const shares = chosen.profile.compares ? changeColumns(chosen, order) : [shareColumn(chosen, "self"), shareColumn(chosen, "total")];
    const orders = ["self", "total"].map((by) => Object.assign(button(`By ${by}`, () => this.go({ table: by })), { id: `by-${by}`, ariaPressed: `${by === order}` }));
    const caption = `${counted(rows.length, found ? "matching function" : "function")} in ${textOf(chosen.profile.events[chosen.choice.event]?.name, 80)}`;
    return [element("div", "tools", ...orders), ...openableTable(caption, [this.nameColumn(chosen, "Function"), ...shares], rows, FUNCTIONS_AT_FIRST)];
  }

  /**
   * @param {ChosenStacks} chosen
   * @param {number} routine
   */
  describeFunction(chosen, routine) {
    const { profile, whole, choice } = chosen;
    const { name, module } = profile.routines[routine];
    const { self, total, callers, callees, lines } = functionDetails(chosen, routine);
    const shares = profile.compares ? changeColumns(chosen, "total") : [{ ...shareColumn(chosen, "total"), heading: "Share" }];
    /** @type {Column<(typeof lines)[number]>[]} */
    const lineColumns = [
      { heading: "Line", style: "name", cell: lineCell },
      { heading: "Self", style: "number", cell: (line) => weightCell(line.self, whole.weight, chosen) },
      { heading: "Total", style: "number", cell: (line) => weightCell(line.total, whole.weight, chosen) },
    ];
    /**
     * @template T
     * @param {string} id
     * @param {string} caption
     * @param {Column<T>[]} columns
     * @param {T[]} rows
     * @param {string} ifEmpty
     */
    const part = (id, caption, columns, rows, ifEmpty) => {
      const content = rows.length > 0 ? openableTable(caption, columns, rows, NEIGHBOURS_AT_FIRST) : [element("p", "quiet", ifEmpty)];
      return Object.assign(element("div", "part", ...content), { id });
    };
    return [
      element("div", "tools", button("← All functions", () => this.go({ function: "" }))),
      element("h2", "", shortName(name, MAX_NAME_IN_HEADING)),
      ...(name.length > MAX_NAME_IN_HEADING ? [element("details", "warning", element("summary", "", "Whole name"), textOf(name))] : []),
      element("p", "quiet", textOf(module), ...this.namesakeLineOf(routine)),
      Object.assign(element("p", "", `${textOf(profile.events[choice.event]?.name, 80)}: total ${shareText(total, chosen)}, self ${shareText(self, chosen)}`), { id: "function-share" }),
      part("callers", "Callers", [this.nameColumn(chosen, "Function"), ...shares], callers, "It has no callers in these samples."),
      part("callees", "Callees", [this.nameColumn(chosen, "Function"), ...shares], callees, "It calls nothing in these samples."),
      part("lines", profile.compares ? "Hot lines, after" : "Hot lines", lineColumns, lines, "No source lines are known. They come from the module's debug information."),
    ];
  }
}
