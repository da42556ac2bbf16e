/* Works out the text of a summary from its JSON. Shares and bars, which the JSON does not give, are
 * stepped over; read_summary.c checks those. */
#include "support/model/forms.h"

enum { LONGEST_VALUE = 200, EVENT_ROWS = 12, COUNTER_ROWS = 40, GAP_ROWS = 20 };
enum { USED_ROWS = 10, UNUSED_ROWS = 5, PROBLEM_ROWS = 10 };

struct summary {
    const pd_job *job;
    const model_json *json;
    const char *rest;  /* of the text */
    bool is_uncertain; /* where the text was cut, so no more is compared */
};

static void require_next(struct summary *s, const char *expected) {
    size_t size = strnlen(s->rest, strlen(expected));
    if (!s->is_uncertain)
        REQUIRE_TEXT(model_copy(s->rest, size), expected, "the text says what the JSON says");
    s->rest += size;
}

#define NEXT(s, ...) require_next(s, MODEL_TEXT(__VA_ARGS__))

static void skip_past(struct summary *s, const char *words) {
    const char *found = strstr(s->rest, words);
    MODEL_REQUIRE(found || s->is_uncertain, "the text has all its parts");
    if (found) s->rest = found + strlen(words);
}

static bool comes_next(const struct summary *s, const char *words) {
    return !strncmp(s->rest, words, strlen(words));
}

static bool has(const model_json *object, const char *key) {
    return *model_member(object, key)->key;
}

static const char *text_in(const model_json *object, const char *key) {
    return model_escaped(model_member(object, key)->bytes);
}

static const char *grouped_in(const model_json *object, const char *key) {
    return model_grouped(model_number_in(object, key));
}

static bool is(const model_json *object, const char *key, const char *value) {
    return model_equal(model_member(object, key)->text, value);
}

/* JSON spells a stray byte with four characters, so a value that has one cannot be measured. */
static const char *short_text_in(struct summary *s, const model_json *object, const char *key) {
    pd_bytes value = model_member(object, key)->bytes;
    size_t size = 0;
    for (size_t characters = 0; size < value.size; size++)
        if ((value.data[size] & 0xc0) != 0x80 && ++characters > LONGEST_VALUE) break;
    const char *text = model_escaped((pd_bytes){value.data, size});
    if (size == value.size) return text;
    s->is_uncertain |= strstr(text, "\\x") || strchr(text + strlen(text) - 3, '\\');
    return MODEL_TEXT(text, " ...");
}

static const char *counted(uint64_t count, const char *noun) {
    return MODEL_TEXT(model_grouped(count), " ", noun, count == 1 ? "" : "s");
}

static void read_verdict(struct summary *s) {
    const char *cause = "";
    bool has_stopped = false;
    MODEL_EACH(problem, model_member(s->json, "problems")) {
        has_stopped = is(problem, "severity", "fatal");
        if (has_stopped || (!*cause && is(problem, "severity", "damage")))
            cause = MODEL_TEXT(" (", text_in(problem, "code"), ")");
    }
    NEXT(s, model_escaped(model_bytes_of(s->job->input_name)), ": ", text_in(s->json, "status"),
         has_stopped ? ""
                     : MODEL_TEXT(", ", counted(model_number_in(s->json, "samples"), "sample")),
         cause, "\n");
}

/* Empty items are left out, and so is a line that has no others. */
static void read_line(struct summary *s, const char *label, const char *const *items,
                      size_t count) {
    const char *line = "";
    for (size_t i = 0; i < count; i++)
        if (*items[i]) line = MODEL_TEXT(line, *line ? ", " : "", items[i]);
    if (*line) NEXT(s, model_format("%-10s", label), line, "\n");
}

static const char *if_known(const char *before, const char *value, const char *after) {
    return *value ? MODEL_TEXT(before, value, after) : "";
}

static const char *if_any(const char *before, uint64_t number, const char *after) {
    return if_known(before, number ? model_grouped(number) : "", after);
}

static void read_overview(struct summary *s) {
    const model_json *json = s->json, *machine = model_member(json, "machine");
    const model_json *format = model_member(json, "format");
    uint64_t cpus = model_number_in(machine, "cpus"),
             memory = model_number_in(machine, "memory_kib"), records = 0;
    MODEL_EACH(count, model_member(json, "records")) records += model_number(count);
    MODEL_REQUIRE(!format->count == (!records && !model_member(json, "events")->count),
                  "a recording is described if it has events or records");
    if (!format->count) return;
    NEXT(s, "\n");
    read_line(s, "Machine",
              MODEL_STRINGS(short_text_in(s, machine, "hostname"),
                            if_known("Linux ", short_text_in(s, machine, "os_release"), ""),
                            short_text_in(s, machine, "arch")));
    read_line(
        s, "Hardware",
        MODEL_STRINGS(short_text_in(s, machine, "cpu"),
                      cpus ? MODEL_TEXT(model_decimal(cpus), cpus == 1 ? " CPU" : " CPUs") : "",
                      memory ? model_format("%.1f GiB", (double)memory / 1024 / 1024) : ""));
    read_line(s, "Recorder",
              MODEL_STRINGS(MODEL_TEXT(text_in(format, "writer"),
                                       if_known(" ", short_text_in(s, json, "perf_version"), "")),
                            MODEL_TEXT(text_in(format, "container"), " mode"),
                            is(format, "byte_order", "big") ? "big-endian" : "",
                            is(format, "compressed", "true") ? "compressed" : "",
                            is(format, "wrapper", "none")
                                ? ""
                                : MODEL_TEXT("wrapped in ", text_in(format, "wrapper"))));
    read_line(s, "Command", MODEL_STRINGS(short_text_in(s, json, "command")));
    if (has(json, "first_time"))
        NEXT(s, model_format("Duration  %.3f s\n",
                             (double)model_number_in(json, "duration_ns") / 1e9));
    NEXT(s, "Records   ", model_grouped(records),
         if_any(", and ", model_number_in(json, "aux_bytes"), " bytes of hardware trace"),
         "\nLost      ", grouped_in(json, "lost_samples"), " samples",
         if_any("; the kernel's buffer overflowed by ", model_number_in(json, "lost_records"),
                " records"),
         if_any("; a BPF filter dropped ", model_number_in(json, "bpf_filtered_samples"),
                " more on purpose"),
         "\n");
}

static void read_hints(struct summary *s) {
    const model_json *steps = model_member(model_member(s->json, "activity"), "samples");
    uint64_t samples = 0;
    MODEL_EACH(step, steps) samples += model_number(step);
    if (samples && steps->count > 2) {
        NEXT(s, "Activity  ");
        skip_past(s, " s each)\n");
    }
    NEXT(s, if_known("Stacks    none; ", text_in(s->json, "no_stacks"), "\n"));
    MODEL_EACH(event, model_member(s->json, "derived_events")) {
        if (model_equal(event->text, s->job->filter.event)) continue;
        s->rest += strnlen(s->rest, 10);
        NEXT(s, "recorded; see them with ", *s->job->filter.event ? "the event " : "--event ",
             event->text);
        skip_past(s, "\n");
    }
    if (!is(s->json, "memory_samples", "true")) return;
    NEXT(s, "Memory    accesses recorded");
    skip_past(s, "\n");
}

static void read_rest(struct summary *s, int indent, size_t count, const char *where) {
    if (count)
        NEXT(s, model_format("%*sand ", indent, ""), model_decimal(count), " more", where, "\n");
}

static void read_sampled_events(struct summary *s, const model_json *events) {
    size_t shown = 0;
    NEXT(s, model_format("\n%12s  %18s  Event\n", "Samples", "Period"));
    MODEL_EACH(event, events) {
        bool is_read = has(event, "count_samples"), is_sampled = model_number_in(event, "samples");
        if (shown == EVENT_ROWS || (events->count > EVENT_ROWS && !is_read && !is_sampled))
            continue;
        NEXT(s,
             model_format("%12s  %18s  ", grouped_in(event, is_read ? "count_samples" : "samples"),
                          grouped_in(event, is_read ? "count" : "period")),
             short_text_in(s, event, "name"),
             is_read && !is_sampled ? "  (read at its group's samples)\n" : "\n");
        shown++;
    }
    read_rest(s, 34, events->count - shown, ", which --json lists");
}

static void read_counter(struct summary *s, const model_json *event) {
    uint64_t running = model_number_in(event, "running_ns"),
             enabled = model_number_in(event, "enabled_ns");
    double scale = strtod(model_member(event, "scale")->text, NULL);
    NEXT(s, model_format("%18s  ", running ? grouped_in(event, "count") : "not counted"),
         short_text_in(s, event, "name"));
    if (running && has(event, "unit") && scale > 0 && scale < 1e9) {
        NEXT(s, "  (");
        double amount = (double)model_number_in(event, "count") * scale;
        MODEL_REQUIRE(s->is_uncertain ||
                          __builtin_fabs(strtod(s->rest, NULL) - amount) < 0.006 + amount * 1e-12,
                      "a counter is shown in its unit");
        skip_past(s, " ");
        NEXT(s, short_text_in(s, event, "unit"), ")");
    }
    if (running && running < enabled)
        NEXT(s, "  (scaled up from ", model_percent(running, enabled, 2), " of the time)");
    NEXT(s, "\n");
}

static void read_events(struct summary *s) {
    const model_json *events = model_member(s->json, "events");
    const char *heading = model_format("\n%18s  Event\n", "Count");
    if (!events->count) return;
    if (model_number_in(s->json, "samples") || !comes_next(s, heading))
        read_sampled_events(s, events);
    bool has_counts = comes_next(s, heading);
    MODEL_EACH(event, events) has_counts |= has(event, "raw_count");
    if (!has_counts) return;
    NEXT(s, heading);
    size_t shown = 0;
    for (const model_json *event = events->first; event && shown < COUNTER_ROWS; shown++) {
        if (has(event, "count_samples")) /* which hides its counter from the JSON */
            skip_past(s, "\n");
        else
            read_counter(s, event);
        event = event->next;
    }
    read_rest(s, 20, events->count - shown, ", which --json lists");
}

static void read_longest(struct summary *s) {
    const char *event = "";
    MODEL_EACH(span, model_member(s->json, "longest")) {
        if (!is(span, "event", event)) {
            event = text_in(span, "event");
            NEXT(s, model_equal(event, "syscalls") ? "\nSlowest " : "\nLongest ");
            skip_past(s, "\n");
        }
        uint64_t start = model_number_in(span, "start_time");
        NEXT(s,
             model_format("%8s  at %" PRIu64 ".%06" PRIu64 "  ",
                          model_duration(model_number_in(span, "duration_ns")), start / 1000000000,
                          start / 1000 % 1000000),
             short_text_in(s, span, "thread"), "  (tid ", model_member(span, "tid")->text, ")",
             if_known("  ", short_text_in(s, span, "detail"), ""), "\n");
    }
}

static void read_gaps(struct summary *s, const model_json *gaps, bool of_callers) {
    static const char *const remarks[][2] = {
        {"stripped", "stripped"},
        {"damaged", "the file that was found is damaged"},
        {"another-build", "only another build was found"},
        {"replaced", "replaced during the recording"},
        {"incomplete", "its symbols do not cover these addresses"},
        {"maps-lost", "maps were lost"},
        {"unmapped", "in no recorded map"}};
    size_t count = 0;
    MODEL_EACH(gap, gaps) {
        if (is(gap, "samples", "0") != of_callers || ++count > GAP_ROWS) continue;
        if (count == 1) NEXT(s, "\nMissing symbols", of_callers ? " of callers alone," : ",");
        skip_past(s, "%  ");
        NEXT(s, short_text_in(s, gap, "module"), if_known("  ", text_in(gap, "build_id"), ""));
        for (size_t i = 0; i < TW_COUNT(remarks); i++)
            if (is(gap, "reason", remarks[i][0])) NEXT(s, "  (", remarks[i][1], ")");
        NEXT(s, "\n");
    }
    read_rest(s, 10, count - tw_least(count, GAP_ROWS), ", which are listed under --json");
}

static void read_advice(struct summary *s, const model_json *gaps) {
    const char *lines = "";
    bool lacks_files = false;
    MODEL_EACH(gap, gaps) {
        const char *line = MODEL_TEXT("  Ask the sender for ", text_in(gap, "ask_for"), ".\n");
        if (!strstr(lines, line)) lines = MODEL_TEXT(lines, line);
        lacks_files |= !model_is_listed(text_in(gap, "reason"), "replaced maps-lost unmapped", ' ');
    }
    if (lacks_files) NEXT(s, "  Have the sender run `perfdecode pack");
    if (lacks_files) skip_past(s, "\n");
    NEXT(s, lines);
    if (lacks_files)
        NEXT(s, "  Files that come apart from it go to --symbols, and a kernel's to --kallsyms.\n",
             "  If it was recorded on this machine, pass --local.\n");
}

static void skip_busiest(struct summary *s, const char *subject) {
    NEXT(s, "\nBusiest ", subject);
    do skip_past(s, "\n");
    while (*s->rest && *s->rest != '\n' && !s->is_uncertain);
}

/* After the longest spans, the modules may be left out, and with no stacks their symbols too. */
static void read_busiest(struct summary *s) {
    if (!has(s->json, "busiest_event")) return;
    skip_busiest(s, "threads");
    if (!model_member(s->json, "longest")->count || comes_next(s, "\nBusiest"))
        skip_busiest(s, "modules");
    else if (has(s->json, "no_stacks"))
        return;
    const model_json *gaps = model_member(s->json, "missing_symbols");
    read_gaps(s, gaps, false);
    read_gaps(s, gaps, true);
    read_advice(s, gaps);
}

static void read_details(struct summary *s) {
    MODEL_EACH(attr, model_member(s->json, "attrs")) {
        NEXT(s, "\nEvent ", text_in(attr, "event"), "\n");
        for (const model_json *member = attr->first->next; member; member = member->next) {
            NEXT(s, model_format("  %-19s", member->key), if_known(" ", member->text, ""));
            MODEL_EACH(bit, member) NEXT(s, " ", bit->text);
            NEXT(s, "\n");
        }
    }
    const model_json *ids = model_member(s->json, "build_ids");
    if (ids->count) NEXT(s, "\nBuild ids\n");
    MODEL_EACH(id, ids) NEXT(s, "  ", text_in(id, "build_id"), " ", text_in(id, "module"), "\n");
}

/* Returns how many the JSON lists, which is all of those that were used. */
static size_t read_members(struct summary *s, const model_json *bundle, bool used, size_t most) {
    size_t count = 0;
    MODEL_EACH(member, model_member(bundle, "members")) {
        if (is(member, "used", "true") != used || ++count > most) continue;
        NEXT(s, model_format("%8s  %-10s", used ? "used" : "unused", text_in(member, "kind")),
             short_text_in(s, member, "name"));
        if (is(member, "state", "replaced"))
            skip_past(s, "  (a later member has this name)");
        else if (!is(member, "state", "whole"))
            NEXT(s, "  (", text_in(member, "state"), ")");
        NEXT(s, "\n");
    }
    return count;
}

static void read_bundle(struct summary *s) {
    const model_json *bundle = model_member(s->json, "bundle");
    if (!bundle->count) return;
    size_t all = (size_t)model_number_in(bundle, "member_count");
    NEXT(s, "\nBundle    ", text_in(bundle, "format"), ", ", counted(all, "member"), "\n");
    size_t used = read_members(s, bundle, true, USED_ROWS), unused = all - used;
    read_rest(s, 10, used - tw_least(used, USED_ROWS), "");
    (void)read_members(s, bundle, false, UNUSED_ROWS);
    read_rest(s, 10, unused - tw_least(unused, UNUSED_ROWS), "");
}

static void read_problem(struct summary *s, const model_json *problem) {
    uint64_t count = model_number_in(problem, "count");
    NEXT(s, "  ", text_in(problem, "severity"), ": ",
         if_known("data.", model_member(problem, "part")->text, ": "), text_in(problem, "message"),
         " [", text_in(problem, "code"), if_any(", ", count > 1 ? count : 0, " times"), "]\n");
}

static void read_problems(struct summary *s) {
    const model_json *problems = model_member(s->json, "problems"), *problem = problems->first;
    size_t count = 0;
    if (problem) NEXT(s, "\nProblems\n");
    for (; problem && !is(problem, "severity", "fatal"); problem = problem->next)
        if (++count <= PROBLEM_ROWS) read_problem(s, problem);
    read_rest(s, 2, count - tw_least(count, PROBLEM_ROWS), ", which --json lists");
    if (problem) read_problem(s, problem);
}

void model_compare_summaries(const pd_job *job, const char *text, const char *json) {
    static void (*const sections[])(struct summary *) = {read_overview, read_hints,   read_events,
                                                         read_longest,  read_busiest, read_details,
                                                         read_bundle,   read_problems};
    struct summary s = {job, model_take_json(&json), .rest = text};
    read_verdict(&s);
    for (size_t i = 0; i < TW_COUNT(sections) && job->command == PD_COMMAND_SUMMARY; i++)
        sections[i](&s);
    if (!s.is_uncertain) REQUIRE_TEXT(s.rest, "", "the text says no more than the JSON");
}
