// Chooses samples, adds up their weights, and compares the sums of two recordings.

/**
 * @typedef {object} Choice
 * @property {number} event
 * @property {"samples" | "period"} weight
 * @property {Uint8Array} [threads] 1 for each thread to take.
 * @property {number} [from] The first bucket of time.
 * @property {number} [to] The bucket after the last.
 *
 * @typedef {object} Amount The last two are of the earlier recording, if there are two.
 * @property {number} weight
 * @property {number} samples
 * @property {number} weightBefore
 * @property {number} samplesBefore
 */

/** The stacks of a choice, and what each weighs within it. */
class ChosenStacks {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, choice) {
    const { count, event, thread, firstSpan, spans } = profile.stacks;
    const { threads, from = 0, to = MAX_BUCKETS } = choice;
    const { bucketTime } = profile;
    const members = new Uint32Array(count);
    const periods = new Float64Array(count);
    const samples = new Float64Array(count);
    let taken = 0;
    for (let i = 0; i < count; i++) {
      if (event[i] !== choice.event || (threads && !threads[thread[i]])) continue;
      for (let span = firstSpan[i]; span < firstSpan[i + 1]; span++) {
        const bucket = spans.bucket[span];
        if (bucket < from) continue;
        if (spans.samples[span] === 0) {
          // As with --time, a wait gives the part of it that lies in the range, and counts once if there is any.
          const length = from > 0 ? Math.min(spans.period[span], (bucket - from) * bucketTime) : spans.period[span];
          const inside = length - Math.max(0, bucket - to) * bucketTime;
          periods[i] += Math.max(0, inside);
          samples[i] += Number(inside > 0 && bucket >= to);
        } else if (bucket < to) {
          periods[i] += spans.period[span];
          samples[i] += spans.samples[span];
        }
      }
      if (samples[i] > 0) members[taken++] = i;
    }
    this.profile = profile;
    this.choice = choice;
    this.weights = choice.weight === "period" ? periods : samples;
    this.samples = samples;
    this.members = members.subarray(0, taken);
    this.whole = this.sum(this.members, 0, taken);
  }

  /**
   * @param {Uint32Array} stacks
   * @param {number} from
   * @param {number} to
   * @returns {Amount}
   */
  sum(stacks, from, to) {
    const { isBefore } = this.profile.stacks;
    const { compares } = this.profile;
    let weight = 0;
    let samples = 0;
    let weightBefore = 0;
    let samplesBefore = 0;
    for (let i = from; i < to; i++) {
      const stack = stacks[i];
      if (compares && isBefore[stack]) {
        weightBefore += this.weights[stack];
        samplesBefore += this.samples[stack];
      } else {
        weight += this.weights[stack];
        samples += this.samples[stack];
      }
    }
    return { weight, samples, weightBefore, samplesBefore };
  }
}

/** Sums by key. A stack counts once for a key, so recursion adds nothing. */
class Tally {
  /**
   * @param {ChosenStacks} chosen
   * @param {number} keys
   */
  constructor(chosen, keys) {
    this.weights = chosen.weights;
    this.samples = chosen.samples;
    this.isBefore = chosen.profile.stacks.isBefore;
    this.sums = new Float64Array(4 * keys);
    this.lastStack = new Int32Array(keys).fill(-1);
  }

  /**
   * The calls for one stack must come together.
   * @param {number} key
   * @param {number} stack
   */
  add(key, stack) {
    if (this.lastStack[key] === stack) return;
    this.lastStack[key] = stack;
    const at = 4 * key + 2 * this.isBefore[stack];
    this.sums[at] += this.weights[stack];
    this.sums[at + 1] += this.samples[stack];
  }

  /**
   * @param {number} key
   * @returns {Amount}
   */
  amountOf(key) {
    const { sums } = this;
    return { weight: sums[4 * key], samples: sums[4 * key + 1], weightBefore: sums[4 * key + 2], samplesBefore: sums[4 * key + 3] };
  }

  /** Those that were added to. */
  keys() {
    return [...this.lastStack.keys()].filter((key) => this.lastStack[key] >= 0);
  }
}

/**
 * The change of a share, from -1 to 1. The test for noise is that of decoder/profile/noise.h.
 * @param {Amount} part
 * @param {Amount} whole
 */
function changeOf(part, whole) {
  const before = whole.weightBefore && part.weightBefore / whole.weightBefore;
  const after = whole.weight && part.weight / whole.weight;
  const size = Math.abs(after - before);
  const pooled = (before * whole.samplesBefore + after * whole.samples) / (whole.samplesBefore + whole.samples);
  const pooledVariance = pooled * (1 - pooled) * (1 / whole.samplesBefore + 1 / whole.samples);
  const ownVariance = (before * (1 - before)) / whole.samplesBefore + (after * (1 - after)) / whole.samples;
  const standardError = Math.sqrt(Math.max(pooledVariance, ownVariance));
  const isSlight = size < Math.max(before, after) / 10 && size < 0.03;
  return { change: after - before, isNoise: !whole.samples || !whole.samplesBefore || !(size > 4.5 * standardError) || isSlight };
}

/**
 * In percentage points, such as "+2.5".
 * @param {number} change
 */
function pointsText(change) {
  const size = Math.abs(100 * change).toFixed(1);
  return size === "0.0" ? size : `${change > 0 ? "+" : "−"}${size}`;
}

/**
 * Such as "12.5%", or "10.0% → 12.5% (+2.5 points, may be noise)".
 * @param {Amount} part
 * @param {ChosenStacks} chosen
 */
function shareText(part, { whole, profile }) {
  const share = percent(part.weight, whole.weight);
  if (!profile.compares) return share;
  const { change, isNoise } = changeOf(part, whole);
  const doubt = isNoise && change !== 0 ? ", may be noise" : "";
  return `${percent(part.weightBefore, whole.weightBefore)} → ${share} (${pointsText(change)} points${doubt})`;
}
