// Reads the worker's data, which docs/flamegraph.md describes. None of it is trusted.

/**
 * @typedef {"user" | "kernel" | "unnamed" | "thread"} Kind
 * @typedef {{name: string, module: string, kind: Kind}} Label What a box stands for.
 *
 * @typedef {object} Stacks Parallel arrays, with an entry for each stack.
 * @property {number} count
 * @property {Uint32Array} labels Each stack's thread and then its frames, end to end.
 * @property {Uint32Array} start Where a stack begins in `labels`; one more entry ends the last.
 * @property {Uint32Array} event
 * @property {Uint32Array} thread
 * @property {Float64Array} samples
 * @property {Float64Array} period
 *
 * @typedef {object} Profile
 * @property {Record<string, unknown>} head
 * @property {string[]} events
 * @property {{name: string, tid: unknown, label: number}[]} threads
 * @property {Label[]} labels
 * @property {Stacks} stacks
 */

// Shared prefixes let a few bytes stand for many frames, so their sum needs a limit of its own.
const MAX_FRAMES = 1 << 27;
const FLAG_KERNEL = 1;
const FLAG_UNNAMED = 2;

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

/** Gives equal labels one number. */
class LabelTable {
  /** @type {Label[]} */
  labels = [];
  /** @type {Map<string, number>} */
  numbers = new Map();

  /** @param {Label} label */
  add(label) {
    const key = `${label.kind}\n${label.module}\n${label.name}`;
    let number = this.numbers.get(key);
    if (number === undefined) this.numbers.set(key, (number = this.labels.push(label) - 1));
    return number;
  }
}

/** @param {string} base64 */
function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/**
 * Finds how much room the stacks need.
 * @param {Uint8Array} bytes
 */
function measureStacks(bytes) {
  const reader = new NumberReader(bytes);
  let count = 0;
  let frames = 0;
  for (let depth = 0; !reader.done; count++) {
    reader.next();
    reader.next();
    const shared = reader.below(depth + 1, "a shared prefix");
    const fresh = reader.next();
    for (let i = 0; i < fresh + 2; i++) reader.next();
    depth = shared + fresh;
    frames += 1 + depth;
    if (frames > MAX_FRAMES) throw new Error(`it has over ${grouped(MAX_FRAMES)} frames`);
  }
  return { count, frames };
}

/**
 * @param {Uint8Array} bytes
 * @param {number} eventCount
 * @param {Profile["threads"]} threads
 * @param {number[]} frameLabels
 * @returns {Stacks}
 */
function readStacks(bytes, eventCount, threads, frameLabels) {
  const { count, frames } = measureStacks(bytes);
  const labels = new Uint32Array(frames);
  const start = new Uint32Array(count + 1);
  const event = new Uint32Array(count);
  const thread = new Uint32Array(count);
  const samples = new Float64Array(count);
  const period = new Float64Array(count);
  const reader = new NumberReader(bytes);
  for (let i = 0, at = 0; i < count; i++) {
    event[i] = reader.below(eventCount, "an event");
    thread[i] = reader.below(threads.length, "a thread");
    labels[at++] = threads[thread[i]].label;
    const shared = reader.next();
    for (let k = 1; k <= shared; k++) labels[at++] = labels[start[i - 1] + k];
    for (let fresh = reader.next(); fresh > 0; fresh--) {
      labels[at++] = frameLabels[reader.below(frameLabels.length, "a frame")];
    }
    samples[i] = reader.next();
    period[i] = reader.next();
    start[i + 1] = at;
  }
  return { count, labels, start, event, thread, samples, period };
}

/**
 * Throws an Error that says what is wrong with data that cannot be shown.
 * @param {string} base64
 * @returns {Profile}
 */
function readProfile(base64) {
  const bytes = bytesOf(base64);
  const headSize = bytes.indexOf(10) + 1;
  if (headSize === 0) throw new Error("it has no head");
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headSize)));
  if (head?.schema !== 1) throw new Error("its schema is unknown");

  const table = new LabelTable();
  const modules = listOf(head.modules).map(textOf);
  const events = listOf(head.events).map((event) => textOf(event?.name));
  const threads = listOf(head.threads).map((thread) => {
    const name = textOf(thread?.name);
    return { name, tid: thread?.tid, label: table.add({ name, module: "", kind: "thread" }) };
  });
  const frameLabels = listOf(head.frames).map((frame) => {
    const [name, module, bits] = listOf(frame);
    const flags = numberOf(bits);
    return table.add({
      name: textOf(name),
      module: (Number.isInteger(module) && modules[module]) || "",
      kind: flags & FLAG_KERNEL ? "kernel" : flags & FLAG_UNNAMED ? "unnamed" : "user",
    });
  });
  const stacks = readStacks(bytes.subarray(headSize), events.length, threads, frameLabels);
  return { head, events, threads, labels: table.labels, stacks };
}
