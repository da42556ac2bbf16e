// Carries a view over to a new result of the same upload. A view holds numbers, which change when files are added, so they are found again by name.

/**
 * The names in a stack, in the order that the graph draws them.
 * @param {Profile} profile
 * @param {number} stack
 * @param {View} view
 */
function namesInStack({ stacks: { start, frames }, routines, labelOfFrame }, stack, { inverted }) {
  const names = Array.from(frames.subarray(start[stack], start[stack + 1]), (frame) => routines[labelOfFrame[frame] >> MARK_BITS].name);
  return inverted ? names.reverse() : names;
}

/**
 * New symbols rename frames such as "[libc.so.6]", and put inlined ones between the others. So the zoom
 * goes to the shortest path that has most of the old path's real names, in their order.
 * @param {View} view
 * @param {Profile} from
 * @param {Profile} to
 * @param {number} event In `to`.
 */
function carriedZoom(view, from, to, event) {
  const [zoomed, depth] = view.zoom.split(".");
  const old = indexIn(zoomed, from.stacks.count);
  if (old === null) return "";
  const wanted = namesInStack(from, old, view).slice(0, Number(depth)).filter((name) => !/^\[.*\]$/.test(name));
  let best = { found: 0, stack: 0, depth: 0 };
  for (let stack = 0; stack < to.stacks.count; stack++) {
    if (to.stacks.event[stack] !== event) continue;
    const path = { found: 0, stack, depth: 0 };
    namesInStack(to, stack, view).forEach((name, index) => {
      if (name === wanted[path.found]) Object.assign(path, { found: path.found + 1, depth: index + 1 });
    });
    if (path.found > best.found || (path.found === best.found && path.depth < best.depth)) best = path;
  }
  return best.found ? `${best.stack}.${best.depth}` : "";
}

/**
 * Empty if `to` has no such function or thread name.
 * @param {string} number
 * @param {Profile} from
 * @param {Profile} to
 */
function carriedRoutine(number, from, to) {
  const old = from.routines[indexIn(number, from.routines.length) ?? -1];
  const alike = to.routines.filter(({ name, moduleName }) => name === old?.name && moduleName === old.moduleName);
  const routine = alike.find(({ address }) => address === old.address) ?? alike[0];
  return routine ? `${to.routines.indexOf(routine)}` : "";
}

/**
 * @param {Result} earlier
 * @param {Profile} to
 * @returns {View}
 */
function carriedView({ view, profile: from, eventName }, to) {
  const event = to.sampledEvents.find((index) => to.events[index].name === eventName) ?? to.firstEvent;
  /** @param {string} bucket */
  const carriedTime = (bucket) => bucket && `${to.bucketAt(from.timeOf(Number(bucket)))}`;
  return {
    ...view,
    event: event === to.firstEvent ? "" : `${event}`,
    threads: view.threads.replace(/^name-(.*)/, (_, routine) => `name-${carriedRoutine(routine, from, to)}`),
    from: carriedTime(view.from),
    to: carriedTime(view.to),
    zoom: carriedZoom(view, from, to, event),
    more: "",
    function: carriedRoutine(view.function, from, to),
  };
}
