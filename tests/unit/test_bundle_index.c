/* What the worker makes of the index that the unpacker wrote, and of the files that it is given. */
#include "base/problems.h"
#include "bundle/input.h"
#include "support/host/context.h"
#include "support/host/memory_files.h"
#include "support/unit.h"

struct unpacked {
    test_heap heap;
    pd_context cx;
    pd_bundle bundle;
    uint8_t index[4096];
    pd_byte_writer w;
    pd_index_trailer trailer;
};

static void begin(struct unpacked *u) {
    *u = (struct unpacked){0};
    u->cx = test_context_over(&u->heap);
    u->w = pd_byte_writer_over(u->index, sizeof u->index);
}

static void add_file(struct unpacked *u, const char *name, const char *head) {
    pd_index_entry entry = {.offset = u->w.used, .size = 100, .name = pd_string(name)};
    pd_copy_into(entry.head, sizeof entry.head, pd_string(head));
    pd_write_index_entry(&u->w, &entry);
}

static void add_link(struct unpacked *u, const char *name, const char *target) {
    pd_write_index_entry(&u->w, &(pd_index_entry){PD_SYMBOLIC_LINK, .name = pd_string(name),
                                                  .target = pd_string(target)});
}

static pd_bytes finish(struct unpacked *u) {
    u->trailer.index_size = u->w.used;
    pd_write_index_trailer(&u->w, &u->trailer);
    return pd_written(&u->w);
}

static bool parse(struct unpacked *u, pd_bytes bytes) {
    pd_file_provider provider = {.cx = &u->cx};
    return pd_bundle_read_index(
        &(pd_symbol_file){&provider, .info.size = bytes.size, .content = bytes}, &u->bundle);
}

TEST(an_index_needs_its_magic_and_an_unknown_ending_is_a_limit) {
    struct unpacked u;
    begin(&u);
    u.trailer.ending = PD_BUNDLE_MEMORY_LIMIT + 1;
    pd_bytes bytes = finish(&u);
    assert_true(parse(&u, bytes));
    assert_int_equal(u.bundle.trailer.ending, PD_BUNDLE_MEMORY_LIMIT);
    u.index[bytes.size - 1]++;
    assert_false(parse(&u, bytes));
    pd_context_close(&u.cx);
}

TEST(a_lone_file_is_known_by_its_first_line) {
    static const struct {
        const char *name, *head;
        pd_content content;
    } cases[] = {{"sent", "ffffffff81000000 T _text", PD_CONTENT_KALLSYMS},
                 {"sent", "c1000000 t start", PD_CONTENT_KALLSYMS},
                 {"sent", "00007f0000001000 9 f", PD_CONTENT_JIT_MAP},
                 {"sent", "PERFILE2", PD_CONTENT_RECORDING},
                 {"._sent", "PERFILE2", PD_CONTENT_OTHER}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        struct unpacked u;
        begin(&u);
        u.trailer.is_lone = true;
        add_file(&u, cases[i].name, cases[i].head);
        assert_true(parse(&u, finish(&u)));
        assert_int_equal(PD_LAST(&u.bundle.members).content, cases[i].content);
        pd_context_close(&u.cx);
    }
}

TEST(links_are_followed_eight_times_and_count_as_one_recording) {
    struct unpacked u;
    begin(&u);
    add_file(&u, "0", "PERFILE2");
    for (int name = '1'; name <= '9'; name++)
        add_link(&u, (char[]){(char)name, 0}, (char[]){(char)(name - 1), 0});
    assert_true(parse(&u, finish(&u)));
    assert_int_equal(PD_AT(&u.bundle.members, 8).content, PD_CONTENT_RECORDING);
    assert_int_equal(PD_AT(&u.bundle.members, 9).content, PD_CONTENT_OTHER);
    assert_ptr_equal(pd_choose_recording(&u.cx, &u.bundle, pd_string("")), u.bundle.members.items);
    pd_context_close(&u.cx);
}

static uint64_t unpacked_size, furthest_read;

static bool unpack_to_size(void *context, uint64_t *size) {
    (void)context;
    *size = unpacked_size;
    return true;
}

static int64_t read_zip_magic(void *context, uint32_t part, uint64_t offset, void *buffer,
                              size_t size) {
    (void)context, (void)part;
    furthest_read = pd_max(furthest_read, offset + size);
    for (size_t i = 0; i < size; i++) ((char *)buffer)[i] = "PK\3\4"[(offset + i) % 4];
    return (int64_t)size;
}

TEST(an_unpacked_bundle_is_read_up_to_the_largest_offset) {
    for (uint64_t more = 0; more < 2; more++) {
        unpacked_size = INT64_MAX + more, furthest_read = 0;
        test_result result = {0};
        pd_host host = {
            .memory = test_heap_memory(&(test_heap){0}),
            .input = {.read = read_zip_magic, .seekable = true, .unpack = unpack_to_size},
            .output = test_result_sink(&result)};
        assert_int_equal(pd_run(&(pd_job){.command = PD_COMMAND_CHECK}, &host), PD_INVALID);
        assert_int_equal(furthest_read >= INT64_MAX, !more);
        test_result_free(&result);
    }
}

static const char *choice_message(struct unpacked *u) {
    assert_true(parse(u, finish(u)));
    (void)pd_choose_recording(&u->cx, &u->bundle, (pd_bytes){0});
    assert_non_null(pd_problem_at(&u->cx, 0));
    return pd_problem_at(&u->cx, 0)->message;
}

TEST(a_quoted_name_that_is_cut_in_a_list_keeps_its_closing_quote) {
    char name[200] = "a,";
    memset(name + 2, 'x', sizeof name - 3);
    struct unpacked u;
    begin(&u);
    add_file(&u, name, "PERFILE2");
    add_file(&u, "b", "PERFILE2");
    assert_non_null(strstr(choice_message(&u), "xxx\", b"));
    pd_context_close(&u.cx);
}

TEST(a_recording_that_an_empty_file_overwrites_is_named) {
    struct unpacked u;
    begin(&u);
    add_file(&u, "perf.data", "PERFILE2");
    pd_write_index_entry(&u.w, &(pd_index_entry){.name = pd_string("perf.data")});
    assert_non_null(strstr(choice_message(&u), "and not an earlier perf.data"));
    pd_context_close(&u.cx);
}

static bool never_unpack(void *context, uint64_t *size) {
    (void)context, *size = 0;
    return false;
}

TEST(a_stream_that_is_no_archive_is_kept_only_as_far_as_it_was_looked_at) {
    static const char stream[1 << 20] = "PERFILE2";
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    test_source source = test_source_over(pd_bytes_at(stream, sizeof stream));
    source.stream = true;
    pd_input host = test_source_input(&source);
    host.unpack = never_unpack;
    pd_job_input input;
    pd_job_input_open(&input, &cx, &host, (pd_bytes){0}, PD_ONE_RECORDING);
    size_t held = heap.held;
    uint64_t offset = 0;
    uint8_t block[4096];
    for (int64_t count = 1; count > 0; offset += (uint64_t)count)
        count = input.recording.read(input.recording.context, 0, offset, block, sizeof block);
    assert_int_equal(offset, sizeof stream);
    assert_int_equal(heap.held, held);
    pd_context_close(&cx);
}

TEST(a_range_of_a_symbol_file_ends_with_the_file) {
    static const struct {
        pd_range range;
        uint64_t offset;
        int64_t count;
    } cases[] = {{{2, 9}, 0, 2}, {{2, 9}, 3, 0}, {{4, 9}, 0, 0}, {{5, 9}, 0, 0}, {{1, 2}, 1, 1}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_files files = {{{PD_FILE_ELF, NULL, TW_BYTES("abcd, and more")}}, .open_count = 1};
        pd_file_provider provider = {.files = test_files_provider(&files)};
        pd_symbol_file file = {&provider, .info.size = 4};
        pd_symbol_file_narrow(&file, cases[i].range);
        assert_int_equal(pd_symbol_file_read_some(&file, cases[i].offset, (char[8]){0}, 8),
                         cases[i].count);
        assert_int_equal(files.calls, cases[i].count > 0);
    }
}

TEST(a_symbol_file_that_has_shrunk_gives_nothing) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    test_files files = {{{PD_FILE_ELF, NULL, TW_BYTES("abcd")}}, .open_count = 1};
    pd_file_provider provider = {&cx, test_files_provider(&files)};
    assert_int_equal(pd_symbol_file_read_all(&(pd_symbol_file){&provider, .info.size = 5}).size, 0);
    pd_context_close(&cx);
}
