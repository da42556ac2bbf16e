/* Folded stacks: "thread;outermost;...;innermost weight", in the byte order of the lines.
 *
 * The lines are never held as text. Each is a series of tokens, a name with the character that
 * follows it, and tokens are numbered in byte order, so sorting compares small integers. */
#include "writers/format/profile_json.h"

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
    /* For function or thread name i: first a token's number, then its rank. */
    pd_index_list as_caller, as_leaf, as_thread;
    pd_index_list ranks;
    PD_VECTOR(struct line) lines;
};

/* A leaf's token ends in " 0", which sorts as a space and any weight would. */
static void add_token(struct folded *folded, pd_index_list *list, pd_bytes name, const char *end) {
    pd_buffer *text = &folded->text;
    text->count = 0;
    pd_add_escaped(folded->cx, text, name, "");
    for (size_t i = 0; i < text->count; i++)
        if (text->items[i] == ';') text->items[i] = ':';
    (void)pd_buffer_add(folded->cx, text, pd_string(end));
    uint32_t token = pd_intern(folded->cx, &folded->tokens, pd_buffer_bytes(text));
    (void)PD_APPEND(folded->cx, list, token);
}

static int by_text(const void *a, const void *b, void *context) {
    const pd_bytes *tokens = context;
    return pd_bytes_order(tokens[*(const uint32_t *)a], tokens[*(const uint32_t *)b]);
}

static void renumber(pd_index_list *list, const uint32_t *rank_of) {
    for (size_t i = 0; i < list->count; i++) list->items[i] = rank_of[list->items[i]];
}

static bool rank_tokens(struct folded *folded) {
    pd_context *cx = folded->cx;
    const pd_frames *frames = &folded->profile->frames;
    const pd_interner *names = &folded->profile->timeline.machine.names;
    for (size_t i = 0; i < frames->functions.count; i++) {
        add_token(folded, &folded->as_caller, frames->functions.items[i].name, ";");
        add_token(folded, &folded->as_leaf, frames->functions.items[i].name, " 0");
    }
    for (size_t i = 0; i < names->strings.count; i++)
        add_token(folded, &folded->as_thread, names->strings.items[i], ";");

    for (uint32_t i = 0; i < folded->tokens.strings.count; i++)
        (void)PD_APPEND(cx, &folded->in_order, i);
    (void)PD_SORT(cx, &folded->in_order, by_text, folded->tokens.strings.items);
    uint32_t *rank_of = pd_allocate(cx, folded->in_order.count, sizeof *rank_of);
    if (cx->stopped) return false;
    for (uint32_t rank = 0; rank < folded->in_order.count; rank++)
        rank_of[folded->in_order.items[rank]] = rank;
    renumber(&folded->as_caller, rank_of);
    renumber(&folded->as_leaf, rank_of);
    renumber(&folded->as_thread, rank_of);
    return true;
}

static bool add_line(struct folded *folded, const pd_row *row) {
    pd_frame_list callers = pd_callers(folded->profile, row->stack.callers);
    struct line line = {0, pd_weigh(folded->profile->job, row->weight), folded->ranks.count,
                        callers.count + 2};
    if (!PD_RESERVE(folded->cx, &folded->ranks, line.count)) return false;
    uint32_t *rank = folded->ranks.items + line.start;
    folded->ranks.count += line.count;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each row's thread has a name */
    *rank++ = folded->as_thread.items[row->thread];
    while (callers.count) *rank++ = folded->as_caller.items[callers.frames[--callers.count]];
    *rank = folded->as_leaf.items[row->stack.leaf];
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
        struct line *line = &folded->lines.items[group.first + i];
        const uint32_t *ranks = folded->ranks.items + line->start;
        uint64_t key = 0;
        for (size_t at = group.depth; at < group.depth + 64 / bits; at++)
            key = key << bits | (at < line->count ? ranks[at] : 0);
        line->key = key;
    }
}

/* Equal lines, as from functions of one name in two modules, add up in the first of them. The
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
        struct group group = groups.items[--groups.count];
        struct line *lines = folded->lines.items + group.first;
        load_keys(folded, group, bits);
        (void)pd_sort(cx, lines, group.count, sizeof *lines, by_key, NULL);
        for (size_t start = 0, end = 0; start < group.count; start = end) {
            while (end < group.count && lines[end].key == lines[start].key) end++;
            struct group equal = {group.first + start, end - start, group.depth + 64 / bits};
            if (lines[start].count <= equal.depth)
                merge_lines(lines + start, equal.count);
            else if (equal.count > 1)
                (void)PD_APPEND(cx, &groups, equal);
        }
    }
    return !cx->stopped;
}

static void put_line(const struct folded *folded, pd_out *out, const struct line *line) {
    for (size_t i = 0; i < line->count; i++) {
        uint32_t token = folded->in_order.items[folded->ranks.items[line->start + i]];
        pd_bytes text = folded->tokens.strings.items[token];
        pd_out_bytes(out, pd_bytes_at(text.data, text.size - (i == line->count - 1)));
    }
    pd_out_decimal(out, line->weight);
    pd_out_char(out, '\n');
}

static void put_lines(const struct folded *folded, pd_out *out) {
    const struct line *lines = folded->lines.items;
    for (size_t i = 0; i < folded->lines.count && !out->failed; i++) {
        if (i + LOOKAHEAD < folded->lines.count)
            pd_prefetch(folded->ranks.items + lines[i + LOOKAHEAD].start);
        if (lines[i].count) put_line(folded, out, &lines[i]);
    }
}

void pd_run_folded(const pd_running_job *run) {
    pd_profile *profile =
        pd_open_profile(run, (pd_profile_options){.depth = PD_DEPTH_CHAIN, PD_GRAIN_FUNCTION});
    pd_totals totals;
    if (!profile || !pd_totals_collect(&totals, profile, PD_THREADS_BY_NAME)) return;
    pd_report_event_chosen(run->cx, &totals.events, totals.busiest_event);
    pd_profile_warn_of_missing_symbols(profile);

    struct folded folded = {.cx = run->cx, .profile = profile};
    if (!rank_tokens(&folded)) return;
    for (size_t i = 0; i < totals.rows.count; i++) {
        const pd_row *row = &totals.rows.items[i];
        if (row->event == totals.busiest_event && !add_line(&folded, row)) return;
    }
    if (folded.lines.count && sort_lines(&folded)) put_lines(&folded, run->out);
}
