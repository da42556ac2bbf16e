/* A group is a pair of two classes: that of a row, by the values of its thread's and its sample's
 * keys, and that of a frame, by the values of the frame keys. Each location's frames are classified
 * once. Neighbouring rows with the same class and the same callers form a run, whose callers are
 * walked once, with the weight of the whole run. */
#include "queries/group_by.h"

struct frame {
    uint32_t location;
    pd_line line;
    uint32_t class;
};

struct span {
    uint32_t start, end;
};

/* Remembers the last answer for a thread, or for a class of frames. `answer` is 1 more than it. */
struct memo {
    uint32_t question, answer;
};
typedef PD_VECTOR(struct memo) memos;

struct grouping {
    const pd_query *query;
    pd_profile *profile;
    pd_context *cx;
    pd_table classes; /* from the class so far and the next key's value to a new class */
    PD_VECTOR(struct frame) frames;
    PD_VECTOR(struct span) frames_of_location;
    memos class_of_thread, group_of_frame_class;
    pd_table group_of_classes;
    pd_groups groups;

    /* The run in hand. */
    const pd_row *first_row;
    uint32_t row_class;
    pd_longest longest;
    uint32_t inner; /* the frame before the one in hand, or PD_NONE */
};

static uint32_t classify(struct grouping *g, const pd_subject *subject, bool by_frame_keys) {
    uint32_t class = 0;
    for (size_t i = 0; i < g->query->keys.count; i++) {
        uint8_t key = PD_AT(&g->query->keys, i);
        if ((pd_scope_of(key) == PD_OF_FRAME) == by_frame_keys)
            class = pd_table_number(g->cx, &g->classes, class, pd_key_of(subject, key)) + 1;
    }
    return class;
}

static inline uint32_t class_of_row(struct grouping *g, const pd_row *row) {
    struct memo *memo = &PD_AT(&g->class_of_thread, row->thread);
    if (PD_UNLIKELY(!memo->answer || memo->question != row->labels)) {
        pd_subject subject = {g->profile, .thread = row->thread, .labels = row->labels};
        *memo = (struct memo){row->labels, classify(g, &subject, false) + 1};
    }
    return memo->answer - 1;
}

static struct span classify_frames(struct grouping *g, uint32_t location) {
    pd_line_list lines = pd_lines_of(g->profile, location);
    struct span span = {.start = (uint32_t)g->frames.count};
    for (size_t i = 0; i < (g->query->frames == PD_INNERMOST_FRAME ? 1 : lines.count); i++) {
        pd_subject subject = {g->profile, location, .line = PD_AT(&lines, i)};
        if (g->query->hides_inlines) subject.line.function = PD_LAST(&lines).function;
        struct frame frame = {location, subject.line, classify(g, &subject, true)};
        PD_IGNORE(PD_EXTEND(g->cx, &g->group_of_frame_class, (size_t)frame.class + 1) &&
                  PD_APPEND(g->cx, &g->frames, frame));
    }
    span.end = (uint32_t)g->frames.count;
    return PD_AT(&g->frames_of_location, location) = span;
}

static bool find_group(struct grouping *g, const struct frame *frame, struct memo *memo) {
    uint32_t number = pd_table_number(g->cx, &g->group_of_classes, g->row_class, frame->class);
    if (number == g->groups.count) {
        pd_group group = {.thread = g->first_row->thread,
                          .labels = g->first_row->labels,
                          .location = frame->location,
                          .line = frame->line};
        group.value = pd_key_of_group(g->query, &group, PD_AT(&g->query->keys, 0));
        PD_IGNORE(PD_APPEND(g->cx, &g->groups, group));
    }
    *memo = (struct memo){g->row_class, g->cx->stopped ? 0 : number + 1};
    return memo->answer;
}

static bool is_the_function(const struct grouping *g, uint32_t frame) {
    return frame != PD_NONE && PD_AT(&g->frames, frame).line.function == g->query->function;
}

/* The group that the next frame of a stack counts for; NULL if there is none. */
static PD_ALWAYS_INLINE pd_group *group_at(struct grouping *g, uint32_t number) {
    uint32_t inner = g->inner;
    g->inner = number;
    switch (g->query->frames) {
    case PD_FRAMES_OF: number = is_the_function(g, number) ? number : PD_NONE; break;
    case PD_CALLERS_OF: number = is_the_function(g, inner) ? number : PD_NONE; break;
    case PD_CALLEES_OF: number = is_the_function(g, number) ? inner : PD_NONE; break;
    default: break;
    }
    if (number == PD_NONE) return NULL;
    const struct frame *frame = &PD_AT(&g->frames, number);
    struct memo *memo = &PD_AT(&g->group_of_frame_class, frame->class);
    if (PD_UNLIKELY(!memo->answer || memo->question != g->row_class) && !find_group(g, frame, memo))
        return NULL;
    return &PD_AT(&g->groups, memo->answer - 1);
}

static inline struct span frames_of(struct grouping *g, uint32_t location) {
    struct span span = PD_AT(&g->frames_of_location, location);
    return PD_UNLIKELY(!span.end) ? classify_frames(g, location) : span;
}

/* `run` is 1 more than the index of the run's first row. */
static void count_callers(struct grouping *g, uint32_t run, pd_weight weight) {
    /* The leaf is visited first, because its groups come first, and it is what the callers call. */
    g->inner = PD_NONE;
    for (struct span s = frames_of(g, g->first_row->stack.leaf); s.start < s.end; s.start++)
        (void)group_at(g, s.start);
    pd_location_list callers = pd_callers(g->profile, g->first_row->stack.callers);
    for (size_t i = 0; i < callers.count; i++)
        for (struct span s = frames_of(g, PD_AT(&callers, i)); s.start < s.end; s.start++) {
            pd_group *group = group_at(g, s.start);
            if (!group || group->last_run == run) continue;
            pd_weight_add(&group->total, weight);
            if (PD_UNLIKELY(g->first_row->longest)) pd_longest_add(&group->longest, g->longest);
            group->last_run = run;
        }
}

static inline void count_leaf(struct grouping *g, uint32_t run, uint32_t index) {
    const pd_row *row = &PD_AT(&g->profile->rows, index);
    g->inner = PD_NONE;
    for (struct span s = frames_of(g, row->stack.leaf); s.start < s.end; s.start++) {
        bool is_innermost = g->inner == PD_NONE;
        pd_group *group = group_at(g, s.start);
        if (!group) continue;
        if (is_innermost) pd_weight_add(&group->self, row->weight);
        if (group->last_run != run && group->last_row != index + 1)
            pd_weight_add(&group->total, row->weight);
        if (PD_UNLIKELY(row->longest))
            pd_longest_add(&group->longest, pd_longest_of(g->profile, row));
        group->last_row = index + 1;
    }
}

/* Returns the index after the run. Where it matters what a frame calls, each row is a run. */
static uint32_t count_run(struct grouping *g, uint32_t first) {
    const pd_profile *profile = g->profile;
    g->first_row = &PD_AT(&profile->rows, first);
    g->row_class = class_of_row(g, g->first_row);
    pd_weight weight = g->first_row->weight;
    uint32_t end = first + 1;
    for (; g->query->frames == PD_ALL_FRAMES && end < profile->rows.count; end++) {
        const pd_row *row = &PD_AT(&profile->rows, end);
        if (row->stack.callers != g->first_row->stack.callers ||
            row->event != profile->shown_event || class_of_row(g, row) != g->row_class)
            break;
        pd_weight_add(&weight, row->weight);
    }
    g->longest = (pd_longest){0};
    for (uint32_t i = first; i < end && g->first_row->longest; i++)
        pd_longest_add(&g->longest, pd_longest_of(profile, &PD_AT(&profile->rows, i)));
    if (g->query->frames != PD_INNERMOST_FRAME) count_callers(g, first + 1, weight);
    for (uint32_t i = first; i < end; i++) count_leaf(g, first + 1, i);
    return end;
}

pd_groups pd_group_by(const pd_query *query) {
    pd_profile *profile = query->profile;
    pd_context *cx = profile->cx;
    struct grouping g = {query, profile, .cx = cx};
    PD_IGNORE(PD_EXTEND(cx, &g.frames_of_location, profile->locations.count) &&
              PD_EXTEND(cx, &g.class_of_thread, profile->threads.count));
    for (uint32_t i = 0; i < profile->rows.count && !cx->stopped;)
        i = PD_AT(&profile->rows, i).event == profile->shown_event ? count_run(&g, i) : i + 1;
    pd_table_release(cx, &g.classes);
    pd_table_release(cx, &g.group_of_classes);
    PD_VECTOR_RELEASE(cx, &g.frames);
    PD_VECTOR_RELEASE(cx, &g.frames_of_location);
    PD_VECTOR_RELEASE(cx, &g.group_of_frame_class);
    return cx->stopped ? (pd_groups){0} : g.groups;
}

uint64_t pd_key_of_group(const pd_query *query, const pd_group *group, uint8_t key) {
    return pd_key_of(&(pd_subject){query->profile, group->location, group->line, group->thread,
                                   .labels = group->labels},
                     key);
}

static int by_value(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const pd_group *)a)->value, ((const pd_group *)b)->value);
}

static int order_of(const pd_profile *profile, pd_weight a, pd_weight b) {
    return pd_order(pd_weigh(profile, b), pd_weigh(profile, a));
}

static int by_self_weight(const void *a, const void *b, void *profile) {
    const pd_group *x = a, *y = b;
    int order = order_of(profile, x->self, y->self);
    return order ? order : order_of(profile, x->total, y->total);
}

static int by_total_weight(const void *a, const void *b, void *profile) {
    const pd_group *x = a, *y = b;
    int order = order_of(profile, x->total, y->total);
    return order ? order : order_of(profile, x->self, y->self);
}

void pd_sort_by_value(const pd_query *query, pd_groups *groups) {
    PD_IGNORE(PD_SORT(query->profile->cx, groups, by_value, NULL));
}

void pd_sort_by_weight(const pd_query *query, pd_groups *groups, bool by_total) {
    PD_IGNORE(PD_SORT(query->profile->cx, groups, by_total ? by_total_weight : by_self_weight,
                      query->profile));
}

pd_groups pd_heaviest_groups(const pd_query *query) {
    pd_groups groups = pd_group_by(query);
    pd_sort_by_value(query, &groups);
    pd_sort_by_weight(query, &groups, false);
    return groups;
}
