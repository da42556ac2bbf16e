/* What pack writes, libarchive unpacks. The bundle holds the recording byte for byte, has no name
 * outside its folders, and gives any job what the recording gives with the sender's files. The
 * input is a script of choices: first for the job, and then for the recording.
 *
 * fuzz: seeds=scripts max_len=1024 links=fuzz_unpacker tiny=1 */
#include "harness/archives/unpacking.h"
#include "harness/odd_recording.h"
#include "support/host/memory_files.h"
#include "support/model/story.h"
#include "support/writer/writer_elf.h"

enum { JOB_SCRIPT = 32, BUILDS = 4 };

static const unpack_request request = {
    .name = "case.tar.gz", .limits = PD_DEFAULT_LIMITS, .max_spool = 1 << 30};

static bool gave_output(const test_result *result) {
    return result->status == PD_COMPLETE || result->status == PD_DAMAGED;
}

static void require_members(const unpacked_archive *u, const test_source *source) {
    const pd_bundle *bundle = &u->bundle;
    REQUIRE(bundle->trailer.ending == PD_BUNDLE_WHOLE && !strcmp(bundle->trailer.format, "tar.gz"),
            "the bundle is a whole tar.gz");
    size_t parts = 0;
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &bundle->members.items[i];
        pd_bytes name = member->name;
        if (!pd_starts_with(name, "perf.data")) {
            (void)fuzz_take_until(&name, TW_BYTES("perfdecode-symbols/"));
            REQUIRE(name.size, "no name leads out of the folder of symbols");
            REQUIRE(!member->is_replaced, "no file takes the place of another");
        } else if (parts < source->part_count) {
            REQUIRE(tw_same(fuzz_content_of(u, member), source->parts[parts++]),
                    "the recording is stored as it is");
        }
    }
    REQUIRE(parts == source->part_count, "every part is stored");
}

/* With `faults`, pack may fail. It may also lose a file, but only if it says so. */
static void require_same_answer(test_source source, const pd_files *files, pd_job job,
                                tw_choices *faults) {
    test_source sent = source;
    sent.stream = faults && !source.is_directory && tw_one_in(faults, 4);
    test_result packed = fuzz_run((pd_job){.command = PD_COMMAND_PACK}, sent, faults, files);
    if (gave_output(&packed) && !test_problem(&packed, "read-failed")) {
        unpacked_archive u;
        fuzz_unpack(&u, tw_view(&packed.output), request);
        if (!fuzz_reached_limit(&u)) require_members(&u, &source);
        test_result local = fuzz_run(job, source, NULL, files);
        test_result received = fuzz_run_unpacking(job, test_source_over(tw_view(&packed.output)),
                                                  tw_view(&u.spool), NULL);
        REQUIRE(local.status == PD_LIMIT || received.status == PD_LIMIT ||
                    test_problem(&packed, "incomplete-symbols") ||
                    test_problem(&packed, "missing-debug-info") ||
                    (local.status == received.status &&
                     tw_same(tw_view(&local.output), tw_view(&received.output))),
                "the bundle gives what the recording gives with the sender's files");
        test_result_free(&local);
        test_result_free(&received);
        fuzz_unpacked_free(&u);
    }
    test_result_free(&packed);
}

/* These commands say nothing of where their input came from. */
static pd_job any_job(tw_choices *choices, const tw_vocabulary *vocabulary) {
    static tw_job drawn;
    tw_draw_job(&drawn, choices, JOB_FOR(SCRIPT) | JOB_FOR(FOLDED), vocabulary);
    pd_job job = drawn.settings.job;
    for (size_t i = 0; i < drawn.given_count; i++)
        if (strstr("entry before after name", drawn.given[i].name))
            job = (pd_job){PD_COMMAND_FOLDED, .inlining = PD_INLINE_ON, .lines = true};
    return job;
}

static void pack_story(tw_choices *for_job, tw_choices *for_recording) {
    model_story *story = model_tell_story(for_recording, NULL);
    tw_vocabulary vocabulary = model_vocabulary_of(story);
    pd_files files = model_symbol_files(&story->files);
    require_same_answer(test_source_of(&story->image), &files, any_job(for_job, &vocabulary),
                        for_job);
    model_story_free(story);
    model_forget();
}

static void pack_odd_recording(tw_choices *for_job, tw_choices *for_recording) {
    tw_image image = fuzz_odd_recording(for_recording);
    pd_files files = fuzz_jit_map();
    test_source source = test_source_of(&image);
    if (tw_one_in(for_job, 4)) source.parts[0].size = fuzz_cut(for_job, source.parts[0].size);
    require_same_answer(source, &files, any_job(for_job, NULL), for_job);
    tw_image_free(&image);
}

/* Paths that end alike, climb, or are about as long as the field of a tar header. The number in
 * front tells apart those that would otherwise name one file. */
static const char *any_path(tw_recording *r, tw_choices *choices, size_t number) {
    static const char *const folders[] = {"/a",   "/..",     "/.",
                                          "/\\b", "/\xff\n", "/perfdecode-symbols"};
    static const char *const names[] = {"lib.so", "lib.so", "lib.so.debug", "elf", "a.tar"};
    tw_buffer path = {0};
    tw_append(&path, "/../a", 5);
    for (size_t left = tw_below(choices, 4); left; left--) {
        const char *folder = TW_ANY(choices, folders);
        tw_append(&path, folder, strlen(folder));
    }
    for (size_t left = number + 1; left; left--) tw_append(&path, "/n", 2);
    tw_append(&path, "/", 1);
    if (tw_one_in(choices, 2)) {
        tw_fill(&path, 'x', 60 + tw_below(choices, 30));
        tw_append(&path, "/", 1);
    }
    const char *name = TW_ANY(choices, names);
    tw_append(&path, name, strlen(name));
    const char *kept = tw_keep(r, path.data, path.size);
    tw_release(&path);
    return kept;
}

/* Each build has one function, whose name tells it from the others. The first has no build id, and
 * the last is stripped. */
static pd_bytes build_numbered(tw_recording *r, size_t build, pd_build_id *id) {
    char name[] = {(char)('a' + build), 0};
    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.is_stripped = build == BUILDS - 1;
    tw_elf_symbol(&elf, name, STB_GLOBAL, TW_TEXT, 16);
    *id = (pd_build_id){.size = build ? PD_MAX_BUILD_ID : 0, .bytes = {(uint8_t)build}};
    if (build) tw_elf_build_id(&elf, pd_bytes_at(id->bytes, id->size));
    return tw_elf_finish(&elf, r);
}

/* Files may be copies of others, missing, or of another build. Then one opening or read fails. */
static void pack_many_paths(tw_choices *for_job, tw_choices *choices) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu-clock",
                 &(pd_attr){.type = PD_TYPE_SOFTWARE, .sample_type = TW_USUAL_FIELDS});
    test_files files = {0};
    size_t most = fuzz_is_tiny() ? 4 : TEST_MAX_FILES; /* the catalog tries so many of one name */
    for (size_t i = 0, count = 1 + tw_below(choices, most), there = 0; i < count; i++) {
        pd_mmap map = {1, 1, (i + 1) << 20, TW_ELF_PAGE, .prot = 5};
        const char *path = any_path(r, choices, i);
        map.filename = pd_string(path);
        pd_bytes file = build_numbered(r, tw_below(choices, BUILDS), &map.build_id);
        if (tw_one_in(choices, 2)) map.build_id = (pd_build_id){0};
        if (map.build_id.size && tw_one_in(choices, 8)) map.build_id.bytes[1]++;
        if (map.build_id.size || !tw_one_in(choices, 4))
            files.files[there++] = (test_file){PD_FILE_ELF, path, file};
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
        tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .time = 1, .ip = map.start + TW_TEXT});
    }
    tw_layout layout = {.wrapper = (pd_wrapper)tw_below(choices, 3)};
    tw_image image = tw_write(r, &layout);
    pd_files provider = test_files_provider(&files);
    test_source source = test_source_of(&image);
    require_same_answer(source, &provider, (pd_job){PD_COMMAND_SCRIPT, .hides_callchains = true},
                        NULL);

    files.fail_at = files.calls + 1 + tw_below(for_job, 256);
    test_result failing = fuzz_run((pd_job){.command = PD_COMMAND_PACK}, source, NULL, &provider);
    if (gave_output(&failing)) {
        unpacked_archive u;
        fuzz_unpack(&u, tw_view(&failing.output), request);
        require_members(&u, &source);
        fuzz_unpacked_free(&u);
    }
    REQUIRE(!files.open_count, "every file is closed");
    test_result_free(&failing);
    tw_image_free(&image);
    tw_free(r);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const kinds[])(tw_choices *, tw_choices *) = {pack_story, pack_many_paths,
                                                                pack_odd_recording, pack_story};
    size_t split = tw_least(size, JOB_SCRIPT);
    tw_choices for_job = fuzz_script(data, split);
    tw_choices for_recording = fuzz_script(size ? data + split : data, size - split);
    TW_ANY(&for_job, kinds)(&for_job, &for_recording);
    return 0;
}
