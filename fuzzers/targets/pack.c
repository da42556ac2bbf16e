/* What pack writes, libarchive unpacks. The bundle holds the recording byte for byte and the files
 * that its frames need, and gives any job what the recording gives with the sender's files. The
 * input is a script of choices: first for the check and the job, and then for the recording.
 *
 * fuzz: seeds=scripts max_len=1024 links=fuzz_unpacker use_counters=0 tiny=1 */
#include "harness/archives/masking.h"
#include "harness/archives/packing.h"
#include "harness/archives/writers.h"
#include "harness/odd_recording.h"
#include "support/host/memory_files.h"
#include "support/model/story.h"
#include "support/writer/writer_elf.h"

enum { JOB_SCRIPT = 32, BUILDS = 4 };

/* Packs the recording and checks the bundle, and then compares the answers of `job`, unless that is
 * NULL. With `faults`, pack may fail. It may also lose a file, but only if it says so. */
static void check_bundle(test_source source, const pd_files *files, const pd_job *job,
                         tw_choices *faults) {
    test_source sent = source;
    sent.stream = faults && !source.is_directory && tw_one_in(faults, 4);
    test_result packed = fuzz_run((pd_job){.command = PD_COMMAND_PACK}, sent, faults, files);
    bool gave_output = packed.status == PD_COMPLETE || packed.status == PD_DAMAGED;
    if (gave_output && !test_problem(&packed, "read-failed")) {
        unpacked_archive u;
        fuzz_unpack_bundle(&u, tw_view(&packed.output), &source);
        if (job && !fuzz_gave_up_symbols(&packed))
            fuzz_require_same_answer(*job, source, files, tw_view(&packed.output), &u);
        fuzz_unpacked_free(&u);
    }
    if (!gave_output) fuzz_require_unfinished(tw_view(&packed.output));
    test_result_free(&packed);
}

/* Comparing takes two more runs, so half the inputs get no job. These commands say nothing of where
 * their input came from. */
static const pd_job *any_job(tw_choices *choices, const tw_vocabulary *vocabulary) {
    static const pd_job plain = {PD_COMMAND_FOLDED, .inlining = PD_INLINE_ON, .lines = true};
    static tw_job drawn;
    if (tw_one_in(choices, 2)) return NULL;
    tw_draw_job(&drawn, choices, JOB_FOR(SCRIPT) | JOB_FOR(FOLDED), vocabulary);
    for (size_t i = 0; i < drawn.given_count; i++)
        if (strstr("entry before after name", drawn.given[i].name)) return &plain;
    return &drawn.settings.job;
}

static void pack_story(tw_choices *for_job, tw_choices *for_recording) {
    model_story *story = model_tell_story(for_recording, NULL);
    tw_vocabulary vocabulary = model_vocabulary_of(story);
    pd_files files = model_symbol_files(&story->files);
    check_bundle(test_source_of(&story->image), &files, any_job(for_job, &vocabulary), for_job);
    model_story_free(story);
    model_forget();
}

static void pack_odd_recording(tw_choices *for_job, tw_choices *for_recording) {
    tw_image image = fuzz_odd_recording(for_recording);
    pd_files files = fuzz_jit_map();
    test_source source = test_source_of(&image);
    if (tw_one_in(for_job, 4)) source.parts[0].size = fuzz_cut(for_job, source.parts[0].size);
    check_bundle(source, &files, any_job(for_job, NULL), for_job);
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

/* Files may be copies of others, missing, or of another build. One opening or read may fail. */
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
    static const pd_job script = {PD_COMMAND_SCRIPT, .hides_callchains = true};
    if (tw_one_in(for_job, 2)) files.fail_at = 1 + tw_below(for_job, 256);
    check_bundle(test_source_of(&image), &provider, files.fail_at ? NULL : &script, NULL);
    REQUIRE(!files.open_count, "every file is closed");
    tw_image_free(&image);
    tw_free(r);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pd_bytes rest = {data, size};
    tw_choices for_job = fuzz_take_script(&rest, JOB_SCRIPT);
    tw_choices for_recording = fuzz_take_script(&rest, SIZE_MAX);
    /* The first three checks take longest, and reach so much of the decoder that an engine would
     * try little else. So the checksum gives most of their inputs to the others. */
    uint32_t checksum = crc_of(pd_bytes_at(data, size));
    size_t check = tw_below(&for_job, 8);
    if (check < 3 && checksum % 8) {
        check = 3 + checksum % 5;
        for_recording = (tw_choices){.state = checksum};
    }
    switch (check) {
    case 0: pack_story(&for_job, &for_recording); break;
    case 1: pack_many_paths(&for_job, &for_recording); break;
    case 2: pack_odd_recording(&for_job, &for_recording); break;
    case 3:
    case 4: fuzz_check_packed_files(for_recording); break;
    case 5: fuzz_check_scrubbed_files(for_recording); break;
    default: fuzz_check_masked_elf(for_recording);
    }
    return 0;
}
