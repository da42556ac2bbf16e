/* The files that a worker prepares for a confined perf, and the folder that the supervisor makes of
 * them. The output must be a whole series, in which no file comes twice, each is listed under a
 * build id that the recording has, and the recording is complete.
 *
 * An input that starts with a byte below 128 lists the members of a bundle, as for the target
 * `bundle`. Any other is a script: for a sender, whose files are known, or for a worker that has
 * been taken over.
 *
 * fuzz: seeds=scripts dict=bundle max_len=4000 tiny=1
 * fuzz: sources=fuzzers/supervisor/folder.c,sandbox/perf/folder.c,sandbox/supervisor/outcome.c
 * fuzz: sources=sandbox/supervisor/input/spool.c,sandbox/os/files.c,sandbox/os/temp_file.c */
#include "common/perf_files.h"

#include "common/cursor.h"
#include "harness/elf_fields.h"
#include "harness/members.h"
#include "harness/sender.h"
#include "supervisor/folder.h"

static const pd_bytes archive = {(const uint8_t *)"PK\3\4 stands for an archive", 26};

static bool gave_output(const test_result *result) {
    return result->status == PD_COMPLETE || result->status == PD_DAMAGED;
}

static pd_perf_file_header take_header(pd_cursor *series) {
    pd_perf_file_header header = {0};
    pd_copy_into(&header, sizeof header, pd_take_bytes(series, sizeof header));
    REQUIRE(!series->failed, "each file has the size that its header says");
    return header;
}

static pd_bytes recording_in(pd_cursor series) {
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;)
        pd_skip(&series, header.size);
    return pd_rest(&series);
}

static void require_no_twin(pd_cursor later, const pd_perf_file_header *earlier) {
    for (pd_perf_file_header header; (header = take_header(&later)).role != PD_PERF_RECORDING;) {
        REQUIRE(header.role != earlier->role || header.build_id_size != earlier->build_id_size ||
                    memcmp(header.build_id, earlier->build_id, header.build_id_size) != 0,
                "no file comes twice");
        pd_skip(&later, header.size);
    }
}

static void check_files(pd_cursor series, pd_bytes recording, bool has_lost_ids) {
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;) {
        pd_bytes file = pd_take_bytes(&series, header.size);
        REQUIRE(header.role < PD_PERF_ROLE_COUNT && header.build_id_size >= PD_PERF_SHORTEST_ID &&
                    header.build_id_size <= PD_MAX_BUILD_ID,
                "a header is valid");
        REQUIRE(header.role == PD_PERF_KALLSYMS || header.role == PD_PERF_MODULE_LIST ||
                    pd_starts_with(file, "\177ELF"),
                "a program is an ELF file, and is not compressed");
        require_no_twin(series, &header);
        REQUIRE(has_lost_ids ||
                    memmem(recording.data, recording.size, header.build_id, header.build_id_size),
                "the recording has each file's build id");
    }
}

static void check_series(const test_result *result, bool has_lost_ids) {
    pd_cursor series = pd_cursor_over(tw_view(&result->output), false);
    pd_bytes recording = recording_in(series);
    check_files(series, recording, has_lost_ids || test_problem(result, "repair-dropped"));
    test_result checked =
        fuzz_run((pd_job){.command = PD_COMMAND_CHECK}, test_source_over(recording), NULL, NULL);
    REQUIRE(checked.status == PD_COMPLETE || checked.status == PD_LIMIT,
            "the recording is complete");
    test_result_free(&checked);
}

static const pd_job for_perf = {PD_COMMAND_REPAIR, .settings = PD_SETTING_FOR_PERF "\0"};

static void try_bundle(const uint8_t *data, size_t size) {
    static fuzz_members members;
    fuzz_parse_members(&members, fuzz_split(data, size).bytes);
    tw_buffer bundle = fuzz_unpacked_bundle(&members, (pd_index_trailer){.format = "tar"}, false);
    test_result result =
        fuzz_run_unpacking(for_perf, test_source_over(archive), tw_view(&bundle), NULL);
    /* repair lists no build id for a file with the name that an old perf garbled. */
    if (gave_output(&result)) check_series(&result, memmem(data, size, "nel.kallsyms]\n", 14));
    test_result_free(&result);
    tw_release(&bundle);
}

static pd_bytes file_in(pd_cursor series, pd_perf_role role, pd_bytes id) {
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;) {
        pd_bytes file = pd_take_bytes(&series, header.size);
        if (header.role == role && tw_same(pd_bytes_at(header.build_id, header.build_id_size), id))
            return file;
    }
    return (pd_bytes){0};
}

static size_t count_files(pd_cursor series) {
    size_t count = 0;
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;)
        pd_skip(&series, header.size), count++;
    return count;
}

static pd_bytes section_of(const tw_buffer *file, size_t index) {
    pd_cursor c = pd_after(pd_cursor_over(tw_view(file), false),
                           elf_get(file, ELF_SECTION(file, index, sh_offset)));
    return pd_take_bytes(&c, elf_get(file, ELF_SECTION(file, index, sh_size)));
}

/* The copy has one more section, with the id, and a longer table of names. */
static void require_note_added(const tw_buffer *file, tw_buffer *copy, pd_bytes id) {
    size_t count = elf_get(file, ELF_HEADER(file, e_shnum));
    size_t names = elf_get(file, ELF_HEADER(file, e_shstrndx));
    size_t entry_size = elf_get(file, ELF_HEADER(file, e_shentsize));
    REQUIRE(elf_get(copy, ELF_HEADER(copy, e_shnum)) == count + 1 &&
                elf_section_header_at(copy, count + 1) == copy->size &&
                elf_section_header_at(copy, 0) % 8 == 0,
            "a longer table of sections ends the copy");
    for (size_t i = 0; i < count; i++)
        REQUIRE(i == names || !memcmp(file->data + elf_section_header_at(file, i),
                                      copy->data + elf_section_header_at(copy, i), entry_size),
                "no section moves");

    tw_buffer wanted = {.big_endian = file->big_endian};
    TW_PUT(&wanted, "4441111", 4, id.size, NT_GNU_BUILD_ID, 'G', 'N', 'U', 0);
    tw_append(&wanted, id.data, id.size);
    tw_pad(&wanted, 0, 8);
    REQUIRE(elf_get(copy, ELF_SECTION(copy, count, sh_type)) == SHT_NOTE &&
                elf_get(copy, ELF_SECTION(copy, count, sh_offset)) % 4 == 0 &&
                tw_same(section_of(copy, count), tw_view(&wanted)),
            "the new section is a note with the build id");
    wanted.size = 0;
    tw_append(&wanted, section_of(file, names).data, section_of(file, names).size);
    REQUIRE(elf_get(copy, ELF_SECTION(copy, count, sh_name)) == wanted.size, "its name comes last");
    tw_cstring(&wanted, ".note.gnu.build-id");
    REQUIRE(tw_same(section_of(copy, names), tw_view(&wanted)), "the sections keep their names");
    tw_release(&wanted);

    elf_set(copy, ELF_HEADER(copy, e_shnum), count);
    elf_set(copy, ELF_HEADER(copy, e_shoff), elf_section_header_at(file, 0));
    copy->size = tw_least(copy->size, file->size);
}

/* A note is added only to a table of sections that has the usual form. */
static void require_copy(pd_bytes original, pd_bytes given, pd_bytes id, bool has_own_id) {
    REQUIRE(given.data && given.size >= original.size, "perf gets each of a module's files");
    tw_buffer file = elf_copy_of(original), copy = elf_copy_of(given);
    size_t usual_size = file.data[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    if (!has_own_id && elf_get(&file, ELF_HEADER(&file, e_shnum)) &&
        elf_get(&file, ELF_HEADER(&file, e_shentsize)) == usual_size)
        require_note_added(&file, &copy, id);
    REQUIRE(tw_same(tw_view(&copy), original), "a file is otherwise copied as it is");
    tw_release(&file);
    tw_release(&copy);
}

/* The id under which perf will look for the module's files. */
static pd_bytes id_of(const sender_module *m, const pd_recording *recording) {
    if (m->recorded_id.size) return pd_bytes_at(m->recorded_id.bytes, m->recorded_id.size);
    const pd_file_id *found = NULL;
    for (const pd_file_id *entry = recording->file_ids;
         entry < recording->file_ids + recording->file_id_count; entry++) {
        if (!pd_bytes_are(entry->filename, m->path)) continue;
        REQUIRE(!found, "a path is listed once");
        found = entry;
    }
    REQUIRE(found && (found->cpumode == PD_CPUMODE_KERNEL) == (m->kind == SENDER_KERNEL),
            "a module with no build id is given one");
    pd_bytes id = pd_bytes_at(found->build_id.bytes, found->build_id.size);
    REQUIRE(m->own_id.size && m->file_count
                ? tw_same(id, pd_bytes_at(m->own_id.bytes, m->own_id.size))
                : id.size == PD_MAX_BUILD_ID,
            "it is that of the module's file, or else is made up");
    return id;
}

/* Returns how many files the series must have for the module. */
static size_t require_files(const sender *s, const sender_module *m, pd_cursor series,
                            pd_bytes id) {
    if (id.size < PD_PERF_SHORTEST_ID || !m->file_count || m->is_copy) return 0;
    if (m->kind == SENDER_KERNEL) {
        REQUIRE(tw_same(file_in(series, PD_PERF_KALLSYMS, id), m->files[0]) &&
                    tw_same(file_in(series, PD_PERF_MODULE_LIST, id), tw_view(s->kernel_modules)),
                "perf gets the kallsyms, and a list of the recorded modules");
        return 2;
    }
    for (size_t i = 0; i < m->file_count; i++)
        require_copy(m->files[i], file_in(series, i ? PD_PERF_DEBUG_FILE : PD_PERF_PROGRAM, id), id,
                     m->own_id.size);
    return m->file_count;
}

static void require_senders_files(const sender *s, const test_result *result) {
    REQUIRE(result->status == PD_COMPLETE, "a sound recording is prepared");
    pd_cursor series = pd_cursor_over(tw_view(&result->output), false);
    test_source source = test_source_over(recording_in(series));
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_input input = test_source_input(&source);
    pd_reader *reader = pd_open(&memory, &input, NULL);
    while (pd_next(reader)) continue;
    REQUIRE(pd_reader_status(reader) == PD_COMPLETE, "the recording is complete");
    size_t files = 0;
    bool has_code = false, has_jit = false;
    for (const sender_module *m = s->modules; m < s->modules + s->count; m++) {
        bool is_jit = m->kind == SENDER_JIT_MAP || m->kind == SENDER_JITDUMP;
        has_jit |= m->kind == SENDER_JIT_MAP && m->file_count;
        has_code |= m->kind != SENDER_JIT_MAP; /* a jitdump is mapped as code */
        if (!is_jit) files += require_files(s, m, series, id_of(m, pd_reader_recording(reader)));
    }
    pd_close(reader);
    REQUIRE(count_files(series) == files, "perf gets no other file");
    REQUIRE(!test_problem_saying(result, "no symbol file was found") == (!has_code || files) &&
                !test_problem_saying(result, "perf cannot be given a JIT's map") == !has_jit,
            "the user is told what perf will not name");
}

static void try_sender(tw_choices choices) {
    enum { FAILING_FILE = 4, NO_MEMORY, FAILING_HOST, INTO_FOLDER, WAYS };
    size_t way = tw_below(&choices, WAYS);
    sender s;
    generate_sender(&s, choices);
    tw_choices *faults = &s.c.choices;
    tw_image image = tw_write(s.recording, &(tw_layout){0});
    if (way == FAILING_FILE) s.fail_at = 1 + tw_below(faults, 32 * s.count);
    test_source source = test_source_of(&image);
    test_heap heap = {.refuse_at = 1 + tw_below(faults, 64 << s.count)};
    test_result result = way == NO_MEMORY ? test_run(&for_perf, &source, &heap, &s.files)
                                          : fuzz_run(for_perf, source,
                                                     way == FAILING_HOST ? faults : NULL, &s.files);
    if (way == INTO_FOLDER)
        REQUIRE(fuzz_fill_folder(tw_view(&result.output), UINT64_MAX),
                "the supervisor accepts what a sound worker sends");
    else if (way < FAILING_FILE)
        require_senders_files(&s, &result);
    else if (gave_output(&result))
        check_series(&result, result.status != PD_COMPLETE);
    test_result_free(&result);
    tw_image_free(&image);
    sender_free(&s);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SHORTEST_SCRIPT || data[0] < 128)
        try_bundle(data, size);
    else if (data[0] % 4)
        try_sender(fuzz_script(data + 1, size - 1));
    else
        fuzz_try_any_series(fuzz_script(data + 1, size - 1));
    return 0;
}
