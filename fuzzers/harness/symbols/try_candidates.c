/* Which of many files a module gets. The model follows the manual: the file with the recorded build
 * id wherever it is, or else in the first place that has one, the file whose path is most like the
 * recorded one. */
#include "base/problems.h"
#include "harness/symbols/candidates.h"
#include "harness/symbols/generators.h"
#include "symbols/jit/jit.h"

enum { QUESTIONS = 3 };

struct search {
    fuzz_candidates all;
    struct question {
        pd_module_key key;
        const char *path;         /* the key's, without a mark that the file was deleted */
        const fuzz_build *wanted; /* NULL if the recording has no build id */
    } questions[QUESTIONS];
    size_t count;
    pd_module_key kernel; /* for a vdso */
    const fuzz_build *kernel_build;
};

struct answer {
    const fuzz_build *build;
    pd_module_state state;
    bool is_whole;     /* a copy of the build was not cut */
    bool is_ambiguous; /* in some place */
};

#define EACH_COPY(copy, s)                                                                         \
    const fuzz_copy *copy = (s)->all.copies;                                                       \
    (copy) < (s)->all.copies + (s)->all.count;                                                     \
    (copy)++

static bool has_its_name(const fuzz_copy *copy) {
    return !copy->is_renamed && !copy->is_replaced && !copy->is_unreadable;
}

/* 2 for the recording's own folder, 1 for the root, and 0 for another recording's folder. */
static size_t nearness(const fuzz_copy *copy, size_t recording) {
    return copy->source != FUZZ_INPUT ? 0 : !copy->branch ? 1 : 2 * (copy->branch == 1 + recording);
}

static bool is_of_another_machine(const struct search *s, const fuzz_copy *copy, size_t recording) {
    return copy->source == FUZZ_INPUT && s->all.c->input.is_merged && !nearness(copy, recording);
}

static size_t shared_components(const char *a, const char *b) {
    size_t count = 0, i = strlen(a), j = strlen(b);
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--) count += a[i - 1] == '/';
    return count + ((!i || a[i - 1] == '/') && (!j || b[j - 1] == '/') && a[i] != '/' && a[i]);
}

static bool has_word(const struct question *q, const fuzz_copy *copy) {
    return !q->key.word || q->key.word == copy->build->word;
}

/* Only a build id leads to a file on this machine that has taken the place of a deleted one. */
static bool is_at_path(const struct search *s, const struct question *q, const fuzz_copy *copy) {
    return s->all.subject != FUZZ_LIBRARY ||
           (q->wanted ? !strcmp(copy->path, q->path) : pd_bytes_are(q->key.path, copy->path));
}

static struct answer find_by_id(const struct search *s, const struct question *q) {
    struct answer answer = {.state = PD_MODULE_MISSING};
    for (EACH_COPY(copy, s)) {
        if (copy->is_unreadable || !has_word(q, copy) ||
            (copy->source == FUZZ_MACHINE && !is_at_path(s, q, copy)))
            continue;
        if (copy->build == q->wanted)
            answer = (struct answer){q->wanted, PD_MODULE_VERIFIED,
                                     .is_whole = answer.is_whole || !copy->is_cut};
        else if (!answer.build && has_its_name(copy))
            answer.state = PD_MODULE_MISMATCH;
    }
    return answer;
}

/* Another recording's files are looked at only if there are no others of that name. */
static void find_in_bundle(const struct search *s, const struct question *q, fuzz_source source,
                           size_t recording, struct answer *answer) {
    bool has_near = false, is_tied = false;
    for (EACH_COPY(copy, s))
        has_near |= copy->source == source && has_its_name(copy) && nearness(copy, recording);
    size_t best = 0;
    for (EACH_COPY(copy, s)) {
        if (copy->source != source || !has_its_name(copy) || !has_word(q, copy) ||
            (has_near && !nearness(copy, recording)) || is_of_another_machine(s, copy, recording) ||
            (copy->is_packed &&
             strcmp(strstr(copy->path, FUZZ_PACKED) + strlen(FUZZ_PACKED), q->path) != 0))
            continue;
        size_t score = 1 + 3 * shared_components(copy->path, q->path) + nearness(copy, recording);
        if (score == best) is_tied |= copy->build != answer->build;
        if (score > best) best = score, is_tied = false, answer->build = copy->build;
    }
    if (is_tied) answer->build = NULL;
    answer->is_ambiguous |= is_tied;
}

static struct answer find_by_name(const struct search *s, const struct question *q,
                                  size_t recording) {
    struct answer answer = {.state = PD_MODULE_MISSING};
    find_in_bundle(s, q, FUZZ_GIVEN, recording, &answer);
    if (!answer.build) find_in_bundle(s, q, FUZZ_INPUT, recording, &answer);
    if (answer.build) answer.state = PD_MODULE_UNVERIFIED;
    for (EACH_COPY(copy, s)) {
        if (answer.build || copy->source != FUZZ_MACHINE || !has_word(q, copy) ||
            !is_at_path(s, q, copy))
            continue;
        bool knows_kernels = s->kernel_build && copy->kernel && copy->kernel->id.size;
        answer.state = !knows_kernels                    ? PD_MODULE_UNVERIFIED
                       : copy->kernel == s->kernel_build ? PD_MODULE_VERIFIED
                                                         : PD_MODULE_MISMATCH;
        if (answer.state != PD_MODULE_MISMATCH) answer.build = copy->build;
    }
    return answer;
}

/* In each bundle, a kallsyms whose kernel is known comes first, and then the nearest. */
static struct answer find_kallsyms(const struct search *s, const struct question *q,
                                   size_t recording) {
    struct answer answer = {.state = PD_MODULE_MISSING};
    size_t best = 0;
    for (EACH_COPY(copy, s)) {
        bool is_recorders = copy->is_in_kcore_dir && nearness(copy, recording) == 2;
        const fuzz_build *kernel = is_recorders ? q->wanted : copy->kernel;
        if (copy->source == FUZZ_SERVER || !has_its_name(copy) ||
            (!kernel && is_of_another_machine(s, copy, recording)))
            continue;
        if (kernel && q->wanted && kernel != q->wanted) {
            if (!answer.build) answer.state = PD_MODULE_MISMATCH;
            continue;
        }
        size_t score = 6 * (FUZZ_SERVER - copy->source) + 3 * (kernel && copy->name) +
                       nearness(copy, recording);
        if (score <= best) continue;
        best = score;
        answer.build = copy->build;
        answer.state = kernel && q->wanted ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
    }
    return answer;
}

static struct answer answer_to(const struct search *s, const struct question *q, size_t recording) {
    if (s->all.subject == FUZZ_KALLSYMS) return find_kallsyms(s, q, recording);
    return q->wanted ? find_by_id(s, q) : find_by_name(s, q, recording);
}

static bool is_usable_map(const struct search *s, const fuzz_copy *copy, size_t recording) {
    return copy->name && !copy->is_packed && !copy->is_replaced && !copy->is_unreadable &&
           !is_of_another_machine(s, copy, recording);
}

static bool has_too_many_maps(const struct search *s, size_t recording) {
    size_t usable = 0;
    for (EACH_COPY(copy, s)) usable += is_usable_map(s, copy, recording);
    return s->all.subject == FUZZ_JIT_MAP && fuzz_is_tiny() && usable > 2;
}

/* Maps under any pid are listed, so that their addresses can match them to a process. */
static void require_all_jit_maps(fuzz_lookup *l, const struct search *s) {
    pd_unowned_maps *maps = pd_all_jit_maps(l->symbols);
    pd_module_symbols *orphan = fuzz_module(l, (pd_module_key){PD_MODULE_JIT, .pid = 1});
    if (fuzz_condition_of(l) != FUZZ_SOUND) return;
    size_t usable = 0, listed = 0;
    for (EACH_COPY(copy, s)) {
        if (!is_usable_map(s, copy, l->recording)) continue;
        usable++;
        for (size_t i = 0; i < maps->count; i++) {
            pd_unowned_map *map = &PD_AT(maps, i);
            if (!pd_bytes_are(map->name, copy->name) ||
                map->member->bytes.size != copy->build->files[0]->size)
                continue;
            REQUIRE(map->pid == (copy->is_renamed ? 10 + (copy - s->all.copies) : 7),
                    "a map has the pid in its name");
            pd_adopt_jit_map(l->symbols, orphan, map);
            fuzz_require_symbol(l, orphan, 0x1000, &copy->build->function, 0x1000);
            listed |= (size_t)1 << i;
        }
    }
    bool has_too_many = has_too_many_maps(s, l->recording);
    REQUIRE(maps->count == (has_too_many ? 0 : usable) && listed + 1 == (size_t)1 << maps->count,
            "the maps that the recording may use are listed, all or none");
    REQUIRE(!has_too_many || pd_reported(l->cx, PD_CODE_AMBIGUOUS_SYMBOLS),
            "maps that are too many to be matched get a warning");
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct search *s = model;
    bool is_ambiguous = false;
    if (s->kernel_build) PD_IGNORE(pd_module_symbols_for(l->symbols, &s->kernel));
    for (const struct question *q = s->questions; q < s->questions + s->count; q++) {
        struct answer answer = answer_to(s, q, l->recording);
        /* If memory is too short to decompress a file, the next one of its name is taken. */
        if (l->has_fault && !q->wanted) l->condition = FUZZ_DAMAGED;
        pd_module_symbols *module = fuzz_module(l, q->key);
        fuzz_require_state(l, module, answer.state);
        const fuzz_symbol *function = answer.build ? &answer.build->function : NULL;
        uint64_t position = (function ? function : &s->all.builds[0].function)->start;
        fuzz_require_symbol(l, module, position, function, position);
        if (answer.is_whole) fuzz_require_named(l, module, position);
        for (size_t i = 0; i <= l->recording; i++) is_ambiguous |= answer_to(s, q, i).is_ambiguous;
    }
    for (size_t i = 0; i < l->recording; i++) is_ambiguous |= has_too_many_maps(s, i);
    if (fuzz_condition_of(l) == FUZZ_SOUND)
        REQUIRE(pd_reported(l->cx, PD_CODE_AMBIGUOUS_SYMBOLS) == is_ambiguous,
                "files that fit equally well are reported");
    if (s->all.subject == FUZZ_JIT_MAP) require_all_jit_maps(l, s);
}

static void draw_question(struct search *s, struct question *q) {
    static const pd_module_kind kinds[] = {
        [FUZZ_LIBRARY] = PD_MODULE_FILE,   [FUZZ_VDSO] = PD_MODULE_VDSO,
        [FUZZ_VMLINUX] = PD_MODULE_KERNEL, [FUZZ_KERNEL_MODULE] = PD_MODULE_KERNEL_MODULE,
        [FUZZ_JIT_MAP] = PD_MODULE_JIT,    [FUZZ_KALLSYMS] = PD_MODULE_KERNEL};
    fuzz_case *c = s->all.c;
    fuzz_subject subject = s->all.subject;
    q->path = fuzz_any_recorded_path(&s->all);
    bool is_deleted = subject == FUZZ_LIBRARY && FUZZ_ONE_IN(c, 6);
    q->key.kind = kinds[subject];
    q->key.path = pd_string(fuzz_text(c, "%s%s", q->path, is_deleted ? " (deleted)" : ""));
    if (subject == FUZZ_VDSO) q->key.word = FUZZ_PICK(c, 0, 4, 8);
    if (subject == FUZZ_KERNEL_MODULE) q->key.address = FUZZ_MODULE_BASE;
    if (subject == FUZZ_JIT_MAP) q->key.pid = 7;
    /* A file that is cut may no longer be a candidate, and the next best path would be taken. */
    const fuzz_build *build = &s->all.builds[FUZZ_BELOW(c, FUZZ_BUILDS)];
    if (!build->id.size || (c->condition != FUZZ_LOSSY && FUZZ_ONE_IN(c, 2))) return;
    q->wanted = build;
    q->key.build_id = fuzz_recorded_id(c, build->id);
}

void fuzz_try_candidates(fuzz_case *c) {
    struct search s = {.all.c = c};
    s.all.subject = FUZZ_ONE_IN(c, 3) ? FUZZ_LIBRARY : FUZZ_BELOW(c, FUZZ_KALLSYMS + 1);
    fuzz_offer_candidates(&s.all);
    /* A recording has one kallsyms. */
    s.count = s.all.subject == FUZZ_KALLSYMS ? 1 : QUESTIONS;
    for (size_t i = 0; i < s.count; i++) draw_question(&s, &s.questions[i]);
    if (s.all.subject == FUZZ_VDSO && s.all.builds[0].id.size) {
        s.kernel_build = &s.all.builds[0];
        s.kernel =
            (pd_module_key){PD_MODULE_KERNEL, .build_id = pd_build_id_from(s.kernel_build->id)};
    }
    c->shared_count = FUZZ_PICK(c, 0, 2);
    c->input.is_merged = c->shared_count && !FUZZ_ONE_IN(c, 4);
    c->input.is_opened_anew = FUZZ_ONE_IN(c, 3);
    fuzz_ask(c, ask, &s);
}
