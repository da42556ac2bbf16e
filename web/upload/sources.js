// The files that the user gives, and the one body that they become.

/** @typedef {{path: string, file: File}} Source */

// The service takes no bundle with more, so a huge folder need not be walked to its end.
const MAX_SOURCES = 100000;

/**
 * Oldest first, since of two recordings the first counts as "before".
 * @param {Source[]} sources
 */
function inOrder(sources) {
  return sources.sort((a, b) => a.file.lastModified - b.file.lastModified || (a.path < b.path ? -1 : 1));
}

/** @param {Iterable<File>} files */
function pickedSources(files) {
  return inOrder([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
}

/**
 * @param {FileSystemEntry} entry
 * @param {Source[]} sources
 */
async function addEntry(entry, sources) {
  if (sources.length > MAX_SOURCES) throw new Error(`there are over ${grouped(MAX_SOURCES)} files`);
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    sources.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) await addEntry(child, sources);
  }
}

/**
 * It must be called while the drop is being handled: the browser empties the list after that.
 * @param {DataTransfer} transfer
 */
async function droppedSources(transfer) {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Source[]} */
  const sources = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await addEntry(entry, sources);
    else if (file) sources.push({ path: file.name, file });
  }
  return inOrder(sources);
}

/**
 * Its first bytes, a character each. Empty if it cannot be read.
 * @param {Blob} file
 */
async function startOf(file) {
  return String.fromCharCode(...new Uint8Array(await file.slice(0, BLOCK).arrayBuffer().catch(() => new ArrayBuffer(0))));
}

/**
 * Whether these can only be meant for the recording that is shown.
 * @param {Source[]} sources
 */
async function areSymbolFiles(sources) {
  for (const { path, file } of sources) {
    const isNamedSo = /^(perf-\d+\.map|jit-\d+\.dump|kallsyms(\.txt)?|.*\.data\.tar\.bz2)$/.test(baseName(path));
    if (!isNamedSo && !(await startOf(file)).startsWith("\x7fELF")) return false;
  }
  return sources.length > 0;
}

/**
 * @param {string} folder
 * @param {Source[]} sources
 */
function inFolder(folder, sources) {
  return sources.map(({ path, file }) => ({ path: `${folder}/${path}`, file }));
}

/**
 * Of two members with one name only the later counts, so a second one gets a folder.
 * @param {Source[]} sources
 */
function withDistinctPaths(sources) {
  const taken = new Set();
  return sources.map(({ path, file }, index) => {
    const distinct = taken.has(path) ? `${index + 1}/${path}` : path;
    taken.add(distinct);
    return { path: distinct, file };
  });
}

/**
 * The service opens an archive inside an archive, but no deeper. A sender's tar often holds one
 * already, so a lone tar among the files is continued rather than wrapped.
 * @param {Source[]} sources
 * @returns {Promise<Blob>}
 */
async function bodyOf(sources) {
  if (sources.length === 1) return sources[0].file;
  const tars = sources.filter(({ path }) => /^[^/]*\.tar$/.test(path));
  const isContinued = tars.length === 1 && (await startOf(tars[0].file)).startsWith("ustar", 257);
  if (!isContinued) return tarOf(withDistinctPaths(sources));
  return tarOf(inFolder("added", withDistinctPaths(sources.filter((source) => source !== tars[0]))), tars[0].file);
}

/**
 * Such as "perf.data", "case" for a folder, or "perf.data and 2 more".
 * @param {Source[]} sources
 */
function titleOf(sources) {
  const names = [...new Set(sources.map(({ path }) => path.split("/")[0]))];
  const tops = [...new Set([...names.filter((name) => name.includes(".data")), ...names])];
  return tops.length <= 2 ? tops.join(" and ") : `${tops[0]} and ${grouped(tops.length - 1)} more`;
}
