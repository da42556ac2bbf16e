// Words for the selected box: a line in the footer, and the rest in a tooltip and for screen readers.

/**
 * @param {Amount} amount
 * @param {Profile} profile
 */
function samplesText({ samples, samplesBefore }, { compares }) {
  return (compares ? `${grouped(samplesBefore)} → ` : "") + counted(samples, "sample");
}

/**
 * What `shareText` leaves out, such as "period 500", "1.2 s waiting" or, for two recordings, their shares.
 * Empty if the weight is no more than the samples.
 * @param {Amount} amount
 * @param {ChosenStacks} chosen
 */
function weightText({ weight, weightBefore }, { profile, choice, whole }) {
  const event = profile.events[choice.event];
  if (profile.compares) return `${percent(weightBefore, whole.weightBefore)} → ${percent(weight, whole.weight)} of all`;
  if (choice.weight === "samples" || !event) return "";
  return event.isTime ? timeText(weight) + (event.isWaiting ? ` ${WAITING_WORDS.get(event.name)}` : "") : `period ${grouped(weight)}`;
}

/**
 * The lines that follow the title.
 * @param {Graph} graph
 * @param {Threads} threads
 */
function detailsOf(graph, threads) {
  const { tree, zoomed, selected } = graph;
  const { chosen, profile } = tree;
  const { node, crowd } = selected;
  const { module, kind } = tree.routineOf(node);
  const amount = graph.amountOf(selected);
  const shares = [`${shareText(amount, chosen)} ${profile.compares ? "total" : "of all"}`];
  if (zoomed.parent && rowOf(selected) > zoomed.depth) shares.push(`${percent(amount[tree.sizedBy], zoomed.size)} of the zoom`);
  if (!crowd && !tree.branches.inverted && kind !== "thread") shares.push(`${shareText(tree.selfOf(node), chosen)} self`);
  const place = kind === "thread" ? node.parent && threads.describe(tree.stacksOf(node)) : textOf(module);
  return [
    crowd ? "Too small to draw here. Click or press Enter to open them." : place ?? "",
    ...(profile.compares ? shares : [shares.join(", ")]),
    [samplesText(amount, profile), weightText(amount, chosen)].filter(Boolean).join(", "),
  ].filter(Boolean);
}

/** @param {Graph} graph */
function showSelection(graph) {
  const { chosen, profile } = graph.tree;
  const amount = graph.amountOf(graph.selected);
  const waited = profile.events[chosen.choice.event]?.isWaiting && weightText(amount, chosen);
  byId("selected-name", HTMLElement).textContent = graph.titleOf(graph.selected);
  byId("selected-share", HTMLElement).textContent = `: ${shareText(amount, chosen)}${profile.compares ? "" : `, ${waited || samplesText(amount, profile)}`}`;
}

/**
 * @param {string} title
 * @param {string[]} details
 * @param {{clientX: number, clientY: number}} point
 * @param {number} gap Between the point and the tooltip.
 */
function showTooltip(title, details, { clientX, clientY }, gap) {
  const tooltip = byId("tooltip", HTMLElement);
  tooltip.replaceChildren(element("strong", "", title), ...details.map((line) => element("div", "", line)));
  tooltip.hidden = false;
  tooltip.style.left = "0"; // so that it is measured unsqueezed
  const { offsetWidth, offsetHeight } = tooltip;
  const below = clientY + gap;
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - offsetWidth - 8))}px`;
  tooltip.style.top = `${below + offsetHeight < innerHeight ? below : Math.max(0, clientY - offsetHeight - gap)}px`;
}

function hideTooltip() {
  byId("tooltip", HTMLElement).hidden = true;
}
