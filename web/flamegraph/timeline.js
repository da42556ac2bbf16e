// The time axis: the weight in each bucket, and a range of buckets to drag or to move with keys.

const TIMELINE_HEIGHT = 34;

class Timeline {
  from = 0;
  dark = false;
  showsWaits = false;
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
    const { stacks, buckets } = this.profile;
    const { bucket, [weight]: weights } = stacks.spans;
    this.showsWaits = this.profile.events[event]?.isWaiting;
    this.weights.fill(0);
    this.matched.fill(0);
    for (let i = 0; buckets > 0 && i < stacks.count; i++) {
      if (stacks.event[i] !== event || (threads && !threads[stacks.thread[i]])) continue;
      for (let span = stacks.firstSpan[i]; span < stacks.firstSpan[i + 1]; span++) {
        this.weights[bucket[span]] += weights[span];
        if (found?.stacks[i]) this.matched[bucket[span]] += weights[span];
      }
    }
  }

  paint() {
    const { buckets, bucketTime } = this.profile;
    const width = this.track.clientWidth;
    const pen = buckets > 0 && penFor(byId("activity", HTMLCanvasElement), width, TIMELINE_HEIGHT);
    if (!pen) return;
    const highest = Math.max(...this.weights) || 1;
    for (const [sums, kind] of /** @type {const} */ ([[this.weights, "user"], [this.matched, "match"]])) {
      sums.forEach((weight, bucket) => {
        const [left, right] = [bucket, bucket + 1].map((edge) => Math.round((edge * width) / buckets));
        const height = Math.ceil((weight / highest) * (TIMELINE_HEIGHT - 2));
        const isChosen = bucket >= this.from && bucket < this.to;
        pen.globalAlpha = isChosen ? 1 : 0.5;
        pen.fillStyle = colourOf(isChosen || kind === "match" ? kind : "thread", "", this.dark);
        pen.fillRect(left, TIMELINE_HEIGHT - height, Math.max(1, right - left - 1), height);
      });
    }
    for (const edge of /** @type {const} */ (["from", "to"])) {
      Object.assign(this.handles[edge], { ariaValueNow: `${this[edge]}`, ariaValueMax: `${buckets}`, ariaValueText: timeText(this[edge] * bucketTime) });
      this.handles[edge].style.left = `${(100 * this[edge]) / buckets}%`;
    }
    const isAll = this.to - this.from === buckets;
    const range = `Time: ${timeText(this.from * bucketTime)} to ${timeText(this.to * bucketTime)}`;
    const text = isAll ? `${range}. Drag to choose a part` : `${range} of ${timeText(buckets * bucketTime)}`;
    byId("range", HTMLElement).textContent = text + (this.showsWaits ? ". A wait counts where it ends" : "");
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
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (edge === "from") this.choose(Math.max(0, Math.min(this.from + step, this.to - 1)), this.to, "key");
    else this.choose(this.from, Math.min(this.profile.buckets, Math.max(this.to + step, this.from + 1)), "key");
  }
}
