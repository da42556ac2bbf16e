/* Folded stacks: "thread;outermost;...;innermost weight", in the byte order of the lines. With two
 * recordings, a line has the weight in each.
 *
 * The lines are never held as text. Each is a series of tokens, a name with the character that
 * follows it, and tokens are numbered in byte order, so sorting compares small integers. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interner.h"
#include "profile/missing_symbols.h"
#include "writers/format/text.h"
#include "writers/inputs.h"

enum { LOOKAHEAD = 8 };

struct line {
    uint64_t key; /* while sorting: the next few ranks */
    uint64_t weights[2];
    size_t start, count; /* in folded.ranks */
};

/* The tokens of one profile. Each item is a token's number at first, and later its rank. */
struct vocabulary {
    const pd_profile *profile;
    /* A location's frames, outermost first, are from its start to the next one's. */
    pd_index_list starts, frames;
    pd_index_list as_leaf;   /* by location, for its innermost frame */
    pd_index_list as_thread; /* by name */
};

struct folded {
    pd_context *cx;
    size_t input_count;
    struct vocabulary vocabularies[2];
    pd_buffer text;
    pd_interner tokens;
    pd_index_list in_order; /* tokens, by rank */
    pd_index_list ranks;
    PD_VECTOR(struct line) lines;
};

static void add_text(struct folded *folded, pd_bytes name) {
    pd_buffer *text = &folded->text;
    size_t start = text->count;
    pd_add_escaped(folded->cx, text, name, "");
    for (size_t i = start; i < text->count; i++)
        if (PD_AT(text, i) == ';') PD_AT(text, i) = ':';
}

/* A leaf's token ends in " 0". That sorts the same as a space followed by any weight. */
static void end_token(struct folded *folded, pd_index_list *list, const char *end) {
    pd_buffer *text = &folded->text;
    PD_IGNORE(pd_buffer_add(folded->cx, text, pd_string(end)));
    uint32_t token = pd_intern(folded->cx, &folded->tokens, pd_buffer_bytes(text));
    PD_IGNORE(PD_APPEND(folded->cx, list, token));
    PD_CLEAR(text);
}

static void add_frame(struct folded *folded, const pd_profile *profile, pd_line line) {
    add_text(folded, pd_function_of(profile, line)->name);
    if (!line.number) return;
    char number[16];
    (void)snprintf(number, sizeof number, ":%" PRIu32, line.number);
    add_text(folded, pd_string(" "));
    add_text(folded, pd_file_of(profile, line));
    add_text(folded, pd_string(number));
}

static struct vocabulary add_tokens(struct folded *folded, const pd_profile *profile) {
    struct vocabulary words = {.profile = profile};
    PD_IGNORE(PD_APPEND(folded->cx, &words.starts, 0));
    for (uint32_t location = 0; location < profile->locations.count && !folded->cx->stopped;
         location++) {
        pd_line_list lines = pd_lines_of(profile, location);
        bool is_guess = PD_AT(&profile->locations, location).is_guess;
        for (size_t i = lines.count; i--;) {
            add_frame(folded, profile, PD_AT(&lines, i));
            end_token(folded, &words.frames, is_guess ? PD_GUESS_MARK ";" : ";");
        }
        add_frame(folded, profile, PD_AT(&lines, 0));
        end_token(folded, &words.as_leaf, " 0");
        PD_IGNORE(PD_APPEND(folded->cx, &words.starts, (uint32_t)words.frames.count));
    }
    const pd_interner *names = &profile->machine->names;
    for (size_t i = 0; i < names->strings.count; i++) {
        add_text(folded, PD_AT(&names->strings, i));
        end_token(folded, &words.as_thread, ";");
    }
    return words;
}

static int by_text(const void *a, const void *b, void *context) {
    const pd_interner *tokens = context;
    return pd_bytes_order(PD_AT(&tokens->strings, *(const uint32_t *)a),
                          PD_AT(&tokens->strings, *(const uint32_t *)b));
}

static void renumber(pd_index_list *list, const pd_index_list *rank_of) {
    for (size_t i = 0; i < list->count; i++) PD_AT(list, i) = PD_AT(rank_of, PD_AT(list, i));
}

static bool rank_tokens(struct folded *folded, const pd_inputs *inputs) {
    pd_context *cx = folded->cx;
    for (size_t i = 0; i < folded->input_count; i++)
        folded->vocabularies[i] = add_tokens(folded, inputs->profiles[i]);
    for (uint32_t i = 0; i < folded->tokens.strings.count; i++)
        PD_IGNORE(PD_APPEND(cx, &folded->in_order, i));
    PD_IGNORE(PD_SORT(cx, &folded->in_order, by_text, &folded->tokens));
    pd_index_list rank_of = {0};
    if (!PD_EXTEND(cx, &rank_of, folded->in_order.count) || cx->stopped) return false;
    for (uint32_t rank = 0; rank < folded->in_order.count; rank++)
        PD_AT(&rank_of, PD_AT(&folded->in_order, rank)) = rank;
    for (size_t i = 0; i < folded->input_count; i++) {
        renumber(&folded->vocabularies[i].frames, &rank_of);
        renumber(&folded->vocabularies[i].as_leaf, &rank_of);
        renumber(&folded->vocabularies[i].as_thread, &rank_of);
    }
    return true;
}

static inline bool add_location(struct folded *folded, const struct vocabulary *words,
                                uint32_t location) {
    uint32_t end = PD_AT(&words->starts, location + 1);
    for (uint32_t frame = PD_AT(&words->starts, location); frame < end; frame++)
        if (!PD_APPEND(folded->cx, &folded->ranks, PD_AT(&words->frames, frame))) return false;
    return true;
}

static bool add_line(struct folded *folded, size_t input, const pd_row *row) {
    const struct vocabulary *words = &folded->vocabularies[input];
    struct line line = {.start = folded->ranks.count};
    line.weights[input] = pd_weigh(words->profile, row->weight);
    if (!PD_APPEND(folded->cx, &folded->ranks, PD_AT(&words->as_thread, row->thread))) return false;
    pd_location_list callers = pd_callers(words->profile, row->stack.callers);
    for (size_t i = callers.count; i--;)
        if (!add_location(folded, words, PD_AT(&callers, i))) return false;
    if (!add_location(folded, words, row->stack.leaf)) return false;
    PD_LAST(&folded->ranks) = PD_AT(&words->as_leaf, row->stack.leaf);
    line.count = folded->ranks.count - line.start;
    return PD_APPEND(folded->cx, &folded->lines, line);
}

static bool add_lines(struct folded *folded, size_t input) {
    const pd_profile *profile = folded->vocabularies[input].profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        if (row->event == profile->busiest_event && !add_line(folded, input, row)) return false;
    }
    return true;
}

static int by_key(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const struct line *)a)->key, ((const struct line *)b)->key);
}

/* Lines that agree on their first `depth` tokens. */
struct group {
    size_t first, count, depth;
};

static void load_keys(struct folded *folded, struct group group, unsigned bits) {
    for (size_t i = 0; i < group.count; i++) {
        struct line *line = &PD_AT(&folded->lines, group.first + i);
        uint64_t key = 0;
        for (size_t at = group.depth; at < group.depth + 64 / bits; at++)
            key = key << bits | (at < line->count ? PD_AT(&folded->ranks, line->start + at) : 0);
        line->key = key;
    }
}

/* Equal lines, as from two functions with one name, add up in the first of them. The
 * others lose their tokens. */
static void merge_lines(struct line *lines, size_t count) {
    for (size_t i = 1; i < count; i++) {
        for (size_t k = 0; k < 2; k++)
            lines->weights[k] = pd_add_capped(lines->weights[k], lines[i].weights[k]);
        lines[i].count = 0;
    }
}

/* Sorts by as many ranks as fit a key, then each group of equal keys by the next ranks. No line is
 * the start of another, since only its last token is a leaf's. */
static bool sort_lines(struct folded *folded) {
    pd_context *cx = folded->cx;
    unsigned bits = 1;
    while ((uint64_t)folded->in_order.count >> bits) bits++;
    PD_VECTOR(struct group) groups = {0};
    if (!PD_APPEND(cx, &groups, ((struct group){0, folded->lines.count, 0}))) return false;
    while (groups.count && !cx->stopped) {
        struct group group = PD_POP(&groups);
        struct line *lines = folded->lines.items + group.first;
        load_keys(folded, group, bits);
        PD_IGNORE(pd_sort(cx, lines, group.count, sizeof *lines, by_key, NULL));
        for (size_t start = 0, end = 0; start < group.count; start = end) {
            while (end < group.count && lines[end].key == lines[start].key) end++;
            struct group equal = {group.first + start, end - start, group.depth + 64 / bits};
            if (lines[start].count <= equal.depth)
                merge_lines(lines + start, equal.count);
            else if (equal.count > 1)
                PD_IGNORE(PD_APPEND(cx, &groups, equal));
        }
    }
    return !cx->stopped;
}

static void put_line(const struct folded *folded, pd_out *out, const struct line *line) {
    for (size_t i = 0; i < line->count; i++) {
        uint32_t token = PD_AT(&folded->in_order, PD_AT(&folded->ranks, line->start + i));
        pd_bytes text = PD_AT(&folded->tokens.strings, token);
        pd_out_bytes(out, pd_bytes_at(text.data, text.size - (i == line->count - 1)));
    }
    for (size_t i = 0; i < folded->input_count; i++) {
        pd_out_decimal(out, line->weights[i]);
        pd_out_char(out, i + 1 < folded->input_count ? ' ' : '\n');
    }
}

static void put_lines(const struct folded *folded, pd_out *out) {
    for (size_t i = 0; i < folded->lines.count && !out->failed; i++) {
        if (i + LOOKAHEAD < folded->lines.count)
            pd_prefetch(folded->ranks.items + PD_AT(&folded->lines, i + LOOKAHEAD).start);
        const struct line *line = &PD_AT(&folded->lines, i);
        if (line->count) put_line(folded, out, line);
    }
}

void pd_run_folded(const pd_running_job *run) {
    pd_profile_options options = {.depth = PD_DEPTH_CHAIN, .detail = PD_DETAIL_FUNCTION};
    pd_inputs inputs;
    if (!pd_collect_inputs(run, options, (pd_grouping){.threads = PD_THREADS_BY_NAME}, &inputs))
        return;
    const pd_profile *first = inputs.profiles[0];
    pd_report_event_chosen(run->cx, &first->events, first->busiest_event);
    if (inputs.count == 1) pd_report_missing_symbols(first);

    struct folded folded = {.cx = run->cx, .input_count = inputs.count};
    if (!rank_tokens(&folded, &inputs)) return;
    for (size_t i = 0; i < inputs.count; i++)
        if (!add_lines(&folded, i)) return;
    if (folded.lines.count && sort_lines(&folded)) put_lines(&folded, run->out);
}
