// Makes a profile of the worker's data. Two recordings share one set of events and functions.

/**
 * @typedef {"user" | "kernel" | "unnamed" | "thread"} Kind
 *
 * @typedef {object} Routine A function, or the name of some threads. Its strings are as in the file.
 * @property {string} name
 * @property {string} module
 * @property {string} moduleName
 * @property {Kind} kind
 * @property {string} [definition] Such as "src/parse.c:20"; empty if that is unknown.
 * @property {string} [address] In its module.
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {boolean} isTime Its periods are nanoseconds.
 * @property {boolean} isWaiting
 * @property {boolean} hasTimes Some versions of perf add up waits, and do not say when they were.
 * @property {number} samples
 * @property {number} samplesBefore
 * @property {Record<string, any>} [noise] For each weight, if the event is compared.
 *
 * @typedef {{routine: number, pid: number | null, tid: number | null, isBefore: boolean}} Thread
 */

const MAX_BUCKETS = 4096;
const FLAG_KERNEL = 1;
const FLAG_UNNAMED = 2;

/** The events whose samples are waits of some kind, and what to say after their time. */
const WAITING_WORDS = new Map([["off-cpu", "waiting"], ["offcpu-time", "waiting"], ["runqueue", "waiting for a CPU"], ["syscalls", "in system calls"]]);

// A label is what a box stands for: a routine's number, shifted left, and these marks.
const INLINED = 1;
const GUESSED = 2;
const MARK_BITS = 2;

/**
 * @template T
 * @param {T[]} list
 * @param {unknown} index
 */
function itemAt(list, index) {
  return typeof index === "number" ? list[index] : undefined;
}

/**
 * @param {string} base64
 * @returns {Uint8Array}
 */
function bytesOf(base64) {
  // Browsers from 2025 on have a faster way.
  if ("fromBase64" in Uint8Array && typeof Uint8Array.fromBase64 === "function") return Uint8Array.fromBase64(base64);
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

class Profile {
  /** @type {ProfileEvent[]} */
  events = [];
  /** @type {Thread[]} */
  threads = [];
  /** @type {Routine[]} */
  routines = [];
  /** @type {{label: number, file: string, line: number}[]} */
  frames = [];
  /** @type {Map<string | number, number>} */
  #shared = new Map();

  /**
   * Throws an Error that says what is wrong with data that cannot be shown.
   * @param {string} base64
   */
  constructor(base64) {
    const bytes = bytesOf(base64);
    const headSize = bytes.indexOf(10) + 1;
    if (headSize === 0) throw new Error("it has no head");
    /** @type {Record<string, any>} */
    this.head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headSize)));
    if (this.head?.schema !== 2) throw new Error("its schema is unknown");

    this.compares = listOf(this.head.before?.events).length > 0;
    /** How many recordings were added up; 0 unless that was asked for. */
    this.merged = numberOf(this.head.merged);
    /** @type {"samples" | "period"} */
    this.weight = this.head.weight === "samples" ? "samples" : "period";
    /** With `--weight field:NAME`, the periods are that field's values. */
    this.periodName = this.head.weight === "samples" ? "period" : String(this.head.weight);
    this.firstEvent = itemAt(listOf(this.head.events), this.head.event) === undefined ? 0 : Number(this.head.event);
    const shown = this.#addRecording(this.head, false);
    const before = this.#addRecording(this.compares ? this.head.before : {}, true);
    this.bucketTime = numberOf(this.head.bucket_ns);
    this.startTime = Number.isFinite(this.head.start_ns) ? Number(this.head.start_ns) : 0;
    /** 0 if there is no time axis. */
    this.buckets = this.compares || shown.buckets < 2 ? 0 : shown.buckets;
    this.labelOfFrame = Uint32Array.from(this.frames, ({ label }) => label);
    this.stacks = readStacks(bytes.subarray(headSize), shown, before);
    this.#countSamples();
  }

  /**
   * @param {any} recording
   * @param {boolean} isBefore
   * @returns {Numbering}
   */
  #addRecording(recording, isBefore) {
    const [paths, moduleNames, files, definitions, matches] = ["modules", "module_names", "files", "definitions", "matches"].map((key) => listOf(recording[key]));
    const routines = listOf(recording.frames).map((entry, index) => {
      const [name, module, bits] = listOf(entry);
      const flags = numberOf(bits);
      const path = stringOf(itemAt(paths, module));
      const [file, line, address] = listOf(definitions[index]);
      /** @type {Routine} */
      const routine = {
        name: stringOf(name),
        module: path,
        moduleName: stringOf(itemAt(moduleNames, module)) || baseName(path),
        kind: flags & FLAG_KERNEL ? "kernel" : flags & FLAG_UNNAMED ? "unnamed" : "user",
        definition: stringOf(itemAt(files, file)) + (numberOf(line) ? `:${line}` : ""),
        address: stringOf(address),
      };
      return this.compares ? this.#addShared(numberOf(matches[index]), routine) : this.routines.push(routine) - 1;
    });
    const frames = routines.map((routine) => this.#addFrame(routine));
    for (const entry of listOf(recording.lines)) {
      const [owner, marks, file, line] = listOf(entry);
      const routine = itemAt(routines, owner);
      if (routine === undefined) throw new Error("a function is out of range");
      frames.push(this.#addFrame(routine, numberOf(marks) & (INLINED | GUESSED), stringOf(itemAt(files, file)), numberOf(line)));
    }
    const threads = listOf(recording.threads).map((thread) => {
      const name = stringOf(thread?.name);
      const routine = this.#addShared(name, { name, module: "", moduleName: "", kind: "thread" });
      const [pid, tid] = [thread?.pid, thread?.tid].map((id) => (Number.isInteger(id) && id >= 0 ? id : null));
      return this.threads.push({ routine, pid, tid, isBefore }) - 1;
    });
    return {
      events: this.#addEvents(recording, isBefore),
      threads,
      threadFrames: threads.map((thread) => this.#addFrame(this.threads[thread].routine)),
      frames,
      buckets: Math.min(Math.floor(numberOf(recording.buckets)), MAX_BUCKETS),
    };
  }

  /**
   * Threads of one name are one routine, and so are the functions that two recordings have in common.
   * @param {string | number} key A thread's name, or a function's number in `matches`.
   * @param {Routine} routine
   */
  #addShared(key, routine) {
    let number = this.#shared.get(key);
    if (number === undefined) this.#shared.set(key, (number = this.routines.push(routine) - 1));
    return number;
  }

  /** @param {number} routine */
  #addFrame(routine, marks = 0, file = "", line = 0) {
    return this.frames.push({ label: (routine << MARK_BITS) | marks, file, line }) - 1;
  }

  /**
   * An earlier event joins the later one that it is compared with.
   * @param {any} recording
   * @param {boolean} isBefore
   */
  #addEvents(recording, isBefore) {
    const pairs = new Map(listOf(this.head.pairs).map((pair) => [pair?.before, pair]));
    return listOf(recording.events).map((event, index) => {
      const pair = isBefore && pairs.get(index);
      const partner = itemAt(this.events, pair?.after);
      if (partner) {
        partner.noise = pair;
        return Number(pair.after);
      }
      const name = stringOf(event?.name);
      const isWaiting = WAITING_WORDS.has(name);
      return this.events.push({ name, isTime: event?.unit === "ns", isWaiting, hasTimes: !isWaiting, samples: 0, samplesBefore: 0 }) - 1;
    });
  }

  #countSamples() {
    const { count, event, isBefore, firstSpan, spans } = this.stacks;
    for (let i = 0; i < count; i++) {
      const counts = this.events[event[i]];
      for (let span = firstSpan[i]; span < firstSpan[i + 1]; span++) {
        if (isBefore[i]) counts.samplesBefore += spans.samples[span];
        else counts.samples += spans.samples[span];
        if (spans.bucket[span] > 0) counts.hasTimes = true;
      }
    }
  }

  /**
   * When a bucket begins, in nanoseconds from the first sample, as `--time` counts.
   * @param {number} bucket
   */
  timeOf(bucket) {
    return this.startTime + bucket * this.bucketTime;
  }

  /**
   * The bucket that begins nearest to a time.
   * @param {number} time
   */
  bucketAt(time) {
    return Math.round((time - this.startTime) / this.bucketTime);
  }

  /** The numbers of the events that have samples. */
  get sampledEvents() {
    return this.events.flatMap(({ samples, samplesBefore }, index) => (samples + samplesBefore > 0 ? [index] : []));
  }

  /**
   * Such as "cycles (120 samples)".
   * @param {number} index
   */
  describeEvent(index) {
    const { name, samples, samplesBefore } = this.events[index];
    return `${textOf(name, 80)} (${this.compares ? `${grouped(samplesBefore)} → ` : ""}${counted(samples, "sample")})`;
  }
}
