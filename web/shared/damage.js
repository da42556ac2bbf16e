// Words for damage: how much of a recording is gone, and what to ask its sender for.

/** The recording's `lost_bytes` has all that these problems took. */
const MEASURED_DAMAGE = ["truncated-data", "skipped-bytes", "bad-record"];

/** These take no samples. */
const HARMLESS_DAMAGE = ["truncated-features", "bad-feature", "stray-bytes", "misframed-chain"];

/** @type {[string[], string][]} The first row that has one of the problems gives the advice, so causes come before their effects. */
const DAMAGE_ADVICE = [
  [["input-left-out"], "Ask again for those that were left out."],
  [["text-mode-transfer"], "Ask for the file again, copied as binary or inside a zip."],
  [["damaged-archive", "bad-wrapper"], "Ask for the archive again, and compare its size with the sender's."],
  [["missing-parts"], "Ask for the whole directory that perf record wrote, with every data.N."],
  [["unfinished-recording"], "If perf was still running, ask for the file again once it has ended. Otherwise ask for a new recording, ended by Ctrl-C, on a disk with room."],
  [["truncated-attrs", "truncated-data", "truncated-features", "truncated-record"], "The copy was cut short. Ask for the file again, and compare its size with the sender's."],
  [["misframed-chain"], "perf itself wrote it so. The repaired file is one that perf can read."],
];
const OTHER_DAMAGE_ADVICE = "Ask for the file again, and compare its checksum with the sender's. If they agree, ask for a new recording.";

/**
 * @param {Record<string, any>} recording
 * @param {string[]} codes Of its damage.
 */
function extentOfDamage(recording, codes) {
  const [lost, size] = [numberOf(recording.lost_bytes), numberOf(recording.data_bytes)];
  const harmful = codes.filter((code) => !HARMLESS_DAMAGE.includes(code));
  if (codes.includes("input-left-out")) return "Not every recording could be added up.";
  if (harmful.length === 0) return "No samples are gone.";
  const isMeasured = harmful.every((code) => MEASURED_DAMAGE.includes(code));
  if (isMeasured && lost > 0) return `${percent(lost, size)} of the records are gone (${sizeText(lost)} of ${sizeText(size)}).`;
  const duration = numberOf(recording.duration_ns);
  const saved = `${counted(numberOf(recording.samples), "sample")}${duration ? ` over ${timeText(duration)}` : ""} could be read`;
  return `${lost > 0 ? `At least ${sizeText(lost)} of records are gone, and the file does not show how much more` : "The file does not show how much is gone"}; ${saved}.`;
}

/**
 * For each recording that is damaged.
 * @param {Profile} profile
 */
function damageOf(profile) {
  return recordingsOf(profile).flatMap(({ prefix, recording }) => {
    // A problem of the archive that holds two recordings is about neither in particular.
    const other = { "Before: ": "after: ", "After: ": "before: " }[prefix];
    const codes = problemsOf(profile)
      .filter((problem) => problem?.severity === "damage" && !(other && stringOf(problem.message).startsWith(other)))
      .map((problem) => stringOf(problem.code));
    const advice = DAMAGE_ADVICE.find(([causes]) => causes.some((code) => codes.includes(code)))?.[1] ?? OTHER_DAMAGE_ADVICE;
    return codes.length > 0 ? [{ extent: prefix + extentOfDamage(recording, codes), advice }] : [];
  });
}
