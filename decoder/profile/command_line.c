/* The recorded program is the first word that is neither an option nor an option's value. An option
 * that is missing from the lists here makes its value look like the program, so that too much is
 * left out rather than too little. For that reason the lists must hold no option whose value is
 * optional. Options that take a number need no entry: a number is a value, unless it follows only
 * letters that are known to take none. */
#include "profile/command_line.h"

#include "common/words.h"
#include "container/feature_layouts.h"

/* Of perf record, then of simpleperf. */
static const char long_options_with_value[] =
    "event filter output call-graph cgroup uid branch-filter clockid freq control affinity synth "
    "vmlinux kallsyms pfm-events switch-output-event "
    "app add-meta-info addr-filter group symfs tracepoint-events";

static const char letters_without_value[] = "abBdginNPqRsTvW";

struct words {
    pd_cursor rest;
    bool is_one_string; /* as hiperf writes it */
    size_t end;         /* of the last word taken, in pd_recording.command_line */
};

static pd_bytes take_word(struct words *words) {
    pd_bytes word = words->is_one_string ? pd_take_until(&words->rest, ' ')
                                         : pd_take_sized_string(&words->rest);
    words->end += word.size + 1;
    return word;
}

static bool is_among(uint8_t byte, const char *set) {
    return byte && memchr(set, byte, strlen(set) + 1);
}

/* Such as "0.5", "812,900-910" or "16M". */
static bool is_number(pd_bytes word) {
    pd_cursor c = pd_cursor_over(word, false);
    if (!is_among(pd_peek(&c), "0123456789.")) return false;
    while (is_among(pd_peek(&c), "0123456789.,-")) pd_skip(&c, 1);
    return !c.left || (c.left == 1 && is_among(pd_peek(&c), "kKMG"));
}

/* Short options may be joined, as in -age. */
static bool is_value_of(pd_bytes option, pd_bytes next, const char *letters_with_value) {
    pd_cursor c = pd_after(pd_cursor_over(option, false), 1);
    if (pd_accept(&c, "-"))
        return is_number(next) || pd_is_word_in(pd_rest(&c), long_options_with_value);
    while (is_among(pd_peek(&c), letters_without_value)) pd_skip(&c, 1);
    return c.left == 1 && (is_number(next) || is_among(pd_peek(&c), letters_with_value));
}

/* Takes the words up to and including the program. False unless the command is a recording one. */
static bool take_through_program(struct words *words) {
    size_t before_verb = 0;
    for (; !pd_is_word_in(take_word(words), "record recor reco rec"); before_verb++)
        if (!words->rest.left) return false;
    /* perf c2c record has a -k and a -u of its own, which take no value. */
    const char *letters = before_verb == 1 ? "eFGjkou" : "eFGo";
    while (words->rest.left) {
        pd_bytes word = take_word(words);
        if (word.size < 2 || !pd_starts_with(word, "-")) break;
        struct words ahead = *words;
        pd_bytes next = take_word(&ahead);
        bool ends_options = pd_bytes_are(word, "--");
        if (ends_options || is_value_of(word, next, letters)) *words = ahead;
        if (ends_options) break;
    }
    return true;
}

pd_bytes pd_command_without_arguments(pd_context *cx, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    pd_cursor line = pd_cursor_over(recording->command_line, false);
    pd_bytes feature;
    if (!pd_feature_bytes(reader, PD_FEATURE_CMDLINE, &feature)) return pd_string("");
    struct words words = {.rest = pd_cursor_over(feature, recording->big_endian)};
    words.is_one_string = pd_take_argument_count(&words.rest) == 1;
    if (words.is_one_string) words.rest = line;

    pd_bytes kept = take_through_program(&words)
                        ? pd_take_bytes(&line, pd_min(words.end - 1, line.left))
                        : pd_take_until(&line, ' ');
    if (!line.left) return kept;
    pd_buffer text = {0};
    PD_IGNORE(pd_buffer_add(cx, &text, kept) && pd_buffer_add(cx, &text, pd_string(" ...")));
    return pd_buffer_bytes(&text);
}
