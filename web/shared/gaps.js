// Words for what a profile leaves out: problems, lost samples, and modules without names.

/**
 * Each recording's part of the head, with what goes before a sentence about it.
 * @param {Profile} profile
 * @returns {{prefix: string, recording: Record<string, any>}[]}
 */
function recordingsOf({ head, compares }) {
  if (!compares) return [{ prefix: "", recording: head }];
  return [{ prefix: "Before: ", recording: head.before }, { prefix: "After: ", recording: head }];
}

/**
 * All but those that the pages tell in their own words.
 * @param {Profile} profile
 */
function problemsOf({ head }) {
  return listOf(head.problems)
    .filter((problem) => problem?.code !== "missing-symbols" && problem?.code !== "lost-samples")
    .map((problem) => ({ ...problem, message: withoutApiAdvice(problem?.message) }));
}

/**
 * The service's messages may have advice for its API, such as "; choose another with ?event=NAME". The pages have menus instead, and no keys.
 * @param {unknown} message
 */
function withoutApiAdvice(message) {
  return stringOf(message).replace(/ \(the key `[^)]*\)/, "").replace(/\?weight=samples$/, "“By samples”").replace(/(;|, or) [^;,]* \?\w+=\w+$/, "");
}

/**
 * Such as "bad-record, 3 times".
 * @param {any} problem
 */
function codeText(problem) {
  const count = numberOf(problem?.count);
  return textOf(problem?.code) + (count > 1 ? `, ${grouped(count)} times` : "");
}

/** @param {Profile} profile */
function lossesOf(profile) {
  return recordingsOf(profile).flatMap(({ prefix, recording }) => {
    const lost = numberOf(recording.lost);
    const taken = lost + numberOf(recording.samples);
    return lost ? [`${prefix}${grouped(lost)} of ${counted(taken, "sample")} (${percent(lost, taken)}) were lost while recording.`] : [];
  });
}

const LOSS_ADVICE = "The shares may be off. Ask for a recording with larger buffers (perf record -m 16M, as root) or a lower frequency.";

const PACK_ADVICE = "The sender can run “perfdecode pack -o case.tar.gz”, which finds their files and packs them with the recording.";

/**
 * Whether files would give some of the missing names, rather than a new recording.
 * @param {Profile} profile
 */
function lacksFiles(profile) {
  const reasons = ["missing", "stripped", "damaged", "another-build", "incomplete"];
  return recordingsOf(profile).some(({ recording }) => listOf(recording.missing_symbols).some((missing) => reasons.includes(stringOf(missing?.reason))));
}

/** @param {Profile} profile */
function missingSymbolsOf(profile) {
  return recordingsOf(profile).flatMap(({ prefix, recording }) =>
    listOf(recording.missing_symbols).map((missing) => {
      const [samples, callers] = [numberOf(missing?.samples), numberOf(missing?.caller_samples)];
      const facts = [
        stringOf(missing?.build_id) && `build id ${textOf(missing.build_id)}`,
        samples && counted(samples, "sample"),
        callers && `a caller in ${counted(callers, "sample")}`,
      ];
      return { module: prefix + textOf(missing?.module), facts: facts.filter(Boolean).join(", "), askFor: textOf(missing?.ask_for) };
    }),
  );
}
