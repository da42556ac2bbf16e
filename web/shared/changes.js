// Judges how a weight differs between two recordings, and has the words for it. The decoder has found the scale and the
// noise of each event. Only the last step is done here, since the user makes up the boxes: `trendOf` is the twin of
// pd_trend_of in decoder/queries/noise.c, which gives the reasons.

/**
 * @typedef {"grew" | "shrank" | "same"} Trend
 * @typedef {Record<"scale" | "scale_variance" | "period_ratio" | "threshold" | "drift" | "least_change" | "of_waits", number>} Noise
 *
 * @typedef {object} Change
 * @property {Trend} trend
 * @property {number} expected The earlier weight times the scale.
 * @property {number} size The difference from that, as a part of the larger total.
 */

const STALL_FACTOR = 20;
const STALL_LENGTH = 1e8;
const LEAST_SCATTER = 6;

/**
 * @param {Noise} noise
 * @param {Side} before
 * @param {Side} after
 */
function exceedsSamplingError({ scale, scale_variance: scaleVariance, period_ratio: periodRatio, threshold }, before, after) {
  const expected = scale * before.weight;
  const own = scale ** 2 * before.squares + after.squares;
  const pooled = scale * (before.squares * periodRatio + after.squares / periodRatio);
  return (after.weight - expected) ** 2 > threshold * (Math.max(own, pooled) + expected * after.weight * scaleVariance);
}

/**
 * @param {Noise} noise
 * @param {Side} before
 * @param {Side} after
 * @returns {Trend}
 */
function trendOfTypicalWait({ threshold }, before, after) {
  if (before.samples <= 0 || after.samples <= 0) return "same";
  const difference = after.logs / after.samples - before.logs / before.samples;
  const scatter = [before, after].reduce((sum, { samples, logs, squaredLogs }) => sum + squaredLogs - logs ** 2 / samples, LEAST_SCATTER);
  if (difference ** 2 <= (threshold * scatter) / (before.samples * after.samples)) return "same";
  return difference > 0 ? "grew" : "shrank";
}

/**
 * @param {Noise} noise
 * @param {Side} before
 * @param {Side} after
 * @returns {Trend}
 */
function trendOf(noise, before, after) {
  const expected = noise.scale * before.weight;
  const trend = after.weight > expected ? "grew" : "shrank";
  const [larger, smaller] = [Math.max(after.weight, expected), Math.min(after.weight, expected)];
  if (larger <= smaller * noise.drift || larger - smaller <= noise.least_change) return "same";
  if (exceedsSamplingError(noise, before, after)) return trend;
  if (!noise.of_waits) return "same";
  const isStall = larger > smaller * STALL_FACTOR && larger - smaller > STALL_LENGTH;
  return isStall || trendOfTypicalWait(noise, before, after) === trend ? trend : "same";
}

/**
 * Null if the event is not compared.
 * @param {ChosenStacks} chosen
 * @returns {Noise | null}
 */
function noiseOf({ profile, choice }) {
  const noise = profile.events[choice.event]?.noise?.[choice.weight];
  return numberOf(noise?.scale) > 0 ? noise : null;
}

/**
 * @param {Amount} part
 * @param {ChosenStacks} chosen
 * @returns {Change}
 */
function changeOf(part, chosen) {
  const noise = noiseOf(chosen);
  const scale = noise?.scale ?? 1;
  const expected = scale * part.weightBefore;
  const [before, after] = sidesOf(part);
  const size = Math.abs(part.weight - expected) / (Math.max(chosen.whole.weight, scale * chosen.whole.weightBefore) || 1);
  return { trend: noise ? trendOf(noise, before, after) : "same", expected, size };
}

/**
 * Such as "+50%" or "new".
 * @param {Amount} part
 * @param {ChosenStacks} chosen
 */
function changeText(part, chosen) {
  const { expected } = changeOf(part, chosen);
  if (expected === 0 || part.weight === 0) return part.weight > 0 ? "new" : expected > 0 ? "gone" : "0%";
  const change = Math.round(100 * (part.weight / expected - 1));
  return `${change > 0 ? "+" : change < 0 ? "−" : ""}${compactText(Math.abs(change), 4)}%`;
}

/**
 * Empty if the event is not compared.
 * @param {Amount} part
 * @param {ChosenStacks} chosen
 */
function trendText(part, chosen) {
  return noiseOf(chosen) ? changeOf(part, chosen).trend : "";
}

/**
 * Such as "12.5%" or, for two recordings, "1 s → 1.5 s (+50%, grew)".
 * @param {Amount} part
 * @param {ChosenStacks} chosen
 */
function shareText(part, chosen) {
  if (!chosen.profile.compares) return percent(part.weight, chosen.whole.weight);
  const verdict = [changeText(part, chosen), trendText(part, chosen)].filter(Boolean).join(", ");
  return `${shortWeightText(part.weightBefore, chosen)} → ${shortWeightText(part.weight, chosen)} (${verdict})`;
}

/**
 * Both totals and the scale, or how many recordings were added up. Empty for one recording.
 * @param {ChosenStacks} chosen
 */
function totalsText(chosen) {
  const { profile, whole } = chosen;
  if (!profile.compares) return profile.merged ? `${counted(profile.merged, "recording")}, added up.` : "";
  const noise = noiseOf(chosen);
  const ratio = whole.weight && whole.weightBefore ? `, ${(whole.weight / whole.weightBefore).toFixed(2)} times as much` : "";
  const totals = `Total: ${shortWeightText(whole.weightBefore, chosen)} before, ${shortWeightText(whole.weight, chosen)} after${ratio}.`;
  if (!noise) return `${totals} This event is not compared, so no box is marked.`;
  if (!noise.scale_variance) return `${totals} The scale cannot be told, so weights are compared as they are.`;
  return `${totals} The scale is ${noise.scale.toFixed(2)}, the ratio in most of the code. Changes are what goes beyond it.`;
}
