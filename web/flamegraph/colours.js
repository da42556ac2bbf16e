// The colours of boxes, on a light and on a dark page.

// Hue, its spread among names, saturation, and lightness on a light and on a dark page.
const PALETTE = {
  user: [14, 32, 92, 72, 62],
  inlined: [84, 36, 52, 74, 62],
  kernel: [192, 26, 66, 74, 62],
  unnamed: [14, 36, 24, 76, 60],
  thread: [225, 0, 14, 84, 68],
  match: [292, 0, 82, 76, 72],
};

// A change by this part of the total or more has the strongest colour.
const STRONG_CHANGE = 0.2;

/**
 * A name keeps its shade wherever it appears.
 * @param {keyof typeof PALETTE} kind
 * @param {string} name
 * @param {boolean} dark
 */
function colourOf(kind, name, dark) {
  let hash = 7;
  for (let i = 0; i < name.length && i < 64; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  const [hue, spread, saturation, onLight, onDark] = PALETTE[kind];
  const shade = hue + (spread * (hash >>> 24)) / 255;
  return `hsl(${shade} ${dark ? saturation * 0.8 : saturation}% ${dark ? onDark : onLight}%)`;
}

/**
 * @param {{trend: Trend, size: number}} change
 * @param {boolean} dark
 */
function colourOfChange({ trend, size }, dark) {
  if (trend === "same") return colourOf("thread", "", dark);
  const strength = Math.sqrt(Math.min(1, size / STRONG_CHANGE));
  return `hsl(${trend === "grew" ? 4 : 212} ${55 + 40 * strength}% ${(dark ? 76 : 86) - (dark ? 12 : 20) * strength}%)`;
}

/**
 * Each colour that a profile's boxes can have, by its meaning.
 * @param {Profile} profile
 * @param {boolean} dark
 * @returns {[string, string][]}
 */
function legendOf({ compares, labelOfFrame }, dark) {
  if (compares) {
    /** @param {Trend} trend */
    const colour = (trend) => colourOfChange({ trend, size: 1 }, dark);
    return [["grew", colour("grew")], ["shrank", colour("shrank")], ["same, or noise", colour("same")]];
  }
  /** @type {(keyof typeof PALETTE)[]} */
  const kinds = ["user", "inlined", "kernel", "unnamed", "thread"];
  return kinds
    .filter((kind) => kind !== "inlined" || labelOfFrame.some((label) => label & INLINED))
    .map((kind) => [kind === "unnamed" ? "no symbol" : kind, colourOf(kind, kind, dark)]);
}

/**
 * Clears a canvas, and gives it a size in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function penFor(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  pen?.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}
