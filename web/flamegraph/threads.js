// Threads, their names and their processes: for the menu, and for the description of a box.

const MAX_OPTIONS = 1000;
const MAX_OPTION_TEXT = 60;
const MAX_PROCESSES_NAMED = 3;

class Threads {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** A process has the last name of its first thread. */
    this.processNames = new Map(profile.threads.filter(({ pid, tid, isBefore }) => pid === tid && !isBefore).map((thread) => [thread.pid, this.nameOf(thread)]));
  }

  /** @param {Thread} thread */
  nameOf({ routine }) {
    return textOf(this.profile.routines[routine].name, MAX_OPTION_TEXT);
  }

  /** @param {number | null} pid */
  processText(pid) {
    return `${this.processNames.get(pid) ?? "process"} ${pid}`;
  }

  /**
   * The menu's values that include a thread, each with its text. Ids differ between two recordings.
   * @param {number} index
   * @returns {{group: string, value: string, text: string}[]}
   */
  optionsFor(index) {
    const thread = this.profile.threads[index];
    const name = this.nameOf(thread);
    const options = [{ group: "By name", value: `name-${thread.routine}`, text: name }];
    if (this.profile.compares || thread.tid === null) return options;
    if (thread.pid !== null) options.push({ group: "By process", value: `process-${thread.pid}`, text: this.processText(thread.pid) });
    const process = thread.pid === null ? "" : ` in ${this.processText(thread.pid)}`;
    return [...options, { group: "By thread", value: `thread-${index}`, text: `${name} ${thread.tid}${process}` }];
  }

  /**
   * 1 for each thread that a value of the menu takes.
   * @param {string} value
   */
  takenBy(value) {
    if (value === "") return undefined;
    return Uint8Array.from(this.profile.threads, (_, index) => Number(this.optionsFor(index).some((option) => option.value === value)));
  }

  /**
   * Offers the busiest threads of an event, and `wanted` even if it has no samples there. Returns the value that the menu now has.
   * @param {HTMLSelectElement} menu
   * @param {number} event
   * @param {string} wanted
   */
  fillMenu(menu, event, wanted) {
    const chosen = new ChosenStacks(this.profile, { event, weight: "samples" });
    const byThread = new Float64Array(this.profile.threads.length);
    for (const stack of chosen.members) byThread[this.profile.stacks.thread[stack]] += chosen.samples[stack];
    /** @type {Map<string, {group: string, value: string, text: string, samples: number}>} */
    const options = new Map();
    byThread.forEach((samples, index) => {
      for (const option of samples || wanted ? this.optionsFor(index) : []) {
        if (!samples && option.value !== wanted) continue;
        options.set(option.value, { ...option, samples: samples + (options.get(option.value)?.samples ?? 0) });
      }
    });
    const busiest = [...options.values()].sort((a, b) => b.samples - a.samples);
    menu.replaceChildren(new Option("All threads", ""));
    for (const label of ["By name", "By process", "By thread"]) {
      const listed = busiest.filter(({ group }) => group === label).filter(({ value }, place) => place < MAX_OPTIONS || value === wanted);
      const group = Object.assign(document.createElement("optgroup"), { label });
      group.append(...listed.map(({ text, samples, value }) => new Option(`${text} (${counted(samples, "sample")})`, value)));
      if (listed.length > 0) menu.append(group);
    }
    return (menu.value = options.has(wanted) ? wanted : "");
  }

  /**
   * Such as "2 threads in app 7".
   * @param {Uint32Array} stacks
   */
  describe(stacks) {
    const { threads, stacks: { thread } } = this.profile;
    const numbers = new Set();
    for (const stack of stacks) numbers.add(thread[stack]);
    const members = [...numbers].map((index) => threads[index]).filter(({ pid, isBefore }) => pid !== null && !isBefore);
    const pids = [...new Set(members.map(({ pid }) => pid))];
    if (pids.length === 0) return "";
    const rest = pids.length > MAX_PROCESSES_NAMED ? ` and ${grouped(pids.length - MAX_PROCESSES_NAMED)} more` : "";
    const processes = pids.slice(0, MAX_PROCESSES_NAMED).map((pid) => this.processText(pid));
    return `${counted(new Set(members.map(({ tid }) => tid)).size, "thread")} in ${processes.join(", ")}${rest}`;
  }
}
