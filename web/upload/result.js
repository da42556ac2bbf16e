// Shows a result. All that comes from a file, its name included, goes through `textOf`.

const PROBLEMS_AT_FIRST = 8;
const HOTTEST_AT_FIRST = 12;
const MISSING_AT_FIRST = 4;
const MAX_EVENTS = 1000;
const MAX_NAME_IN_TABLE = 110;
const DATA_ELEMENT = ' id="data"';

// The values in the menu of recordings that are no recording's number.
const COMPARED = "compared";
const MERGED = "merged";

const SYMBOL_FILE_KINDS = ["elf", "jit-map", "jitdump", "kallsyms"];

/** @param {any} problem */
function problemLine(problem) {
  const isNote = problem?.severity === "warning";
  const badge = element("span", `badge ${isNote ? "warning" : "damage"}`, isNote ? "note" : "damage");
  return [badge, element("span", "", `${sentence(problem?.message)} `, element("span", "quiet", `(${codeText(problem)})`))];
}

/**
 * A long name opens.
 * @param {Routine} routine
 * @param {Map<Routine, string>} namesakes
 */
function nameCell(routine, namesakes) {
  const short = [shortName(routine.name, MAX_NAME_IN_TABLE), ...namesakeLine(namesakes.get(routine))];
  return routine.name.length > MAX_NAME_IN_TABLE ? element("details", "", element("summary", "", ...short), textOf(routine.name)) : element("span", "", ...short);
}

/** @param {any} recording */
function amountText(recording) {
  const duration = numberOf(recording.duration_ns);
  return counted(numberOf(recording.samples), "sample") + (duration ? ` over ${timeText(duration)}` : "");
}

/**
 * An attribute of an HTML element. Every character that could end it is written as a number.
 * @param {string} name
 * @param {string} value
 */
function attribute(name, value) {
  return ` ${name}="${value.replace(/[^\w .=-]/gu, (character) => `&#${character.codePointAt(0)};`)}"`;
}

/** The one reply of the service: the flame graph's page, and the profile in it. */
class Result {
  /** Steps of the history outlast a reload, so the id must not come again after one. */
  id = `${performance.timeOrigin + performance.now()}`;
  /** Of the flame graph. The rest of the page follows its event. */
  view = DEFAULT_VIEW;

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
  }

  get event() {
    return indexIn(this.view.event, this.profile.events.length) ?? this.profile.firstEvent;
  }

  get eventName() {
    return this.profile.events[this.event]?.name ?? "";
  }

  get chosen() {
    return new ChosenStacks(this.profile, { event: this.event, weight: this.profile.weight });
  }

  /** The recording in a bundle that is shown; the later one of two. Empty if several are added up. */
  get entry() {
    return this.profile.merged ? "" : stringOf(this.profile.head.bundle?.entry);
  }

  /** The two recordings that are compared, or else the two to start with. */
  get pair() {
    const { entries, entry, profile } = this;
    if (profile.compares) return { before: stringOf(profile.head.before.entry), after: entry };
    if (entries.includes(`${entry}.old`)) return { before: `${entry}.old`, after: entry };
    return entry.endsWith(".old") && entries.includes(entry.slice(0, -4)) ? { before: entry, after: entry.slice(0, -4) } : { before: entries[0], after: entries[1] };
  }

  /** The bundle's recordings, without the parts of a `--threads` directory. */
  get entries() {
    const names = listOf(this.profile.head.bundle?.members).flatMap((member) => (member?.kind === "recording" && member.state !== "replaced" ? [stringOf(member.name)] : []));
    return names.filter((name) => !/(^|\/)data\.\d+$/.test(name)).map((name) => name.replace(/\/data$/, ""));
  }

  /**
   * The flame graph, with the upload's name, and set to start with the present view.
   * @param {boolean} isEmbedded
   */
  flameGraph(isEmbedded) {
    const settings = attribute("data-name", this.upload.title) + attribute("data-view", textOfView(this.view)) + (isEmbedded ? " data-embedded" : "");
    return new Blob([this.page.replace(DATA_ELEMENT, () => DATA_ELEMENT + settings)], { type: "text/html" });
  }

  /**
   * For Back and Forward within this result, while it is shown.
   * @param {View} view
   */
  showView(view) {
    const { event } = this;
    this.view = view;
    if (this.event !== event) this.showEvent();
    else document.querySelector("iframe")?.contentWindow?.postMessage({ view: textOfView(view) }, "*");
  }

  show() {
    const { profile } = this;
    const hasSamples = profile.sampledEvents.length > 0;
    this.showVerdict(hasSamples);
    this.showMissingSymbols();
    this.showEntries();
    const events = [...new Set([...profile.sampledEvents.slice(0, MAX_EVENTS), ...(hasSamples ? [this.event] : [])])];
    byId("event", HTMLElement).replaceChildren(...events.map((index) => new Option(profile.describeEvent(index), `${index}`)));
    byId("compare", HTMLElement).hidden = !hasSamples || profile.compares || profile.merged > 0;
    byId("repair", HTMLElement).hidden = profile.merged > 0;
    this.showEvent();
    for (const part of document.querySelectorAll(".needs-samples")) part.toggleAttribute("hidden", !hasSamples);
  }

  /** @param {boolean} hasSamples */
  showVerdict(hasSamples) {
    const { profile } = this;
    const status = profile.head.status === "complete" ? "complete" : "damaged";
    const several = profile.compares ? "Both recordings" : profile.merged && "All recordings";
    const meanings = {
      complete: several ? `${several} are well formed, and were read to their ends.` : "This recording is well formed, and was read to its end.",
      damaged: several ? "There is damage. All that could be saved is shown here." : "This recording is damaged. All that could be saved is shown here, and is in the repaired file.",
    };
    byId("verdict", HTMLElement).className = `card ${status}`;
    showText("name", textOf(this.upload.title));
    showText("status", status);
    showText("meaning", meanings[status]);
    showText("damage", damageOf(profile).map(({ extent, advice }) => `${extent} ${advice}`).join(" "));
    showText("no-samples", hasSamples ? "" : "It has no samples to show. The program may have ended too soon for one, or perf stat made the file. Record with: perf record -g ./app");
    const strays = this.strayFiles.map((name) => ({ severity: "warning", code: "not-used", message: `“${name}” is no recording and no symbol file, so it was not used` }));
    const losses = lossesOf(profile).map((loss) => ({ severity: "warning", code: "lost-samples", message: `${loss} ${LOSS_ADVICE}` }));
    byId("problems", HTMLElement).replaceChildren(...openableList([...strays, ...losses, ...stackNotesOf(profile), ...problemsOf(profile)], PROBLEMS_AT_FIRST, problemLine));

    const facts = recordingsOf(profile).flatMap(({ prefix, recording }) => {
      const { machine } = recording;
      return [
        [prefix.slice(0, -2) || (profile.merged ? counted(profile.merged, "recording") : "Recording"), amountText(recording)],
        ["Command", textOf(recording.command)],
        ["Machine", [machine?.hostname, machine?.os_release, machine?.arch, machine?.cpu].map((fact) => textOf(fact)).filter(Boolean).join(", ")],
      ];
    });
    const members = numberOf(profile.head.bundle?.member_count);
    facts.push(["Upload", sizeText(this.body.size) + (members ? `, ${counted(members, "file")}` : "")]);
    byId("facts", HTMLElement).replaceChildren(...facts.flatMap(([name, value]) => (value ? [element("dt", "", name), element("dd", "", value)] : [])));
  }

  showEntries() {
    const { entries, pair, profile } = this;
    const options = () => entries.map((name, index) => new Option(textOf(name, 80), `${index}`));
    const [compared, merged] = entries.length === 2 ? ["Both, compared", "Both, added up"] : ["Two, compared", `All ${grouped(entries.length)}, added up`];
    const menu = byId("entry", HTMLSelectElement);
    menu.replaceChildren(new Option(compared, COMPARED), new Option(merged, MERGED), ...options());
    menu.value = profile.compares ? COMPARED : profile.merged ? MERGED : `${entries.indexOf(this.entry)}`;
    byId("entry-choice", HTMLElement).hidden = entries.length < 2;
    for (const [side, entry] of Object.entries(pair)) {
      byId(side, HTMLSelectElement).replaceChildren(...options());
      byId(side, HTMLSelectElement).value = `${entries.indexOf(entry)}`;
    }
    byId("pair", HTMLElement).hidden = !profile.compares;
  }

  /**
   * What to ask the service for, when a value in the menu of recordings is chosen.
   * @param {string} value
   * @returns {Query}
   */
  queryFor(value) {
    return value === COMPARED ? this.pair : value === MERGED ? { merge: "true" } : { entry: this.entries[Number(value)] };
  }

  /** The names of files that were picked out one by one, perhaps to be compared, and are of no known kind. */
  get strayFiles() {
    const picked = new Set(this.upload.sources.map(({ path }) => path).filter((path) => folderOf(path) === ""));
    return listOf(this.profile.head.bundle?.members).filter((member) => member?.kind === "other" && picked.has(member.name)).map(({ name }) => name);
  }

  /**
   * The names of the files that gave nothing, if they could have or if the user picked them out: an archive holds many others.
   * Two bundles have most libraries in common, and of such copies, or of a link and its target, only one is read.
   */
  get unusedFiles() {
    const picked = new Map(this.upload.sources.map(({ path, file }) => [path, file.name]));
    const members = listOf(this.profile.head.bundle?.members);
    const read = new Set(members.filter((member) => member?.used).map(({ kind, size }) => `${kind} ${size}`));
    return members
      .filter((member) => member?.used === false && member.state !== "replaced" && member.kind !== "recording" && !read.has(`${member.kind} ${member.size}`))
      .filter(({ name, kind }) => picked.has(name) || SYMBOL_FILE_KINDS.includes(kind))
      .map(({ name }) => picked.get(name) ?? name);
  }

  showMissingSymbols() {
    const missing = missingSymbolsOf(this.profile);
    const lines = openableList(missing, MISSING_AT_FIRST, ({ module, facts, askFor }) => {
      // This page makes the archive itself.
      const file = askFor.replace(/, in one tar or zip with the recording$/, "");
      return [element("code", "", module), element("div", "quiet", facts), element("div", "", `${file === askFor ? "Ask for" : "Add"} ${file}.`)];
    });
    showText("pack-advice", lacksFiles(this.profile) ? PACK_ADVICE : "");
    byId("missing-list", HTMLElement).replaceChildren(...lines);
    const unused = this.unusedFiles;
    const names = openableList(unused, MISSING_AT_FIRST, (name) => [element("code", "", textOf(name))]);
    byId("unused", HTMLElement).replaceChildren(...(unused.length > 0 ? [element("p", "", "These files were sent, and named nothing:"), ...names] : []));
    byId("missing", HTMLElement).hidden = missing.length === 0;
  }

  /** All that depends on the event. */
  showEvent() {
    const { profile, chosen } = this;
    const event = textOf(this.eventName, 80);
    const order = usualOrderOf(chosen);
    const namesakes = namesakesOf(profile, MAX_NAME_IN_TABLE);
    byId("event", HTMLSelectElement).value = `${this.event}`;
    showText("totals", totalsText(chosen));
    /** @type {Column<FunctionRow>[]} */
    const columns = [
      { heading: "Function", style: "name", cell: ({ routine }) => nameCell(profile.routines[routine], namesakes) },
      { heading: "Module", style: "module", cell: ({ routine }) => textOf(profile.routines[routine].moduleName, MAX_NAME_IN_TABLE) },
      ...(profile.compares ? changeColumns(chosen, order) : [shareColumn(chosen, "self"), shareColumn(chosen, "total")]),
    ];
    const caption = profile.compares ? "What changed" : profile.events[this.event]?.isWaiting ? "Longest waits" : "Hottest code";
    const rows = sortedFunctions(functionTotals(chosen), order, chosen);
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
