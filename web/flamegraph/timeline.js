// The time axis: the weight in each bucket, and a range of buckets to drag or to move with keys.

const TIMELINE_HEIGHT = 34;
const MIN_BAR_WIDTH = 3;
const PAGES_OF_TIME = 20;
// The ends of a range are shown exactly, so that --time can be given the same.
const TIME_DIGITS = 12;

/**
 * The weight of some stacks in each bucket. A wait adds to every bucket that it lasts through.
 * @param {Profile} profile
 * @param {Choice["weight"]} weight
 * @param {(stack: number) => boolean} isChosen
 */
function weightsOverTime({ stacks: { count, firstSpan, spans }, buckets, bucketTime }, weight, isChosen) {
  const sums = new Float64Array(buckets);
  // By how much the number of waits that fill a whole bucket rises there.
  const rises = new Float64Array(buckets);
  for (let stack = 0; buckets > 0 && stack < count; stack++) {
    if (!isChosen(stack)) continue;
    for (let span = firstSpan[stack]; span < firstSpan[stack + 1]; span++) {
      const bucket = spans.bucket[span];
      if (spans.samples[span] > 0) {
        sums[bucket] += spans[weight][span];
        continue;
      }
      const firstFilled = Math.max(0, bucket - Math.floor(spans.period[span] / (bucketTime || 1)));
      const rest = spans.period[span] - (bucket - firstFilled) * bucketTime;
      rises[firstFilled]++;
      rises[bucket]--;
      sums[Math.max(0, firstFilled - 1)] += weight === "period" ? rest : Math.sign(rest);
    }
  }
  let filling = 0;
  return sums.map((sum, bucket) => sum + (filling += rises[bucket]) * (weight === "period" ? bucketTime : 1));
}

class Timeline {
  from = 0;
  dark = false;
  track = byId("track", HTMLElement);
  handles = { from: byId("from", HTMLElement), to: byId("to", HTMLElement) };
  /** @type {number | null} While the mouse is down: the edge of the range that stays. */
  anchor = null;

  /**
   * @param {Profile} profile
   * @param {(from: number, to: number, how: "dragging" | "dropped" | "key") => void} choose
   */
  constructor(profile, choose) {
    this.profile = profile;
    this.choose = choose;
    this.to = profile.buckets;
    this.weights = new Float64Array(profile.buckets);
    this.matched = new Float64Array(profile.buckets);
    byId("all-time", HTMLElement).onclick = () => choose(0, profile.buckets, "dropped");
    this.track.onpointerdown = (event) => this.startDrag(event);
    this.track.onpointermove = (event) => this.drag(event);
    this.track.onlostpointercapture = () => {
      this.anchor = null;
      choose(this.from, this.to, "dropped");
    };
    this.handles.from.onkeydown = (event) => this.press(event, "from");
    this.handles.to.onkeydown = (event) => this.press(event, "to");
  }

  /**
   * Adds up the event and threads of a choice, at all times.
   * @param {Choice} choice
   * @param {Found | null} found
   */
  count({ event, threads, weight }, found) {
    const { stacks } = this.profile;
    /** @param {number} stack */
    const isChosen = (stack) => stacks.event[stack] === event && (!threads || threads[stacks.thread[stack]] > 0);
    this.weights = weightsOverTime(this.profile, weight, isChosen);
    this.matched = weightsOverTime(this.profile, weight, (stack) => found !== null && found.stacks[stack] > 0 && isChosen(stack));
  }

  /**
   * A bar stands for as many buckets as it takes to be seen, and has their mean height.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   */
  paintBars(pen, width) {
    const { buckets } = this.profile;
    const perBar = Math.min(Math.ceil((MIN_BAR_WIDTH * buckets) / width), buckets);
    const starts = Array.from({ length: Math.ceil(buckets / perBar) }, (_, bar) => bar * perBar);
    const [all, matched] = [this.weights, this.matched].map((sums) =>
      starts.map((start) => sums.subarray(start, start + perBar).reduce((mean, weight, _, part) => mean + weight / part.length, 0)),
    );
    const highest = Math.max(...all) || 1;
    for (const [means, kind] of /** @type {const} */ ([[all, "user"], [matched, "match"]])) {
      starts.forEach((start, bar) => {
        const [left, right] = [start, start + perBar].map((edge) => Math.round((edge * width) / buckets));
        const height = Math.ceil((means[bar] / highest) * (TIMELINE_HEIGHT - 2));
        const isChosen = start + perBar > this.from && start < this.to;
        pen.globalAlpha = isChosen ? 1 : 0.5;
        pen.fillStyle = colourOf(isChosen || kind === "match" ? kind : "thread", "", this.dark);
        pen.fillRect(left, TIMELINE_HEIGHT - height, right - left - Number(right - left > 2 * MIN_BAR_WIDTH), height);
      });
    }
  }

  paint() {
    const { buckets } = this.profile;
    const width = this.track.clientWidth;
    const pen = buckets > 0 && penFor(byId("activity", HTMLCanvasElement), width, TIMELINE_HEIGHT);
    if (!pen) return;
    this.paintBars(pen, width);
    /** @param {number} bucket */
    const textAt = (bucket) => timeText(this.profile.timeOf(bucket), TIME_DIGITS);
    for (const edge of /** @type {const} */ (["from", "to"])) {
      Object.assign(this.handles[edge], { ariaValueNow: `${this[edge]}`, ariaValueMax: `${buckets}`, ariaValueText: textAt(this[edge]) });
      this.handles[edge].style.left = `${(100 * this[edge]) / buckets}%`;
    }
    const isAll = this.to - this.from === buckets;
    const range = `Time: ${textAt(this.from)} to ${textAt(this.to)}`;
    byId("range", HTMLElement).textContent = isAll ? `${range}. Drag to choose a part` : `${range} of ${textAt(buckets)}`;
    byId("all-time", HTMLElement).hidden = isAll;
  }

  /**
   * In buckets, with a fraction.
   * @param {PointerEvent} event
   */
  timeAt({ clientX }) {
    const { left, width } = this.track.getBoundingClientRect();
    return Math.max(0, Math.min(1, (clientX - left) / width)) * this.profile.buckets;
  }

  /** @param {PointerEvent} event */
  startDrag(event) {
    if (event.button !== 0) return;
    this.track.setPointerCapture(event.pointerId);
    this.anchor = event.target === this.handles.from ? this.to : event.target === this.handles.to ? this.from : this.timeAt(event);
    if (event.target instanceof HTMLCanvasElement) this.drag(event);
  }

  /** @param {PointerEvent} event */
  drag(event) {
    if (this.anchor === null) return;
    const time = this.timeAt(event);
    const from = Math.min(Math.floor(Math.min(this.anchor, time)), this.profile.buckets - 1);
    const to = Math.max(Math.ceil(Math.max(this.anchor, time)), from + 1);
    if (from !== this.from || to !== this.to) this.choose(from, to, "dragging");
  }

  /**
   * @param {KeyboardEvent} event
   * @param {"from" | "to"} edge
   */
  press(event, edge) {
    const page = Math.ceil(this.profile.buckets / PAGES_OF_TIME);
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (edge === "from") this.choose(Math.max(0, Math.min(this.from + step, this.to - 1)), this.to, "key");
    else this.choose(this.from, Math.min(this.profile.buckets, Math.max(this.to + step, this.from + 1)), "key");
  }
}
