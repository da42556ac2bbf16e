/* The fast path for the usual lines of kallsyms, against known values and against its plain twin.
 */
#include "support/host/context.h"
#include "support/unit.h"
#include "symbols/kernel/kallsyms.h"

static const char text[] = "ffffffff81000000 T _text\n"
                           "0123456789abcdef t a_name_that_takes_several_words.cold\n"
                           "ffffffffc0a01010 t in_module\t[snd_pcm]\n"
                           "ffffffff81000100 W caf\xc3\xa9\n"
                           "ffffffff81000200 r not_listed\n";

static pd_kallsyms parse(pd_context *cx, pd_bytes bytes, bool is_plain) {
    pd_kallsyms kallsyms = {0};
    cx->options.no_fast_paths = is_plain;
    pd_parse_kallsyms(cx, bytes, &kallsyms);
    return kallsyms;
}

static void expect_symbol(const pd_symbol_table *table, size_t index, uint64_t start,
                          const char *name) {
    pd_symbol_entry entry = PD_AT(table, index);
    assert_int_equal(entry.start, start);
    assert_true(pd_bytes_are(pd_bytes_at(entry.name, entry.name_limit), name));
}

TEST(usual_lines_give_their_addresses_names_and_modules) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_kallsyms kallsyms = parse(&cx, pd_string(text), false);
    assert_int_equal(kallsyms.kernel.count, 3);
    expect_symbol(&kallsyms.kernel, 0, 0x0123456789abcdef, "a_name_that_takes_several_words.cold");
    expect_symbol(&kallsyms.kernel, 1, 0xffffffff81000000, "_text");
    expect_symbol(&kallsyms.kernel, 2, 0xffffffff81000100, "caf\xc3\xa9");
    pd_kallsyms_module *module = pd_kallsyms_module_at(&cx, &kallsyms, pd_string("[snd_pcm]"));
    assert_non_null(module);
    expect_symbol(&module->functions, 0, 0xffffffffc0a01010, "in_module");
    pd_context_close(&cx);
}

static void expect_same_table(const pd_symbol_table *fast, const pd_symbol_table *plain) {
    assert_int_equal(fast->count, plain->count);
    for (size_t i = 0; i < plain->count; i++) {
        assert_int_equal(PD_AT(fast, i).start, PD_AT(plain, i).start);
        assert_int_equal(PD_AT(fast, i).name_limit, PD_AT(plain, i).name_limit);
        if (PD_AT(plain, i).name_limit) assert_ptr_equal(PD_AT(fast, i).name, PD_AT(plain, i).name);
    }
}

static void expect_twins_agree(pd_bytes bytes) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_kallsyms fast = parse(&cx, bytes, false), plain = parse(&cx, bytes, true);
    assert_int_equal(fast.is_cut, plain.is_cut);
    expect_same_table(&fast.kernel, &plain.kernel);
    assert_int_equal(fast.modules.count, plain.modules.count);
    for (size_t i = 0; i < plain.modules.count; i++) {
        assert_true(pd_bytes_equal(PD_AT(&fast.module_names.strings, i),
                                   PD_AT(&plain.module_names.strings, i)));
        expect_same_table(&PD_AT(&fast.modules, i).functions, &PD_AT(&plain.modules, i).functions);
    }
    pd_context_close(&cx);
}

TEST(the_twins_agree_on_any_byte_in_any_place_and_on_any_cut) {
    uint8_t changed[sizeof text - 1];
    for (size_t place = 0; place < sizeof changed; place++) {
        memcpy(changed, text, sizeof changed);
        expect_twins_agree(pd_bytes_at(changed, place));
        for (unsigned byte = 0; byte < 256; byte++) {
            changed[place] = (uint8_t)byte;
            expect_twins_agree(pd_bytes_at(changed, sizeof changed));
        }
    }
}
