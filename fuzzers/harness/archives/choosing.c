#include "harness/archives/choosing.h"

#include "base/problems.h"
#include "bundle/branches.h"
#include "bundle/input.h"
#include "harness/archives/listing.h"

typedef struct members {
    const listed *items[LISTING_MOST_ENTRIES];
    size_t count;
} members;

/* The source comes first, because its own functions get this as their context too. */
struct choice {
    test_source source;
    listing l;
    const char *entry; /* plain */
    pd_context cx;
    pd_job_input input;
    pd_ledger ledger; /* what that of `cx` must be */
    bool lacks_part, has_empty_link;
};

typedef bool member_test(struct choice *c, const listed *m);

static bool is_directory(const listed *m) {
    return !strcmp(listing_base_of(m->name), "data");
}

static const char *recording_name(struct choice *c, const listed *m) {
    bool has_folder = is_directory(m) && strchr(m->name, '/');
    return has_folder ? listing_plain(&c->l, listing_folder_of(&c->l, m->name)) : m->name;
}

static bool has_state(const listed *m, pd_member_state state) {
    return m->file && m->file->state == state;
}

static bool has_recording(struct choice *c, const char *start, size_t size, const char *end) {
    const listed *m = listing_find(&c->l, fuzz_text(&c->l.c, "%.*s%s", (int)size, start, end));
    return m && m->is_recording;
}

/* Whether its name is that of another recording, with this ending. */
static bool is_offshoot(struct choice *c, const listed *m, const char *ending) {
    const char *name = recording_name(c, m);
    size_t size = strlen(name) - strlen(ending);
    return pd_ends_with(pd_string(name), ending) &&
           (has_recording(c, name, size, "") || has_recording(c, name, size, "/data"));
}

static bool is_derived(struct choice *c, const listed *m) {
    const char *name = recording_name(c, m), *base = listing_base_of(name);
    return is_offshoot(c, m, ".merged") ||
           (!strcmp(base, "perf-jit.data") &&
            has_recording(c, name, (size_t)(base - name), "perf.data"));
}

static bool is_recording(struct choice *c, const listed *m) {
    return (void)c, m->is_recording;
}

static bool is_any(struct choice *c, const listed *m) {
    return (void)c, m != NULL;
}

static bool is_encrypted(struct choice *c, const listed *m) {
    return (void)c, has_state(m, PD_MEMBER_ENCRYPTED);
}

static bool is_in_entry(struct choice *c, const listed *m) {
    return !*c->entry || pd_starts_with(pd_string(m->name), fuzz_text(&c->l.c, "%s/", c->entry));
}

static bool is_main(struct choice *c, const listed *m) {
    return m->is_recording && is_in_entry(c, m) && !is_derived(c, m) && !is_offshoot(c, m, ".old");
}

static bool has_usual_name(struct choice *c, const listed *m) {
    return is_in_entry(c, m) &&
           (c->l.trailer.is_lone || !strcmp(listing_base_of(recording_name(c, m)), "perf.data"));
}

static bool is_entry(struct choice *c, const listed *m) {
    return !strcmp(m->name, c->entry) || !strcmp(recording_name(c, m), c->entry);
}

static bool is_entry_and_no_archive(struct choice *c, const listed *m) {
    return m->type != PD_OPENED_ARCHIVE && is_entry(c, m);
}

static bool ends_in_entry(struct choice *c, const listed *m) {
    return m->is_recording &&
           pd_ends_with(pd_string(recording_name(c, m)), fuzz_text(&c->l.c, "/%s", c->entry));
}

static bool is_merged(struct choice *c, const listed *m) {
    pd_bytes name = pd_string(listing_base_of(recording_name(c, m)));
    if (m->is_recording) return !is_derived(c, m);
    return has_usual_name(c, m) || (m->type != PD_OPENED_ARCHIVE && m->kind == PD_CONTENT_OTHER &&
                                    pd_ends_with(name, ".data") && !pd_starts_with(name, "._"));
}

/* A link counts only if it leads to a file of a known kind that no earlier match leads to. */
static members find(struct choice *c, member_test *test) {
    members found = {0};
    for (size_t i = 0; i < c->l.count; i++) {
        const listed *m = c->l.members[i];
        bool counts = !m->is_replaced && (m->file == m || m->kind != PD_CONTENT_OTHER);
        for (size_t k = 0; k < found.count; k++) counts &= found.items[k]->file != m->file;
        if (counts && test(c, m)) found.items[found.count++] = m;
    }
    return found;
}

static const char *message_of(const struct choice *c, const char *code) {
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(&c->cx, i)); i++)
        if (!strcmp(problem->code, code)) return problem->message;
    return NULL;
}

/* The problem must be there if `names` has any, and must list them after `words`, as CSV would. A
 * long list is cut. */
static void require_listed(struct choice *c, const char *code, const char *words, members names) {
    enum { LONGEST_WHOLE_NAME = 70, LONGEST_WHOLE_LIST = 200 };
    const char *message = message_of(c, code);
    REQUIRE(!message == !names.count, "a choice has the problem that explains it, and no other");
    if (!message) return;
    tw_buffer *list = fuzz_buffer(&c->l.c, false);
    bool is_cut = false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = recording_name(c, names.items[i]),
                   *quote = strpbrk(name, ",;\"") ? "\"" : "";
        tw_print(list, "%s%s%s", i ? ", " : words, names.items[i]->is_replaced ? "an earlier " : "",
                 quote);
        for (const char *at = name; *at; at++) tw_fill(list, (uint8_t)*at, *at == '"' ? 2 : 1);
        tw_print(list, "%s", quote);
        is_cut |= strlen(name) > LONGEST_WHOLE_NAME || list->size > LONGEST_WHOLE_LIST;
    }
    const char *start = strstr(message, words);
    REQUIRE(start, "a problem introduces its list");
    size_t quotes = 0;
    for (const char *at = start; *at; at++) quotes += *at == '"';
    REQUIRE(quotes % 2 == 0 || strlen(message) > PD_MAX_MESSAGE - 8, "each quote is closed");
    REQUIRE(is_cut ||
                (!strncmp(start, (const char *)list->data, list->size) && start[list->size] != ','),
            "a problem lists the candidates");
}

static void require_passed_over(struct choice *c, const char *words, members chosen, bool by_file) {
    members others = {0};
    for (size_t i = 0; i < c->l.count; i++) {
        const listed *m = c->l.members[i];
        bool is_other = m->is_recording;
        for (size_t k = 0; k < chosen.count; k++)
            is_other &= by_file ? chosen.items[k]->file != m->file : chosen.items[k] != m;
        if (is_other) others.items[others.count++] = m;
    }
    require_listed(c, "entry-chosen", words, others);
}

static bool has_unopened(const listing *l) {
    for (size_t i = 0; i < l->count; i++)
        if (has_state(l->members[i], PD_MEMBER_UNSUPPORTED) ||
            l->members[i]->type == PD_CLOSED_ARCHIVE)
            return true;
    return false;
}

/* Its number, or -1 if it is no part. */
static int part_number(const listed *m) {
    static const char *const names[] = {[0] = "data.0", [2] = "data.2", [10] = "data.10"};
    for (int i = 0; i < (int)TW_COUNT(names); i++)
        if (names[i] && !strcmp(listing_base_of(m->name), names[i])) return i;
    return -1;
}

static bool is_part(struct choice *c, const listed *m) {
    return (void)c, part_number(m) >= 0;
}

static void require_none(struct choice *c) {
    if (find(c, is_recording).count)
        require_listed(c, "no-such-entry", "; it has ", find(c, is_recording));
    else if (find(c, is_encrypted).count)
        require_listed(c, "encrypted-archive", "not read: ", find(c, is_encrypted));
    else if (has_unopened(&c->l))
        REQUIRE(message_of(c, "unsupported-archive"), "what was not opened is named");
    else if (find(c, is_part).count)
        require_listed(c, "not-perf-data", "and not only ", find(c, is_part));
    else if (find(c, is_any).count)
        require_listed(c, "not-perf-data", "no recording, only ", find(c, is_any));
}

static members predict_one(struct choice *c, bool has_entry) {
    static member_test *const tests[] = {is_entry_and_no_archive, ends_in_entry, is_main,
                                         has_usual_name, is_entry};
    members found = {0};
    for (size_t i = 0; i < TW_COUNT(tests) && !found.count; i++) found = find(c, tests[i]);
    if (!found.count) {
        require_none(c);
    } else if (found.count > 1) {
        require_listed(c, "several-recordings",
                       fuzz_text(&c->l.c, " %zu recordings: ", found.count), found);
    } else if (is_encrypted(c, found.items[0])) {
        require_listed(c, "encrypted-archive", "not read: ", find(c, is_encrypted));
    } else if (has_state(found.items[0], PD_MEMBER_UNSUPPORTED)) {
        REQUIRE(message_of(c, "unsupported-archive"), "what was not opened is named");
    } else {
        if (!has_entry) require_passed_over(c, ", and not ", found, true);
        return found;
    }
    return (members){0};
}

static int lateness(struct choice *c, const listed *m) {
    static const char *const words[] = {"after", "new", "before", "old", "baseline"};
    int sum = -pd_ends_with(pd_string(recording_name(c, m)), ".old");
    for (size_t i = 0; i < TW_COUNT(words); i++) {
        const char *at = strstr(m->name, words[i]);
        while (at && at > m->name && at[-1] >= 'a' && at[-1] <= 'z') at = strstr(at + 1, words[i]);
        if (at) sum += i < 2 ? 1 : -1;
    }
    return sum;
}

/* Requires the problems of the choice, and returns the recordings. */
static members predict(struct choice *c, bool has_entry, pd_wanted wanted) {
    if (has_entry || wanted == PD_ONE_RECORDING) return predict_one(c, has_entry);
    members found = find(c, wanted == PD_ALL_RECORDINGS ? is_merged : is_main);
    if (wanted == PD_ALL_RECORDINGS) {
        if (found.count) require_passed_over(c, "overwritten by one: ", found, false);
        if (!found.count) require_none(c);
        return found;
    }
    if (found.count == 1 && wanted == PD_PAIR_NEEDED) found = find(c, is_recording);
    if (found.count != 2) return predict_one(c, false);
    if (lateness(c, found.items[0]) > lateness(c, found.items[1]))
        found = (members){{found.items[1], found.items[0]}, 2};
    const char *message = message_of(c, "entry-chosen");
    const char *start = fuzz_text(&c->l.c, "comparing %.60s", recording_name(c, found.items[0]));
    REQUIRE(message && pd_starts_with(pd_string(message), start), "a comparison names its sides");
    return found;
}

static void require_members(const struct choice *c) {
    REQUIRE(c->input.bundle.members.count == c->l.count, "each member is listed");
    for (size_t i = 0; i < c->l.count; i++) {
        const pd_member *got = &c->input.bundle.members.items[i];
        const listed *m = c->l.members[i];
        REQUIRE(pd_bytes_are(got->name, m->name) && got->is_replaced == m->is_replaced,
                "a member has its name, in the folder of its archive");
        REQUIRE(tw_same(pd_bytes_at(c->l.bundle->data + got->bytes.start, (size_t)got->bytes.size),
                        m->file ? m->file->content : (pd_bytes){0}) &&
                    got->state == (m->file ? m->file->state : PD_MEMBER_WHOLE) &&
                    got->content == m->kind,
                "a member has its own bytes, state and kind, or those that its links lead to");
    }
}

/* Returns its size. */
static uint64_t require_part(struct choice *c, uint32_t part, const listed *m) {
    const pd_input *input = &c->input.recording;
    pd_bytes content = m->file ? m->file->content : (pd_bytes){0};
    uint8_t bytes[PD_MEMBER_HEAD];
    int64_t count = input->read(input->context, part, 0, bytes, sizeof bytes);
    REQUIRE(count >= 0 && tw_same(pd_bytes_at(bytes, (size_t)count), content) &&
                !input->read(input->context, part, content.size, bytes, 1),
            "each part has its bytes, and ends with them");
    return content.size;
}

static void require_parts(struct choice *c, const listed *chosen) {
    static const uint32_t numbers[] = {0, 2, 10};
    const pd_input *input = &c->input.recording;
    const char *folder = listing_folder_of(&c->l, chosen->name);
    uint64_t size = require_part(c, 0, chosen);
    uint32_t count = 0;
    for (size_t i = 0; is_directory(chosen) && i < TW_COUNT(numbers); i++) {
        const listed *m = listing_find(&c->l, fuzz_text(&c->l.c, "%sdata.%u", folder, numbers[i]));
        if (!m) continue;
        REQUIRE(count < input->part_count && input->part_numbers[count] == numbers[i],
                "a directory has the parts beside it, in rising order");
        uint64_t part_size = require_part(c, ++count, m);
        size += part_size;
        c->ledger.expanded += listing_is_link(m) ? part_size : 0;
        c->lacks_part |= !m->file || is_encrypted(c, m) || has_state(m, PD_MEMBER_UNSUPPORTED);
        c->has_empty_link |= listing_is_link(m) && !part_size;
    }
    REQUIRE(input->is_directory == is_directory(chosen) && input->part_count == count,
            "a recording has no other part");
    REQUIRE(!message_of(c, "read-failed") == !c->lacks_part ||
                (c->has_empty_link && !c->lacks_part),
            "a part that cannot be read is reported");
    (void)require_part(c, 0, chosen); /* a second reading presumes nothing more */
    uint64_t presumed = pd_min(size, c->l.trailer.ledger.stack_dumps);
    c->ledger.stack_dumps -= pd_min(presumed, c->ledger.stack_dumps);
    REQUIRE(c->cx.ledger.expanded == c->ledger.expanded &&
                c->cx.ledger.stack_dumps == c->ledger.stack_dumps,
            "a linked part is charged again, and bytes that were read are no longer presumed");
}

/* How many folders, from the top, hold both. */
static size_t shared_folders(const char *a, const char *b) {
    size_t count = 0;
    for (; *a && *a == *b; a++, b++) count += *a == '/';
    return tw_least(count, PD_MAX_BRANCH_DEPTH - 1);
}

static void require_branches(struct choice *c, const listed *chosen) {
    pd_branches branches = {0};
    pd_find_branches(&c->cx, &c->input.bundle, &branches);
    pd_choose_branches(&c->cx, &branches, c->input.chosen);
    for (size_t i = 0; i < c->l.count; i++) {
        const char *name = c->l.members[i]->name;
        size_t depth = 0;
        for (size_t k = 0; k < c->l.count; k++)
            if (c->l.members[k]->is_recording)
                depth = (size_t)pd_max(depth, shared_folders(name, c->l.members[k]->name));
        uint32_t branch = pd_branch_of(&c->cx, &branches, &c->input.bundle.members.items[i]);
        REQUIRE(pd_nearness(&branches, branch) ==
                    (shared_folders(name, chosen->name) >= depth ? depth + 1 : 0),
                "a file belongs to the recordings beneath the innermost folder that has any");
    }
}

/* Nothing, or a name, the end of one or the start of one. */
static const char *any_entry(listing *l) {
    if (!FUZZ_ONE_IN(&l->c, 3)) return "";
    const char *name = l->members[FUZZ_BELOW(&l->c, l->count)]->name;
    size_t at = FUZZ_BELOW(&l->c, strlen(name)), way = FUZZ_BELOW(&l->c, 3);
    if (!FUZZ_ONE_IN(&l->c, 4)) at += strcspn(name + at, "/");
    return way == 0 ? name : way == 1 ? name + at : fuzz_text(&l->c, "%.*s", (int)at, name);
}

static bool unpack(void *context, uint64_t *size) {
    struct choice *c = context;
    REQUIRE(!c->source.stream || c->source.spooled, "only a file is unpacked");
    c->source.parts[0] = tw_view(c->l.bundle);
    *size = c->l.bundle->size;
    return true;
}

static void require_choice(struct choice *c, bool has_entry, pd_wanted wanted) {
    static const char *const endings[] = {[PD_BUNDLE_DAMAGED] = "damaged-archive",
                                          [PD_BUNDLE_MEMBER_LIMIT] = "member-limit",
                                          [PD_BUNDLE_EXPANSION_LIMIT] = "expansion-limit",
                                          [PD_BUNDLE_SPOOL_LIMIT] = "spool-limit",
                                          [PD_BUNDLE_MEMORY_LIMIT] = "memory-limit"};
    require_members(c);
    pd_bundle_ending ending = c->l.trailer.ending;
    REQUIRE(!ending || message_of(c, endings[ending]), "what ended the unpacking is reported");
    if (c->cx.status == PD_LIMIT && ending && ending != PD_BUNDLE_DAMAGED) return;
    members chosen = predict(c, has_entry, wanted);
    REQUIRE(c->cx.stopped == !chosen.count, "the run stops if there is nothing to read");
    if (!chosen.count) return;
    REQUIRE(c->input.recordings.count == chosen.count, "no other recording is chosen");
    for (size_t i = 0; i < chosen.count; i++)
        REQUIRE(c->l.members[c->input.recordings.items[i] - c->input.bundle.members.items] ==
                    chosen.items[i],
                "the recordings are those that the manual says, in its order");
    REQUIRE(!message_of(c, "incomplete-symbols") == !has_unopened(&c->l),
            "a member that was not opened may have held symbols");
    for (size_t i = 0; i < chosen.count; i++) {
        if (i) pd_job_input_choose(&c->input, c->input.recordings.items[i]);
        require_parts(c, chosen.items[i]);
        if (i < 2) require_branches(c, chosen.items[i]);
    }
}

void fuzz_check_choice(tw_choices choices) {
    struct choice c = {.source = test_source_over(TW_BYTES("PK\3\4 stands for an archive"))};
    pd_wanted wanted = (pd_wanted)tw_below(&choices, PD_ALL_RECORDINGS + 1);
    c.source.stream = tw_one_in(&choices, 4);
    c.source.no_spool = c.source.stream && tw_one_in(&choices, 8);
    generate_listing(&c.l, choices, wanted == PD_ALL_RECORDINGS || wanted == PD_PAIR_NEEDED);
    const char *entry = any_entry(&c.l);
    c.entry = listing_plain(&c.l, entry);

    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_context_open(&c.cx, &memory, NULL);
    c.ledger = c.l.trailer.ledger;
    c.ledger.stack_dumps += c.cx.ledger.stack_dumps =
        FUZZ_PICK(&c.l.c, 0, 100); /* of other inputs */
    pd_input host = test_source_input(&c.source);
    host.unpack = unpack;
    pd_job_input_open(&c.input, &c.cx, &host, pd_string(entry), wanted);
    if (c.l.is_malformed || c.source.no_spool)
        REQUIRE(c.cx.stopped && !c.input.is_bundle, "a malformed index, or none, is refused");
    else
        require_choice(&c, *entry, wanted);
    pd_context_close(&c.cx);
    fuzz_case_free(&c.l.c);
}
