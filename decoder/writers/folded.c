/* Folded stacks: "thread;outermost;...;innermost weight", in the byte order of the lines.
 *
 * The lines are never held as text. Each is a series of tokens, a name with the character that
 * follows it, and tokens are numbered in byte order, so sorting compares small integers. */
#include "base/interner.h"
#include "profile/missing_symbols.h"
#include "writers/format/text.h"
#include "writers/writers.h"

enum { LOOKAHEAD = 8 };

struct line {
    uint64_t key; /* while sorting: the next few ranks */
    uint64_t weight;
    size_t start, count; /* in folded.ranks */
};

struct folded {
    pd_context *cx;
    const pd_profile *profile;
    pd_buffer text;
    pd_interner tokens;
    pd_index_list in_order; /* tokens, by rank */
    /* Indexed by function or by thread name. Each holds a token's number at first, and later its
     * rank. */
    pd_index_list as_caller, as_guess, as_leaf, as_thread;
    pd_index_list ranks;
    PD_VECTOR(struct line) lines;
};

/* A leaf's token ends in " 0". That sorts the same as a space followed by any weight. */
static void add_token(struct folded *folded, pd_index_list *list, pd_bytes name, const char *end) {
    pd_buffer *text = &folded->text;
    PD_CLEAR(text);
    pd_add_escaped(folded->cx, text, name, "");
    for (size_t i = 0; i < text->count; i++)
        if (PD_AT(text, i) == ';') PD_AT(text, i) = ':';
    PD_IGNORE(pd_buffer_add(folded->cx, text, pd_string(end)));
    uint32_t token = pd_intern(folded->cx, &folded->tokens, pd_buffer_bytes(text));
    PD_IGNORE(PD_APPEND(folded->cx, list, token));
}

static int by_text(const void *a, const void *b, void *context) {
    const pd_interner *tokens = context;
    return pd_bytes_order(PD_AT(&tokens->strings, *(const uint32_t *)a),
                          PD_AT(&tokens->strings, *(const uint32_t *)b));
}

static void renumber(pd_index_list *list, const pd_index_list *rank_of) {
    for (size_t i = 0; i < list->count; i++) PD_AT(list, i) = PD_AT(rank_of, PD_AT(list, i));
}

static bool rank_tokens(struct folded *folded) {
    pd_context *cx = folded->cx;
    const pd_profile *profile = folded->profile;
    const pd_interner *names = &profile->machine->names;
    bool has_guesses = false;
    for (size_t i = 0; i < profile->locations.count; i++)
        has_guesses |= PD_AT(&profile->locations, i).is_guess;
    for (size_t i = 0; i < profile->functions.count; i++) {
        add_token(folded, &folded->as_caller, PD_AT(&profile->functions, i).name, ";");
        if (has_guesses)
            add_token(folded, &folded->as_guess, PD_AT(&profile->functions, i).name,
                      PD_GUESS_MARK ";");
        add_token(folded, &folded->as_leaf, PD_AT(&profile->functions, i).name, " 0");
    }
    for (size_t i = 0; i < names->strings.count; i++)
        add_token(folded, &folded->as_thread, PD_AT(&names->strings, i), ";");

    for (uint32_t i = 0; i < folded->tokens.strings.count; i++)
        PD_IGNORE(PD_APPEND(cx, &folded->in_order, i));
    PD_IGNORE(PD_SORT(cx, &folded->in_order, by_text, &folded->tokens));
    pd_index_list rank_of = {0};
    if (!PD_EXTEND(cx, &rank_of, folded->in_order.count) || cx->stopped) return false;
    for (uint32_t rank = 0; rank < folded->in_order.count; rank++)
        PD_AT(&rank_of, PD_AT(&folded->in_order, rank)) = rank;
    renumber(&folded->as_caller, &rank_of);
    renumber(&folded->as_guess, &rank_of);
    renumber(&folded->as_leaf, &rank_of);
    renumber(&folded->as_thread, &rank_of);
    return true;
}

/* Adds the location's functions, outermost first. `innermost` has the rank for the last. */
static inline bool add_location(struct folded *folded, uint32_t location,
                                const pd_index_list *innermost) {
    pd_line_list lines = pd_lines_of(folded->profile, location);
    for (size_t i = lines.count; i--;) {
        uint32_t rank = PD_AT(i ? &folded->as_caller : innermost, PD_AT(&lines, i).function);
        if (!PD_APPEND(folded->cx, &folded->ranks, rank)) return false;
    }
    return true;
}

static bool add_line(struct folded *folded, const pd_row *row) {
    struct line line = {.weight = pd_weigh(folded->profile, row->weight),
                        .start = folded->ranks.count};
    if (!PD_APPEND(folded->cx, &folded->ranks, PD_AT(&folded->as_thread, row->thread)))
        return false;
    pd_location_list callers = pd_callers(folded->profile, row->stack.callers);
    for (size_t i = callers.count; i--;) {
        uint32_t location = PD_AT(&callers, i);
        bool is_guess = PD_AT(&folded->profile->locations, location).is_guess;
        if (!add_location(folded, location, is_guess ? &folded->as_guess : &folded->as_caller))
            return false;
    }
    if (!add_location(folded, row->stack.leaf, &folded->as_leaf)) return false;
    line.count = folded->ranks.count - line.start;
    return PD_APPEND(folded->cx, &folded->lines, line);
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
        lines->weight = pd_add_capped(lines->weight, lines[i].weight);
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
    pd_out_decimal(out, line->weight);
    pd_out_char(out, '\n');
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
    pd_profile *profile = pd_profile_collect(pd_start_profile(run, options),
                                             (pd_grouping){.threads = PD_THREADS_BY_NAME});
    if (!profile) return;
    pd_report_event_chosen(run->cx, &profile->events, profile->busiest_event);
    pd_report_missing_symbols(profile);

    struct folded folded = {.cx = run->cx, .profile = profile};
    if (!rank_tokens(&folded)) return;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        if (row->event == profile->busiest_event && !add_line(&folded, row)) return;
    }
    if (folded.lines.count && sort_lines(&folded)) put_lines(&folded, run->out);
}
