// The files that the user gives, and the one body that they become.

/** @typedef {{path: string, file: File}} Source */

// The service takes no bundle with more, so a huge folder need not be walked to its end.
const MAX_SOURCES = 100000;

const ARCHIVE_NAME = /\.(tar(\.\w+)?|tgz|tbz2?|txz|tzst|zip)$/i;

/**
 * Oldest first, since of two recordings the first counts as "before". An archive's members count as lying
 * beside it, and a later member replaces one of its name. So each archive gets a folder, and so does a repeated name.
 * @param {Source[]} sources
 */
function arranged(sources) {
  const taken = new Set();
  return sources
    .sort((a, b) => a.file.lastModified - b.file.lastModified || (a.path < b.path ? -1 : 1))
    .map(({ path, file }, index) => {
      const distinct = taken.has(path) ? `${index + 1}/${path}` : path;
      taken.add(distinct);
      return { path: ARCHIVE_NAME.test(path) ? `${distinct}/${file.name}` : distinct, file };
    });
}

/** @param {Iterable<File>} files */
function pickedSources(files) {
  return arranged([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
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
  return arranged(sources);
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

/** @param {string} path */
function folderOf(path) {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/**
 * @param {string} folder Empty, or with its last slash.
 * @param {Source[]} sources
 */
function inFolder(folder, sources) {
  return sources.map(({ path, file }) => ({ path: folder + path, file }));
}

/**
 * A lone file is sent as it is.
 * @param {Source[]} sources
 * @returns {Blob}
 */
function bodyOf(sources) {
  return sources.length === 1 ? sources[0].file : tarOf(sources);
}

/**
 * The name that a recording of these sources has once they are sent with more.
 * @param {string} entry
 * @param {Source[]} sources
 */
function entryAmongMore(entry, sources) {
  return sources.length === 1 ? folderOf(sources[0].path) + entry : entry;
}

/**
 * The files and folders as the user gave them.
 * @param {Source[]} sources
 */
function topNamesOf(sources) {
  return [...new Set(sources.map(({ path }) => path.split("/")[0]))];
}

/**
 * In a bundle, perf.data wins over perf.data.old. Whoever picks out both wants them compared.
 * @param {Source[]} sources
 * @returns {Query}
 */
function firstQueryFor(sources) {
  const names = topNamesOf(sources);
  const later = names.filter((name) => /\.data$/.test(name));
  return later.length === 1 && names.includes(`${later[0]}.old`) ? { before: `${later[0]}.old`, after: later[0] } : {};
}

/**
 * Such as "perf.data", "case" for a folder, or "perf.data and 2 more".
 * @param {Source[]} sources
 */
function titleOf(sources) {
  const names = topNamesOf(sources);
  const tops = [...new Set([...names.filter((name) => name.includes(".data")), ...names])];
  return tops.length <= 2 ? tops.join(" and ") : `${tops[0]} and ${grouped(tops.length - 1)} more`;
}
