// Joins files into one tar, in GNU's dialect. The result refers to the files, so none is read into memory.

const BLOCK = 512;
const NAME_FIELD = 100;

/**
 * @param {Uint8Array} name
 * @param {number} size
 * @param {string} type
 */
function tarHeader(name, size, type) {
  const header = new Uint8Array(BLOCK);
  /**
   * @param {number} at
   * @param {string} text
   */
  const put = (at, text) => header.set(new TextEncoder().encode(text), at);
  header.set(name.subarray(0, NAME_FIELD));
  put(100, "0000644\0" + "0000000\0".repeat(2));
  if (size < 8 ** 11) put(124, size.toString(8).padStart(11, "0"));
  else {
    // A size that octal cannot hold is binary, and marked by the top bit.
    header[124] = 0x80;
    new DataView(header.buffer).setBigUint64(128, BigInt(size));
  }
  put(136, "0".repeat(11));
  put(148, " ".repeat(8) + type);
  put(257, "ustar  ");
  put(148, `${header.reduce((sum, byte) => sum + byte, 0).toString(8).padStart(6, "0")}\0`);
  return header;
}

/** @param {number} size */
function tarPadding(size) {
  return new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
}

/** @param {Source[]} sources */
function tarOf(sources) {
  const encoder = new TextEncoder();
  const parts = sources.flatMap(({ path, file }) => {
    const name = encoder.encode(path);
    const longName = [tarHeader(encoder.encode("././@LongLink"), name.length + 1, "L"), name, new Uint8Array(1), tarPadding(name.length + 1)];
    return [...(name.length > NAME_FIELD ? longName : []), tarHeader(name, file.size, "0"), file, tarPadding(file.size)];
  });
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
