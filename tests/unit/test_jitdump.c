/* A jitdump's records: code, lines and names. */
#include "support/fixtures/fixture.h"
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/jit/jitdump_lines.h"

enum { LOAD = 0, DEBUG_INFO = 2, CLOSE = 3, CODE = 0x9000, SIZE = 16, V8_BIAS = 64 };

static tw_buffer new_dump(bool by_v8) {
    tw_buffer dump = {0};
    TW_PUT(&dump, "44444488", 0x4a695444, 1, 40, EM_X86_64, by_v8 ? 0xdeadbeef : 0, 1, 0, 0);
    return dump;
}

static void add_load(tw_buffer *dump, uint64_t address, uint64_t size, pd_bytes name) {
    TW_PUT(dump, "44888888", LOAD, 57 + name.size, 1, 0, 0, address, size, 1);
    tw_append(dump, name.data, name.size);
    tw_uint(dump, 1, 0);
}

static void add_line(tw_buffer *dump, uint64_t function, uint64_t address, pd_bytes file) {
    TW_PUT(dump, "44888844", DEBUG_INFO, 49 + file.size, 1, function, 1, address, 7, 0);
    tw_append(dump, file.data, file.size);
    tw_uint(dump, 1, 0);
}

/* Uses up the bytes. */
static pd_jitdump parse(test_rig *rig, tw_buffer *bytes) {
    pd_symbol_file file = test_rig_provide(rig, PD_FILE_ELF, "", test_rig_keep(rig, bytes));
    pd_jitdump dump = {0};
    assert_true(pd_jitdump_read(&file, &dump));
    return dump;
}

/* Uses up the bytes. */
static pd_jit_lines *lines_of(test_rig *rig, tw_buffer *bytes, pd_jitdump *dump) {
    pd_symbol_file file = test_rig_provide(rig, PD_FILE_ELF, "", test_rig_keep(rig, bytes));
    *dump = (pd_jitdump){0};
    assert_true(pd_jitdump_read(&file, dump));
    return pd_jit_lines_read(&rig->cx, &file, dump);
}

TEST(code_has_at_most_4_gib_and_ends_with_the_addresses) {
    static const struct {
        uint64_t address, size, changes;
    } cases[] = {{CODE, UINT32_MAX, 1},
                 {CODE, UINT32_MAX + UINT64_C(1), 0},
                 {UINT64_MAX - 8, SIZE, 1},
                 {UINT64_MAX, SIZE, 0}};
    test_rig *rig = test_rig_new();
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer dump = new_dump(false);
        TW_PUT(&dump, "448", CLOSE, 16, 0); /* a record with no body is not the end */
        add_load(&dump, cases[i].address, cases[i].size, TW_BYTES("f"));
        assert_int_equal(parse(rig, &dump).changes.count, cases[i].changes);
    }
    test_rig_free(rig);
}

TEST(a_line_must_lie_in_the_function_that_follows_it) {
    static const struct {
        uint64_t function, address;
    } cases[] = {{CODE, CODE + SIZE - 1}, {CODE, CODE + SIZE}, {CODE + 1, CODE}};
    test_rig *rig = test_rig_new();
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer bytes = new_dump(false);
        add_line(&bytes, cases[i].function, cases[i].address, TW_BYTES("a.js"));
        add_load(&bytes, CODE, SIZE, TW_BYTES("f"));
        pd_jit_lines *found = lines_of(rig, &bytes, &(pd_jitdump){0});
        assert_int_equal(found->lines.count && found->lines.items->line == 7, i == 0);
    }
    test_rig_free(rig);
}

TEST(long_names_are_cut) {
    test_rig *rig = test_rig_new();
    tw_buffer bytes = {0};
    tw_fill(&bytes, 'n', 5000);
    pd_bytes name = test_rig_keep(rig, &bytes);
    bytes = new_dump(false);
    add_line(&bytes, CODE, CODE, name);
    add_load(&bytes, CODE, SIZE, name);
    pd_jitdump dump;
    pd_jit_lines *lines = lines_of(rig, &bytes, &dump);
    assert_int_equal(dump.functions.items->name_limit, 4096 - 56);
    assert_int_equal(lines->files.strings.items->size, PD_MAX_PATH);
    test_rig_free(rig);
}

TEST(the_start_of_a_path_that_node_overwrote_comes_from_the_name_of_the_function) {
    test_rig *rig = test_rig_new();
    tw_buffer bytes = new_dump(true);
    add_line(&bytes, CODE, CODE + V8_BIAS, TW_BYTES("sixteen of noise/app.js"));
    add_load(&bytes, CODE, SIZE, TW_BYTES("JS:*f /srv/the/project/app.js:1:1"));
    pd_jit_lines *lines = lines_of(rig, &bytes, &(pd_jitdump){0});
    assert_true(pd_bytes_are(*lines->files.strings.items, "/srv/the/project/app.js"));
    test_rig_free(rig);
}

TEST(another_file_is_no_jitdump) {
    test_rig *rig = test_rig_new();
    test_rig_provide(rig, PD_FILE_ELF, NULL, TW_BYTES("something else"));
    pd_module_key key = {.kind = PD_MODULE_JITDUMP, .path = pd_string("/jit-1.dump")};
    assert_int_equal(
        pd_module_symbols_search(rig->symbols, pd_module_symbols_for(rig->symbols, &key)),
        PD_MODULE_MISSING);
    test_rig_free(rig);
}

TEST(code_is_replaced_at_the_very_time_of_its_load_also_for_a_new_thread) {
    enum { USES_CLOCKID = 1 << 25, MONOTONIC = 1, TIME_AT = 8 };
    tw_buffer dump = new_dump(false);
    add_load(&dump, CODE, SIZE, TW_BYTES("old"));
    size_t second = dump.size;
    add_load(&dump, CODE, SIZE, TW_BYTES("new"));
    tw_set(&dump, second + TIME_AT, 8, 2000);
    tw_recording *r = fixture_new();
    r->events[0].attr.flags |= USES_CLOCKID;
    r->events[0].attr.clockid = MONOTONIC;
    tw_mmap(r, FIXTURE_PID, 0x5000, 0x1000, 0, "/jit-10.dump");
    tw_fork(r, FIXTURE_PID, FIXTURE_PID + 1, FIXTURE_PID, FIXTURE_PID);
    for (uint64_t time = 1999; time <= 2000; time++)
        fixture_sample(r, (tw_sample){.time = time, .ip = CODE});
    test_files files = {.files = {{PD_FILE_ELF, "/jit-10.dump", tw_view(&dump)}}};
    test_result result = test_run_with_files(r, (pd_job){.command = PD_COMMAND_FOLDED}, &files);
    assert_string_equal(test_output(&result), "app;new 1\napp;old 1\n");
    test_result_free(&result);
    tw_release(&dump);
    tw_free(r);
}

TEST(lines_are_biased_if_more_functions_show_that_than_not) {
    for (size_t biased = 0; biased <= 2; biased++) {
        test_rig *rig = test_rig_new();
        tw_buffer bytes = new_dump(false);
        for (size_t i = 0; i <= biased; i++) {
            add_line(&bytes, CODE, CODE + (i ? V8_BIAS : V8_BIAS - 1), TW_BYTES("a.c"));
            add_load(&bytes, CODE, 2 * V8_BIAS, TW_BYTES("f"));
        }
        assert_int_equal(parse(rig, &bytes).line_bias, biased > 1 ? V8_BIAS : 0);
        test_rig_free(rig);
    }
}

TEST(only_padding_of_under_8_bytes_follows_the_last_name_of_a_file) {
    test_rig *rig = test_rig_new();
    for (size_t rest = 7; rest <= 8; rest++) {
        tw_buffer bytes = new_dump(true);
        /* The NUL after "a" is either the name's end, or noise within it. */
        add_line(&bytes, CODE, CODE + V8_BIAS, pd_bytes_at("a\0bcdefgh", 1 + rest));
        add_load(&bytes, CODE, SIZE, TW_BYTES("f"));
        pd_jit_lines *found = lines_of(rig, &bytes, &(pd_jitdump){0});
        assert_true(pd_bytes_are(PD_AT(&found->files.strings, 0), rest < 8 ? "a" : ""));
    }
    test_rig_free(rig);
}

TEST(forks_share_a_snapshot_until_the_code_changes) {
    test_rig *rig = test_rig_new();
    tw_buffer bytes = new_dump(false);
    add_load(&bytes, CODE, SIZE, TW_BYTES("f")); /* at time 1 */
    pd_jitdump dump = parse(rig, &bytes);
    for (uint64_t time = 0; time < 100; time++) pd_jitdump_keep(&dump, time);
    assert_int_equal(dump.snapshots.count, 2);
    assert_int_equal(PD_LAST(&dump.snapshots).time, 1);
    test_rig_free(rig);
}
