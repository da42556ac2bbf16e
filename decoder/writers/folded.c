/* Folded stacks: "thread;outermost;...;innermost weight", in the byte order of the lines. With
 * several recordings, a line has the weight in each.
 *
 * The lines are never held, as text or otherwise. Each is a series of tokens, a name with the
 * character that follows it, which are read from its row's stack when they are needed. Tokens are
 * numbered in byte order, so sorting compares small integers. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interner.h"
#include "writers/format/text.h"
#include "writers/writers.h"

enum { LOOKAHEAD = 8 };

/* A row, and how many of its tokens have been read. This is all that is kept for each line, and it
 * is smaller than what the other outputs need to order their rows. */
struct line {
    uint64_t key;     /* while sorting: the ranks that were read last */
    uint32_t row;     /* counted through all the profiles */
    uint16_t step;    /* 0 is the thread, then come the callers, outermost first, and the leaf */
    uint16_t inlined; /* frames that have been read of that step's location */
};

enum { AT_END = UINT16_MAX }; /* for `step` */

/* The tokens of one profile. Each item is a token's number at first, and later its rank. */
struct vocabulary {
    const pd_profile *profile;
    /* A location's frames, outermost first, are from its start to the next one's. */
    pd_index_list starts, frames;
    pd_index_list as_leaf; /* by location, for its innermost frame */
    pd_index_list as_thread;
    size_t first_row;
    uint64_t weight; /* of the line that is being written */
};

struct folded {
    pd_context *cx;
    PD_VECTOR(struct vocabulary) vocabularies;
    size_t row_count;
    pd_buffer text;
    pd_interner tokens;
    pd_index_list in_order; /* tokens, by rank */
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
    struct vocabulary words = {.profile = profile, .first_row = folded->row_count};
    folded->row_count += profile->rows.count;
    PD_IGNORE(PD_APPEND(folded->cx, &words.starts, 0));
    for (uint32_t location = 0; location < profile->locations.count && !folded->cx->stopped;
         location++) {
        pd_line_list lines = pd_lines_of(profile, location);
        bool is_guess = PD_AT(&profile->locations, location).is_guess;
        for (size_t i = lines.count; i--;) {
            add_frame(folded, profile, PD_AT(&lines, i));
            end_token(folded, &words.frames, is_guess ? PD_GUESS_MARK ";" : ";");
        }
        if (PD_AT(&profile->locations, location).samples)
            add_frame(folded, profile, PD_AT(&lines, 0));
        end_token(folded, &words.as_leaf, " 0");
        PD_IGNORE(PD_APPEND(folded->cx, &words.starts, (uint32_t)words.frames.count));
    }
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        add_text(folded, pd_thread_name(profile, i));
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

static bool rank_tokens(struct folded *folded, const pd_profiles *profiles) {
    pd_context *cx = folded->cx;
    for (size_t i = 0; i < profiles->count; i++)
        if (!PD_APPEND(cx, &folded->vocabularies, add_tokens(folded, PD_AT(profiles, i))))
            return false;
    for (uint32_t i = 0; i < folded->tokens.strings.count; i++)
        PD_IGNORE(PD_APPEND(cx, &folded->in_order, i));
    PD_IGNORE(PD_SORT(cx, &folded->in_order, by_text, &folded->tokens));
    pd_index_list rank_of = {0};
    if (!PD_EXTEND(cx, &rank_of, folded->in_order.count) || cx->stopped) return false;
    for (uint32_t rank = 0; rank < folded->in_order.count; rank++)
        PD_AT(&rank_of, PD_AT(&folded->in_order, rank)) = rank;
    for (size_t i = 0; i < profiles->count; i++) {
        renumber(&PD_AT(&folded->vocabularies, i).frames, &rank_of);
        renumber(&PD_AT(&folded->vocabularies, i).as_leaf, &rank_of);
        renumber(&PD_AT(&folded->vocabularies, i).as_thread, &rank_of);
    }
    return true;
}

/* A line's row, and what is needed to read its tokens. */
struct source {
    struct vocabulary *words;
    const pd_row *row;
};

static inline struct source source_of(const struct folded *folded, const struct line *line) {
    size_t input = folded->vocabularies.count - 1;
    while (line->row < PD_AT(&folded->vocabularies, input).first_row) input--;
    struct vocabulary *words = &PD_AT(&folded->vocabularies, input);
    return (struct source){words, &PD_AT(&words->profile->rows, line->row - words->first_row)};
}

/* The rank of the next token of a line that has not ended. */
static inline uint32_t next_rank(struct source source, pd_location_list callers,
                                 struct line *line) {
    const struct vocabulary *words = source.words;
    if (line->step == 0) {
        line->step++;
        return PD_AT(&words->as_thread, source.row->thread);
    }
    bool is_leaf = line->step > callers.count;
    uint32_t location =
        is_leaf ? source.row->stack.leaf : PD_AT(&callers, callers.count - line->step);
    uint32_t frame = PD_AT(&words->starts, location) + line->inlined++;
    if (frame + 1 < PD_AT(&words->starts, location + 1)) return PD_AT(&words->frames, frame);
    line->inlined = 0;
    line->step = is_leaf ? AT_END : line->step + 1;
    return is_leaf ? PD_AT(&words->as_leaf, location) : PD_AT(&words->frames, frame);
}

static bool add_lines(struct folded *folded) {
    size_t all = folded->row_count;
    if (!PD_RESERVE(folded->cx, &folded->lines, all < PD_NONE ? all : UINT64_MAX)) return false;
    for (struct line line = {0}; line.row < all; line.row++) {
        struct source source = source_of(folded, &line);
        if (source.row->event == source.words->profile->shown_event)
            PD_APPEND_RESERVED(&folded->lines, line);
    }
    return true;
}

/* Sorted lines visit their rows and lists of callers at random, so each is fetched ahead. */
static inline void prefetch_after(const struct folded *folded, size_t index, size_t end) {
    if (index + 3 * LOOKAHEAD >= end) return;
    const struct line *line = &PD_AT(&folded->lines, index);
    pd_prefetch(source_of(folded, line + 3 * LOOKAHEAD).row);
    struct source later = source_of(folded, line + 2 * LOOKAHEAD);
    pd_prefetch(&PD_AT(&later.words->profile->caller_lists.strings, later.row->stack.callers));
    struct source soon = source_of(folded, line + LOOKAHEAD);
    pd_location_list callers = pd_callers(soon.words->profile, soon.row->stack.callers);
    pd_prefetch(callers.items);
    pd_prefetch(callers.items + callers.count);
}

static int by_key(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const struct line *)a)->key, ((const struct line *)b)->key);
}

/* Lines that agree on the tokens that have been read. */
struct group {
    uint32_t first, end;
};

static void load_keys(struct folded *folded, struct group group, unsigned bits) {
    for (size_t i = group.first; i < group.end; i++) {
        prefetch_after(folded, i, group.end);
        struct line line = PD_AT(&folded->lines, i);
        struct source source = source_of(folded, &line);
        pd_location_list callers = pd_callers(source.words->profile, source.row->stack.callers);
        PD_ASSERT(callers.count + 1 < AT_END); /* a record has 64 KiB at most */
        line.key = 0;
        for (unsigned n = 64 / bits; n--;)
            line.key =
                line.key << bits | (line.step == AT_END ? 0 : next_rank(source, callers, &line));
        PD_AT(&folded->lines, i) = line;
    }
}

/* Sorts by as many ranks as fit a key, then each group of equal keys by the next ranks. No line is
 * the start of another, since only its last token is a leaf's. So lines that end with equal keys
 * are equal, as those from two functions with one name are.
 *
 * Afterwards a line's key is 1 if it equals the line before it, and otherwise 0. */
static bool sort_lines(struct folded *folded) {
    pd_context *cx = folded->cx;
    unsigned bits = 1;
    while ((uint64_t)folded->in_order.count >> bits) bits++;
    PD_VECTOR(struct group) groups = {0};
    if (!PD_APPEND(cx, &groups, ((struct group){0, (uint32_t)folded->lines.count}))) return false;
    while (groups.count && !cx->stopped) {
        struct group group = PD_POP(&groups);
        load_keys(folded, group, bits);
        PD_IGNORE(pd_sort(cx, &PD_AT(&folded->lines, group.first), group.end - group.first,
                          sizeof(struct line), by_key, NULL));
        for (struct group equal = {.end = group.first}; (equal.first = equal.end) < group.end;) {
            struct line first = PD_AT(&folded->lines, equal.first);
            for (; equal.end < group.end && PD_AT(&folded->lines, equal.end).key == first.key;
                 equal.end++)
                PD_AT(&folded->lines, equal.end).key = equal.end > equal.first;
            if (first.step != AT_END && equal.end - equal.first > 1)
                PD_IGNORE(PD_APPEND(cx, &groups, equal));
        }
    }
    return !cx->stopped;
}

static void put_tokens(const struct folded *folded, pd_out *out, uint32_t row) {
    struct line line = {.row = row};
    struct source source = source_of(folded, &line);
    pd_location_list callers = pd_callers(source.words->profile, source.row->stack.callers);
    while (line.step != AT_END) {
        uint32_t token = PD_AT(&folded->in_order, next_rank(source, callers, &line));
        pd_bytes text = PD_AT(&folded->tokens.strings, token);
        pd_out_bytes(out, pd_bytes_at(text.data, text.size - (line.step == AT_END)));
    }
}

static void put_lines(const struct folded *folded, pd_out *out) {
    for (size_t i = 0; i < folded->lines.count && !out->failed;) {
        put_tokens(folded, out, PD_AT(&folded->lines, i).row);
        do {
            prefetch_after(folded, i, folded->lines.count);
            struct source source = source_of(folded, &PD_AT(&folded->lines, i));
            source.words->weight += pd_weigh(source.words->profile, source.row->weight);
        } while (++i < folded->lines.count && PD_AT(&folded->lines, i).key);
        for (size_t input = 0; input < folded->vocabularies.count; input++) {
            pd_out_decimal(out, PD_AT(&folded->vocabularies, input).weight);
            pd_out_char(out, input + 1 < folded->vocabularies.count ? ' ' : '\n');
            PD_AT(&folded->vocabularies, input).weight = 0;
        }
    }
}

void pd_write_folded(pd_out *out, const pd_profiles *profiles) {
    struct folded folded = {.cx = out->cx};
    if (rank_tokens(&folded, profiles) && add_lines(&folded) && folded.lines.count &&
        sort_lines(&folded))
        put_lines(&folded, out);
}
