/* Which members of a bundle may be symbol files, and where else the host is asked to look. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/lookup/names.h"
#include "symbols/lookup/search.h"

#define BY_PATH(text) (&(pd_file_query){.kind = PD_FILE_ELF, .path = pd_string(text)})

/* The host provides each member as the same ELF file, which has no build id. */
static pd_catalog catalog_of(test_rig *rig, pd_member *members, size_t count) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_buffer file = test_rig_finish(rig, &elf);
    test_rig_provide(rig, PD_FILE_MEMBER, NULL, tw_view(&file));
    for (size_t i = 0; i < count; i++) members[i].listed_as = members[i].name;
    pd_catalog catalog = {.provider = &rig->provider};
    pd_catalog_add(&catalog, &(pd_bundle){.members = {members, count, count}}, 0);
    return catalog;
}

TEST(a_member_is_found_by_name_if_it_is_a_symbol_file_whose_start_is_there) {
    pd_member members[] = {
        {pd_string("whole"), .content = PD_CONTENT_ELF},
        {pd_string("cut"), .content = PD_CONTENT_ELF, .state = PD_MEMBER_CUT},
        {pd_string("corrupt"), .content = PD_CONTENT_ELF, .state = PD_MEMBER_CORRUPT},
        {pd_string("replaced"), .content = PD_CONTENT_ELF, .is_replaced = true},
        {pd_string("recording"), .content = PD_CONTENT_RECORDING}};
    test_rig *rig = test_rig_new();
    pd_catalog catalog = catalog_of(rig, members, TW_COUNT(members));
    for (size_t i = 0; i < TW_COUNT(members); i++)
        assert_int_equal(
            pd_catalog_find(&catalog, &(pd_file_query){.path = members[i].name}) != NULL, i < 2);
    rig->files.fail_at = rig->files.calls + 1;
    assert_false(pd_catalog_open(&catalog, catalog.items.items, &(pd_symbol_file){0}));
    test_rig_free(rig);
}

TEST(copies_of_one_file_are_not_ambiguous_and_are_read_once) {
    pd_member members[] = {{pd_string("a/app"), .content = PD_CONTENT_ELF},
                           {pd_string("b/app"), .content = PD_CONTENT_ELF}};
    test_rig *rig = test_rig_new();
    pd_catalog catalog = catalog_of(rig, members, TW_COUNT(members));
    assert_non_null(pd_catalog_find(&catalog, BY_PATH("/bin/app")));
    size_t calls = rig->files.calls;
    assert_non_null(pd_catalog_find(&catalog, BY_PATH("/bin/app")));
    assert_int_equal(rig->files.calls, calls);
    test_rig_free(rig);
}

TEST(only_a_build_id_is_worth_reading_all_elf_files_for) {
    pd_member members[] = {{pd_string("m.ko.xz"), .content = PD_CONTENT_PACKED_MODULE},
                           {pd_string("link"), .content = PD_CONTENT_ELF, .is_link = true},
                           {pd_string("app"), .content = PD_CONTENT_ELF}};
    test_rig *rig = test_rig_new();
    pd_catalog catalog = catalog_of(rig, members, TW_COUNT(members));
    assert_null(pd_catalog_find_renamed(&catalog, BY_PATH("/bin/other")));
    assert_int_equal(rig->files.calls, 0);
    assert_null(pd_catalog_find_renamed(&catalog, &(pd_file_query){.build_id.size = 4}));
    for (size_t i = 0; i < TW_COUNT(members); i++)
        assert_int_equal(PD_AT(&catalog.items, i).is_identified, i != 1);
    test_rig_free(rig);
}

TEST(over_64_compressed_modules_are_not_read_for_their_build_ids) {
    enum { MOST = 64 };
    pd_member members[MOST + 1];
    for (size_t count = MOST; count <= MOST + 1; count++) {
        for (size_t i = 0; i < count; i++)
            members[i] = (pd_member){pd_string("m.ko.xz"), .content = PD_CONTENT_PACKED_MODULE};
        test_rig *rig = test_rig_new();
        pd_catalog catalog = catalog_of(rig, members, count);
        assert_null(pd_catalog_find_renamed(&catalog, &(pd_file_query){.build_id.size = 4}));
        assert_int_equal(PD_AT(&catalog.items, 0).is_identified, count == MOST);
        test_rig_free(rig);
    }
}

TEST(kallsyms_of_an_unknown_kernel_come_last) {
    pd_member members[] = {
        {pd_string("kallsyms"), .content = PD_CONTENT_KALLSYMS},
        {pd_string("0123456789abcdef/kallsyms"), .content = PD_CONTENT_KALLSYMS}};
    test_rig *rig = test_rig_new();
    pd_catalog catalog = catalog_of(rig, members, TW_COUNT(members));
    pd_file_query query = {.kind = PD_FILE_KALLSYMS};
    assert_ptr_equal(pd_catalog_find(&catalog, &query), &PD_AT(&catalog.items, 1));
    assert_ptr_equal(pd_catalog_find_renamed(&catalog, &query), &PD_AT(&catalog.items, 0));
    test_rig_free(rig);
}

TEST(a_build_id_in_a_path_is_all_hex_and_the_kernel_has_one_name) {
    assert_int_equal(pd_build_id_in_path(pd_string("0123456789abcdef/elf")).size, 8);
    assert_int_equal(pd_build_id_in_path(pd_string("0123456789abcdeX/elf")).size, 0);
    assert_true(pd_bytes_are(pd_short_name(NULL, NULL, pd_string("/boot/vmlinux-6.1")), "vmlinux"));
    assert_true(
        pd_bytes_are(pd_short_name(NULL, NULL, pd_string("[kernel.kallsyms]_text")), "vmlinux"));
}

static bool note_place(void *places, const pd_file_request *request, pd_file *file) {
    (void)file;
    *(unsigned *)places |= 1u << request->place;
    return false;
}

TEST(a_host_is_asked_about_what_was_given_the_machine_and_servers) {
    test_rig *rig = test_rig_new();
    unsigned places = 0;
    pd_symbol_source source;
    pd_symbol_source_open(&source, &rig->cx, &(pd_files){&places, .open = note_place}, NULL);
    assert_false(
        pd_search_next(&source, &(pd_file_query){.build_id.size = 4}, &(pd_symbol_file){0}));
    assert_int_equal(places, 7);
    test_rig_free(rig);
}

TEST(at_most_256_members_of_one_name_are_tried) {
    static pd_member members[257];
    for (size_t i = 0; i < TW_COUNT(members); i++)
        members[i] = (pd_member){pd_string("app"), .content = PD_CONTENT_ELF};
    test_rig *rig = test_rig_new();
    pd_catalog catalog = catalog_of(rig, members, TW_COUNT(members));
    pd_file_query query = {.kind = PD_FILE_ELF, .path = pd_string("/bin/app"), .build_id.size = 4};
    for (query.candidate = 255; query.candidate <= 256; query.candidate++)
        assert_int_equal(pd_catalog_find(&catalog, &query) != NULL, query.candidate < 256);
    test_rig_free(rig);
}

static bool provide_empty_bundle(void *count, const pd_file_request *request, pd_file *file) {
    *file = (pd_file){0};
    *(unsigned *)count += request->kind == PD_FILE_SYMBOL_BUNDLE;
    return request->kind == PD_FILE_SYMBOL_BUNDLE;
}

static void take_back(void *context, int32_t handle) {
    (void)context, (void)handle;
}

TEST(a_host_is_asked_for_at_most_64_bundles) {
    test_rig *rig = test_rig_new();
    unsigned count = 0;
    pd_symbol_source source;
    pd_symbol_source_open(&source, &rig->cx,
                          &(pd_files){&count, provide_empty_bundle, .close = take_back}, NULL);
    assert_false(pd_search_next(&source, BY_PATH("/bin/app"), &(pd_symbol_file){0}));
    assert_int_equal(count, 64);
    test_rig_free(rig);
}
