// The files that can be saved from a result. Only pprof and the repaired file need the service again.

/**
 * @typedef {object} Download
 * @property {string} title
 * @property {string} suffix
 * @property {(result: Result, ask: (target: string) => Promise<Blob>) => Blob | Promise<Blob>} make
 */

/** @type {Record<string, Download>} */
const DOWNLOADS = {
  pprof: {
    title: "pprof file",
    suffix: ".pb.gz",
    make: ({ entry, eventName, profile, upload }, ask) =>
      ask(targetOf("pprof", { entry, merge: upload.query.merge, event: profile.sampledEvents.length > 1 ? eventName : "" })),
  },
  folded: { title: "folded stacks", suffix: ".folded.txt", make: ({ chosen }) => foldedStacks(chosen) },
  flamegraph: { title: "flame graph", suffix: ".html", make: (result) => result.flameGraph(false) },
  repair: { title: "repaired file", suffix: ".repaired.data", make: ({ entry }, ask) => ask(targetOf("repair", { entry })) },
};

/**
 * Such as "perf.cycles.pb.gz". The repaired file holds every event.
 * @param {Result} result
 * @param {Download} download
 */
function fileNameFor({ entry, upload, eventName, profile }, download) {
  const stem = profile.merged ? "merged" : baseName(entry || upload.sources[0].path).replace(/(\.data)?(\.gz|\.zst)?$/, "");
  const event = download === DOWNLOADS.repair ? "" : `.${eventName.slice(0, 60).replace(/[^\w-]+/g, "_")}`;
  return stem + event + download.suffix;
}

/**
 * @param {Blob} content
 * @param {string} name
 */
function save(content, name) {
  const link = document.createElement("a");
  // Without its type, so that no browser would show it as a page of this origin.
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
