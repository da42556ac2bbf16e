// Chooses samples, and adds up their weights.

/**
 * @typedef {object} Choice
 * @property {number} event
 * @property {"samples" | "period"} weight
 * @property {Uint8Array} [threads] 1 for each thread to take.
 * @property {number} [from] The first bucket of time.
 * @property {number} [to] The bucket after the last.
 *
 * @typedef {object} Amount
 * @property {number} weight
 * @property {number} samples
 * @property {number} weightBefore Of the earlier recording, if there are two.
 * @property {number} samplesBefore
 * @property {Float64Array} sums For the later recording and then the earlier, the numbers of a `Side`. Only two recordings have them.
 *
 * @typedef {object} Side Some samples of one recording, as in pd_amount of decoder/queries/noise.h.
 * @property {number} weight
 * @property {number} samples
 * @property {number} squares These three are sums over the samples: of their squared weights, of the weights' logarithms, and of those squared.
 * @property {number} logs
 * @property {number} squaredLogs
 */

const SIDE_SIZE = 5;
const AMOUNT_SIZE = 2 * SIDE_SIZE;
const NO_SUMS = new Float64Array(0);

/**
 * Exact at the powers of two, and a straight line between them, as the decoder has it.
 * @param {number} number
 */
function roughLog2(number) {
  const whole = Math.floor(Math.log2(Math.max(number, 1)));
  return whole + number / 2 ** whole - 1;
}

/**
 * @param {Amount} amount
 * @returns {Side[]} The earlier and the later.
 */
function sidesOf({ sums }) {
  return [SIDE_SIZE, 0].map((at) => ({ weight: sums[at], samples: sums[at + 1], squares: sums[at + 2], logs: sums[at + 3], squaredLogs: sums[at + 4] }));
}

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
    this.whole = this.sum(this.members);
  }

  /**
   * Adds a stack to the amount that lies in `sums` from `at` on. In a comparison, a stack's samples weigh about the same.
   * @param {Float64Array} sums
   * @param {number} at
   * @param {number} stack
   */
  addTo(sums, at, stack) {
    const side = at + SIDE_SIZE * this.profile.stacks.isBefore[stack];
    const weight = this.weights[stack];
    const samples = this.samples[stack];
    sums[side] += weight;
    sums[side + 1] += samples;
    if (!this.profile.compares || samples === 0) return;
    const log = roughLog2(weight / samples);
    sums[side + 2] += weight ** 2 / samples;
    sums[side + 3] += samples * log;
    sums[side + 4] += samples * log ** 2;
  }

  /**
   * @param {Float64Array} sums
   * @param {number} at
   * @returns {Amount}
   */
  amountAt(sums, at) {
    const kept = this.profile.compares ? sums.slice(at, at + AMOUNT_SIZE) : NO_SUMS;
    return { weight: sums[at], samples: sums[at + 1], weightBefore: sums[at + SIDE_SIZE], samplesBefore: sums[at + SIDE_SIZE + 1], sums: kept };
  }

  /**
   * @param {Uint32Array} stacks
   * @param {{from: number, to: number}[]} ranges Of places in `stacks`.
   */
  sum(stacks, ranges = [{ from: 0, to: stacks.length }]) {
    if (this.profile.compares) {
      const sums = new Float64Array(AMOUNT_SIZE);
      for (const { from, to } of ranges) stacks.subarray(from, to).forEach((stack) => this.addTo(sums, 0, stack));
      return this.amountAt(sums, 0);
    }
    // This runs for every box at each step of a drag over the time axis.
    let weight = 0;
    let samples = 0;
    for (const { from, to } of ranges) {
      for (let i = from; i < to; i++) {
        weight += this.weights[stacks[i]];
        samples += this.samples[stacks[i]];
      }
    }
    return { weight, samples, weightBefore: 0, samplesBefore: 0, sums: NO_SUMS };
  }
}

/** Sums by key. A stack counts once for a key, so recursion adds nothing. */
class Tally {
  /**
   * @param {ChosenStacks} chosen
   * @param {number} keys
   */
  constructor(chosen, keys) {
    this.chosen = chosen;
    this.sums = new Float64Array(AMOUNT_SIZE * keys);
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
    this.chosen.addTo(this.sums, AMOUNT_SIZE * key, stack);
  }

  /** @param {number} key */
  amountOf(key) {
    return this.chosen.amountAt(this.sums, AMOUNT_SIZE * key);
  }

  /** Those that were added to. */
  keys() {
    return [...this.lastStack.keys()].filter((key) => this.lastStack[key] >= 0);
  }
}

/**
 * Such as "1.25 s" or "3.4M".
 * @param {number} weight
 * @param {ChosenStacks} chosen
 */
function shortWeightText(weight, { profile, choice }) {
  return choice.weight === "period" && profile.events[choice.event]?.isTime ? timeText(weight, 3) : compactText(weight, 5);
}
