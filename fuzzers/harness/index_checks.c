#include "harness/index_checks.h"

#include "base/problems.h"
#include "bundle/choose.h"
#include "common/cursor.h"

enum { MEMORY_PER_BYTE = 32, MEMORY_BESIDES = 1 << 20 };

static void require_plain(pd_bytes name) {
    REQUIRE(!pd_ends_with(name, "/"), "a name does not end in a slash");
    for (pd_cursor c = pd_cursor_over(name, false); c.left;) {
        pd_bytes part = pd_take_until(&c, '/');
        REQUIRE(part.size && !pd_bytes_are(part, ".") && !pd_bytes_are(part, "..") &&
                    !memchr(part.data, '\\', part.size) && !memchr(part.data, 0, part.size),
                "a name is plain");
    }
}

static void require_sound_member(const pd_bundle *bundle, size_t number) {
    const pd_member *member = &bundle->members.items[number];
    require_plain(member->name);
    REQUIRE(member->state <= PD_MEMBER_UNSUPPORTED && member->content <= PD_CONTENT_KALLSYMS,
            "a member's state and kind have names");
    bool has_later_of_same_name = false, has_target = false;
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *other = &bundle->members.items[i];
        has_later_of_same_name |= i > number && pd_bytes_equal(other->name, member->name);
        has_target |= !other->is_link && other->content == member->content &&
                      other->bytes.start == member->bytes.start &&
                      other->bytes.size == member->bytes.size;
    }
    REQUIRE(member->is_replaced == has_later_of_same_name, "the last member of a name counts");
    REQUIRE(has_target || (!member->bytes.size && !member->content),
            "a link leads to a member, or to nothing");
}

static void check_choice(pd_context *cx, pd_bundle *bundle, const char *entry) {
    const pd_member *chosen = pd_choose_recording(cx, bundle, pd_string(entry));
    REQUIRE(!chosen == cx->stopped, "a recording is chosen, or the reason is reported");
    if (!chosen) return;
    REQUIRE(!chosen->is_replaced && !pd_member_is_unreadable(chosen),
            "the chosen member can be read");
    pd_cursor name = pd_cursor_over(chosen->name, false);
    bool is_in_folder = pd_accept(&name, entry) && pd_accept(&name, "/");
    REQUIRE(!*entry || is_in_folder || pd_ends_with(chosen->name, entry) ||
                pd_ends_with(pd_recording_name(chosen), entry),
            "the chosen member is the one asked for");
}

/* Gives the number of allocations. */
static size_t read_index(pd_bytes bytes, const char *entry, size_t refuse_at) {
    test_heap heap = {.refuse_at = refuse_at};
    pd_memory memory = test_heap_memory(&heap);
    pd_options options = fuzz_options();
    pd_context cx;
    pd_context_open(&cx, &memory, &options);
    pd_file_provider provider = {.cx = &cx};
    pd_bundle bundle;
    if (pd_bundle_read_index(
            &(pd_symbol_file){&provider, .info.size = bytes.size, .content = bytes}, &bundle)) {
        for (size_t i = 0; i < bundle.members.count; i++) require_sound_member(&bundle, i);
        pd_bundle_report_ending(&cx, &bundle, true);
        bool is_bad = bundle.trailer.ending || pd_reported(&cx, PD_CODE_EXPANSION_LIMIT);
        REQUIRE(is_bad == (cx.status != PD_COMPLETE), "a bad ending is reported");
        if (!cx.stopped) check_choice(&cx, &bundle, entry);
    }
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(&cx, i)); i++)
        REQUIRE(test_is_clean_text(pd_string(problem->message)) && !strchr(problem->message, '\n'),
                "a problem is one line of clean text");
    pd_context_close(&cx);
    REQUIRE(heap.held == 0, "all memory is freed");
    REQUIRE(heap.peak <= MEMORY_PER_BYTE * bytes.size + MEMORY_BESIDES,
            "memory is in proportion to the index");
    return heap.requests;
}

void fuzz_check_index(fuzz_input input) {
    static const char *const entries[] = {"", "", "", "perf.data", "a/perf.data", "a", "data"};
    tw_buffer bytes = {0};
    tw_append(&bytes, input.bytes.data, input.bytes.size);
    const char *entry = TW_ANY(&input.choices, entries);
    size_t after_index =
        PD_TRAILER_SIZE +
        (pd_ends_with(input.bytes, PD_INDEX_MAGIC_WITH_LEDGER) ? PD_LEDGER_SIZE : 0);
    if (bytes.size >= after_index && !tw_one_in(&input.choices, 8))
        tw_set(&bytes, bytes.size - PD_TRAILER_SIZE, 8, bytes.size - after_index);
    size_t requests = read_index(tw_view(&bytes), entry, 0);
    (void)read_index(tw_view(&bytes), entry, 1 + tw_below(&input.choices, requests + 1));
    tw_release(&bytes);
}
