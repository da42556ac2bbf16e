// Reads the stacks of the worker's data, which docs/flamegraph.md describes. None of it is trusted.

/**
 * @typedef {object} Numbering The profile's own numbers for those of one recording.
 * @property {number[]} events
 * @property {number[]} threads
 * @property {number[]} threadFrames The frame that stands for each thread's name.
 * @property {number[]} frames
 * @property {number} buckets
 *
 * @typedef {object} Stacks Parallel arrays, with an entry for each stack.
 * @property {number} count
 * @property {Uint32Array} frames Each stack's thread and then its frames, end to end.
 * @property {Uint32Array} start Where a stack begins in `frames`; one more entry ends the last.
 * @property {Uint32Array} event
 * @property {Uint32Array} thread
 * @property {Uint8Array} isBefore 1 if it is from the earlier of two recordings.
 * @property {Uint32Array} firstSpan Where a stack begins in `spans`; one more entry ends the last.
 * @property {{bucket: Uint16Array, samples: Float64Array, period: Float64Array}} spans When its samples were taken.
 *   A span with no samples is the part of one wait that lies before the bucket in which it ends.
 */

// Shared prefixes let a few bytes stand for many frames, so their sum needs a limit of its own.
const MAX_FRAMES = 1 << 27;

class NumberReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  next() {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 63; scale *= 128) {
      if (this.done) throw new Error("it ends inside a stack");
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error("a number is too long");
  }

  /** @param {number} count */
  skip(count) {
    const { bytes } = this;
    let { at } = this;
    for (; count > 0 && at < bytes.length; at++) count -= 1 - (bytes[at] >> 7);
    if (count > 0) throw new Error("it ends inside a stack");
    this.at = at;
  }

  /**
   * @param {number} limit
   * @param {string} what
   */
  below(limit, what) {
    const value = this.next();
    if (value >= limit) throw new Error(`${what} is out of range`);
    return value;
  }
}

/**
 * Finds how much room the stacks need.
 * @param {Uint8Array} bytes
 */
function measureStacks(bytes) {
  const reader = new NumberReader(bytes);
  const size = { stacks: 0, frames: 0, spans: 0 };
  for (let depth = 0; !reader.done; size.stacks++) {
    reader.next();
    reader.next();
    const shared = reader.below(depth + 1, "a shared prefix");
    const fresh = reader.next();
    reader.skip(fresh);
    const spans = reader.next();
    reader.skip(3 * spans);
    depth = shared + fresh;
    size.frames += 1 + depth;
    size.spans += spans;
    if (size.frames > MAX_FRAMES) throw new Error(`it has over ${grouped(MAX_FRAMES)} frames`);
  }
  return size;
}

/**
 * @param {Uint8Array} bytes
 * @param {Numbering} shown
 * @param {Numbering} before
 * @returns {Stacks}
 */
function readStacks(bytes, shown, before) {
  const size = measureStacks(bytes);
  const count = size.stacks;
  const frames = new Uint32Array(size.frames);
  const start = new Uint32Array(count + 1);
  const event = new Uint32Array(count);
  const thread = new Uint32Array(count);
  const isBefore = new Uint8Array(count);
  const firstSpan = new Uint32Array(count + 1);
  const bucket = new Uint16Array(size.spans);
  const samples = new Float64Array(size.spans);
  const period = new Float64Array(size.spans);
  const events = [...shown.events, ...before.events];
  const reader = new NumberReader(bytes);
  for (let i = 0, at = 0, span = 0; i < count; i++) {
    const ownEvent = reader.below(events.length, "an event");
    isBefore[i] = Number(ownEvent >= shown.events.length);
    const numbering = isBefore[i] ? before : shown;
    const ownThread = reader.below(numbering.threads.length, "a thread");
    event[i] = events[ownEvent];
    thread[i] = numbering.threads[ownThread];
    frames[at++] = numbering.threadFrames[ownThread];
    const shared = reader.next();
    for (let k = 1; k <= shared; k++) frames[at++] = frames[start[i - 1] + k];
    for (let fresh = reader.next(); fresh > 0; fresh--) {
      frames[at++] = numbering.frames[reader.below(numbering.frames.length, "a frame")];
    }
    for (const end = span + reader.next(); span < end; span++) {
      bucket[span] = reader.below(numbering.buckets || 1, "a time");
      samples[span] = reader.next();
      period[span] = reader.next();
    }
    start[i + 1] = at;
    firstSpan[i + 1] = span;
  }
  return { count, frames, start, event, thread, isBefore, firstSpan, spans: { bucket, samples, period } };
}
