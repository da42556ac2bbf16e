// Lists and tables that show their first few items, and the rest on request.

const MORE_AT_ONCE = 500;

/**
 * Fills `holder`, and returns the button that opens more of it.
 * @template T
 * @param {HTMLElement} holder
 * @param {T[]} items
 * @param {number} atFirst
 * @param {(item: T) => HTMLElement} draw
 */
function fillGradually(holder, items, atFirst, draw) {
  /** @param {number} count */
  const add = (count) => {
    const added = items.slice(holder.childElementCount, holder.childElementCount + count).map(draw);
    holder.append(...added);
    const left = items.length - holder.childElementCount;
    more.textContent = left > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} more of ${grouped(left)}` : `Show ${grouped(left)} more`;
    more.hidden = left === 0;
    return added[0];
  };
  // The button may vanish, so the focus goes to the first of the new items.
  const more = button("", () => Object.assign(add(MORE_AT_ONCE), { tabIndex: -1 }).focus(), "more");
  add(atFirst);
  return more;
}

/**
 * @template T
 * @param {T[]} items
 * @param {number} atFirst
 * @param {(item: T) => (Node | string)[]} draw
 */
function openableList(items, atFirst, draw) {
  const list = element("ul", "");
  return [list, fillGradually(list, items, atFirst, (item) => element("li", "", ...draw(item)))];
}

/**
 * @template T
 * @typedef {object} Column
 * @property {string | Node} heading
 * @property {"name" | "module" | "number"} style
 * @property {(item: T) => string | Node} cell
 */

/**
 * @template T
 * @param {string} caption
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {number} atFirst
 */
function openableTable(caption, columns, items, atFirst) {
  const body = element("tbody", "");
  const headings = element("tr", "", ...columns.map(({ heading, style }) => element("th", style, heading)));
  /** @param {T} item */
  const draw = (item) => element("tr", "", ...columns.map(({ cell, style }) => element("td", style, cell(item))));
  const table = element("table", "", element("caption", "", caption), element("thead", "", headings), body);
  return [table, fillGradually(body, items, atFirst, draw)];
}

/**
 * @param {string} text
 * @param {string} below
 */
function twoLineCell(text, below, className = "") {
  return element("span", className, `${text} `, element("span", "quiet second-line", below));
}

/**
 * A share. The weight itself stands above it where it says more: for waits, and for two recordings.
 * @param {number} weight
 * @param {number} whole
 * @param {ChosenStacks} chosen
 */
function weightCell(weight, whole, chosen) {
  const { compares, events } = chosen.profile;
  return compares || events[chosen.choice.event]?.isWaiting ? twoLineCell(shortWeightText(weight, chosen), percent(weight, whole)) : percent(weight, whole);
}

/**
 * Before, after and change, for two recordings.
 * @param {ChosenStacks} chosen
 * @param {"self" | "total"} of
 * @returns {Column<FunctionRow>[]}
 */
function changeColumns(chosen, of) {
  const { whole } = chosen;
  return [
    { heading: "Before", style: "number", cell: (row) => weightCell(row[of].weightBefore, whole.weightBefore, chosen) },
    { heading: "After", style: "number", cell: (row) => weightCell(row[of].weight, whole.weight, chosen) },
    { heading: "Change", style: "number", cell: (row) => twoLineCell(changeText(row[of], chosen), trendText(row[of], chosen), trendText(row[of], chosen)) },
  ];
}

/**
 * @param {ChosenStacks} chosen
 * @param {"self" | "total"} of
 * @returns {Column<FunctionRow>}
 */
function shareColumn(chosen, of) {
  return { heading: of === "self" ? "Self" : "Total", style: "number", cell: (row) => weightCell(row[of].weight, chosen.whole.weight, chosen) };
}

const CHANGE_LEGEND = "“Same” means that noise could explain the change.";
