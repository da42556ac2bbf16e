// Shows a result. All that comes from a file, its name included, goes through `textOf`.

const PROBLEMS_AT_FIRST = 8;
const HOTTEST_AT_FIRST = 12;
const MISSING_AT_FIRST = 4;
const MAX_EVENTS = 1000;
const MAX_NAME_IN_TABLE = 110;
const DATA_ELEMENT = ' id="data"';

/** @param {any} problem */
function problemLine(problem) {
  const isNote = problem?.severity === "warning";
  const badge = element("span", `badge ${isNote ? "warning" : "damage"}`, isNote ? "note" : "damage");
  return [badge, element("span", "", `${sentence(problem?.message)} `, element("span", "quiet", `(${codeText(problem)})`))];
}

/**
 * A long name opens.
 * @param {string} name
 */
function nameCell(name) {
  const short = shortName(name, MAX_NAME_IN_TABLE);
  return name.length > MAX_NAME_IN_TABLE ? element("details", "", element("summary", "", short), textOf(name)) : short;
}

/** @param {any} recording */
function amountText(recording) {
  const duration = numberOf(recording.duration_ns);
  return counted(numberOf(recording.samples), "sample") + (duration ? ` over ${timeText(duration)}` : "");
}

/** The one reply of the service: the flame graph's page, and the profile in it. */
class Result {
  /**
   * Throws if the reply is no such page.
   * @param {Upload} upload
   * @param {Blob} body What was sent.
   * @param {string} page
   */
  constructor(upload, body, page) {
    this.upload = upload;
    this.body = body;
    this.page = page;
    const tag = page.indexOf(DATA_ELEMENT);
    if (tag < 0) throw new Error("it is no flame graph");
    const start = page.indexOf(">", tag) + 1;
    this.profile = new Profile(page.slice(start, page.indexOf("<", start)));
    this.event = this.preferredEvent();
  }

  /** The busiest event may be page faults, while "hot" means time to most readers. */
  preferredEvent() {
    const { events, sampledEvents, firstEvent } = this.profile;
    const timed = sampledEvents.filter((index) => {
      const { name, isTime, isWaiting } = events[index];
      return (isTime && !isWaiting) || /(^|\/)(cpu[-_])?cycles\b/.test(name);
    });
    return timed.length === 0 || timed.includes(firstEvent) ? firstEvent : timed[0];
  }

  get eventName() {
    return this.profile.events[this.event]?.name ?? "";
  }

  get chosen() {
    return new ChosenStacks(this.profile, { event: this.event, weight: this.profile.weight });
  }

  /** The recording in a bundle that is shown; the later one of two. */
  get entry() {
    return stringOf(this.profile.head.bundle?.entry);
  }

  /** The bundle's recordings, without the parts of a `--threads` directory. */
  get entries() {
    const names = listOf(this.profile.head.bundle?.members).flatMap((member) => (member?.kind === "recording" ? [stringOf(member.name)] : []));
    return names.filter((name) => !/(^|\/)data\.\d+$/.test(name)).map((name) => name.replace(/\/data$/, ""));
  }

  /**
   * The flame graph, set to start with the chosen event.
   * @param {boolean} isEmbedded
   */
  flameGraph(isEmbedded) {
    const settings = (this.event === this.profile.firstEvent ? "" : ` data-event="${this.event}"`) + (isEmbedded ? " data-embedded" : "");
    return new Blob([this.page.replace(DATA_ELEMENT, DATA_ELEMENT + settings)], { type: "text/html" });
  }

  show() {
    const { profile } = this;
    const hasSamples = profile.sampledEvents.length > 0;
    this.showVerdict(hasSamples);
    this.showMissingSymbols();
    this.showEntries();
    const events = [...new Set([...profile.sampledEvents.slice(0, MAX_EVENTS), ...(hasSamples ? [this.event] : [])])];
    byId("event", HTMLElement).replaceChildren(...events.map((index) => new Option(profile.describeEvent(index), `${index}`, false, index === this.event)));
    byId("compare", HTMLElement).hidden = !hasSamples || this.entries.length > 1;
    this.showEvent();
    for (const part of document.querySelectorAll(".needs-samples")) part.toggleAttribute("hidden", !hasSamples);
  }

  /** @param {boolean} hasSamples */
  showVerdict(hasSamples) {
    const { profile } = this;
    const status = profile.head.status === "complete" ? "complete" : "damaged";
    const meanings = {
      complete: profile.compares ? "Both recordings are well formed, and were read to their ends." : "This recording is well formed, and was read to its end.",
      damaged: profile.compares
        ? "There is damage. All that could be saved is compared here."
        : "This recording is damaged. All that could be saved is shown here, and is in the repaired file.",
    };
    byId("verdict", HTMLElement).className = `card ${status}`;
    showText("name", textOf(this.upload.title));
    showText("status", status);
    showText("meaning", meanings[status]);
    showText("no-samples", hasSamples ? "" : "It has no samples to show. The program may have ended too soon for one, or perf stat made the file. Record with: perf record -g ./app");
    const losses = lossesOf(profile).map((loss) => ({ severity: "warning", code: "lost-samples", message: `${loss} ${LOSS_ADVICE}` }));
    byId("problems", HTMLElement).replaceChildren(...openableList([...losses, ...stackNotesOf(profile), ...problemsOf(profile)], PROBLEMS_AT_FIRST, problemLine));

    const facts = recordingsOf(profile).flatMap(({ prefix, recording }) => {
      const { machine } = recording;
      return [
        [prefix.slice(0, -2) || "Recording", amountText(recording)],
        ["Command", textOf(recording.command)],
        ["Machine", [machine?.hostname, machine?.os_release, machine?.arch, machine?.cpu].map((fact) => textOf(fact)).filter(Boolean).join(", ")],
      ];
    });
    const members = numberOf(profile.head.bundle?.member_count);
    facts.push(["Upload", sizeText(this.body.size) + (members ? `, ${counted(members, "file")}` : "")]);
    byId("facts", HTMLElement).replaceChildren(...facts.flatMap(([name, value]) => (value ? [element("dt", "", name), element("dd", "", value)] : [])));
  }

  showEntries() {
    const { entries, profile, upload } = this;
    const options = entries.map((name) => new Option(textOf(name, 80), name, false, !profile.compares && name === this.entry));
    if (profile.compares || upload.hasPair) options.unshift(new Option("Both, compared", "", false, profile.compares));
    byId("entry", HTMLElement).replaceChildren(...options);
    byId("entry-choice", HTMLElement).hidden = entries.length < 2;
  }

  showMissingSymbols() {
    const missing = missingSymbolsOf(this.profile);
    const lines = openableList(missing, MISSING_AT_FIRST, ({ module, facts, askFor }) => {
      // This page makes the archive itself.
      const file = askFor.replace(/, in one tar or zip with the recording$/, "");
      return [element("code", "", module), element("div", "quiet", facts), element("div", "", `${file === askFor ? "Ask for" : "Add"} ${file}.`)];
    });
    byId("missing-list", HTMLElement).replaceChildren(...lines);
    const unused = listOf(this.profile.head.bundle?.members).filter((member) => member?.used === false && member.kind !== "recording" && member.kind !== "link");
    const names = openableList(unused, MISSING_AT_FIRST, (member) => [element("code", "", textOf(member.name))]);
    byId("unused", HTMLElement).replaceChildren(...(unused.length > 0 ? [element("p", "", "These files were sent, and named nothing:"), ...names] : []));
    byId("missing", HTMLElement).hidden = missing.length === 0;
  }

  /** All that depends on the event. */
  showEvent() {
    const { profile, chosen } = this;
    const event = textOf(this.eventName, 80);
    /** @type {Column<FunctionRow>[]} */
    const columns = [
      { heading: "Function", style: "name", cell: ({ routine }) => nameCell(profile.routines[routine].name) },
      { heading: "Module", style: "module", cell: ({ routine }) => textOf(profile.routines[routine].moduleName, MAX_NAME_IN_TABLE) },
      ...(profile.compares ? changeColumns(chosen, "self") : [shareColumn(chosen, "self"), shareColumn(chosen, "total")]),
    ];
    const caption = profile.compares ? "Largest changes" : profile.events[this.event]?.isWaiting ? "Longest waits" : "Hottest code";
    const rows = sortedFunctions(functionTotals(chosen), "self", chosen);
    const legend = profile.compares ? [element("p", "quiet", CHANGE_LEGEND)] : [];
    byId("hottest", HTMLElement).replaceChildren(...openableTable(`${caption} in ${event}`, columns, rows, HOTTEST_AT_FIRST), ...legend);
    showText("downloads-of", `Download ${event}${profile.compares ? " (pprof and the repaired file: after)" : ""}`);
    showFlameGraph(chosen.members.length > 0 ? this.flameGraph(true) : null);
  }
}

/**
 * The sandbox gives the frame an origin of its own, from which it cannot reach this page or the token.
 * @param {Blob | null} page
 */
function showFlameGraph(page) {
  const old = document.querySelector("iframe");
  if (old) URL.revokeObjectURL(old.src);
  old?.remove();
  if (!page) return;
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.title = "Flame graph";
  frame.src = URL.createObjectURL(page);
  byId("flames", HTMLElement).append(frame);
}
