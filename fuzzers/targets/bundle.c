/* Whole jobs on a bundle: as the input, and as symbols that the user gave. The first part of the
 * input lists the members, as harness/members.h says. The second continues the first member, so
 * that the mutator can edit a recording's records. An input that ends as an index does is read as
 * one instead.
 *
 * fuzz: dict=bundle max_len=20000 tiny=1 */
#include "harness/fuzz.h"
#include "harness/index_checks.h"
#include "harness/members.h"

enum { BUNDLE_HANDLE = FUZZ_MOST_MEMBERS };

static const pd_bytes archive = {(const uint8_t *)"PK\3\4 stands for an archive", 26};

struct provider {
    const fuzz_members *members;
    pd_bytes bundle;
    size_t open_files;
};

static bool open_file(void *context, const pd_file_request *request, pd_file *file) {
    struct provider *provider = context;
    REQUIRE(request->place != PD_PLACE_SERVER || request->build_id.size,
            "a server is asked only for a build id");
    if (request->kind < PD_FILE_SYMBOL_BUNDLE || request->candidate) return false;
    *file = (pd_file){.handle = BUNDLE_HANDLE, .size = provider->bundle.size};
    if (request->kind == PD_FILE_MEMBER) {
        const struct fuzz_member *member = fuzz_member_named(provider->members, request->path);
        if (!member) return false;
        *file =
            (pd_file){(int32_t)(member - provider->members->items), .size = member->content.size};
    }
    provider->open_files++;
    REQUIRE(provider->open_files <= PD_MAX_OPEN_FILES, "few files are open at a time");
    return true;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    const struct provider *provider = context;
    pd_bytes file =
        handle == BUNDLE_HANDLE ? provider->bundle : provider->members->items[handle].content;
    REQUIRE(provider->open_files > 0, "only an open file is read");
    return test_read_at(file, offset, buffer, size);
}

static void close_file(void *context, int32_t handle) {
    (void)handle;
    ((struct provider *)context)->open_files--;
}

/* On the first member alone, with the bundle as the user's symbols. */
static test_result run_beside(pd_job job, const fuzz_members *members, pd_bytes bundle,
                              tw_choices *faults) {
    struct provider provider = {members, bundle, 0};
    pd_files files = {&provider, open_file, read_file, .close = close_file};
    *job.entry = 0;
    test_source source = test_source_over(members->items[0].content);
    source.twice = job.command == PD_COMMAND_DIFF;
    test_result result = fuzz_run(job, source, faults, &files);
    REQUIRE(provider.open_files == 0, "every file is closed");
    return result;
}

static pd_job any_job(const fuzz_members *members, tw_choices *choices) {
    pd_job job = fuzz_any_job(choices, JOB_FOR_ALL);
    *job.entry = 0;
    if (tw_one_in(choices, 8)) {
        pd_bytes name = members->items[tw_below(choices, members->count)].name;
        pd_copy_into(job.entry, sizeof job.entry,
                     pd_bytes_at(name.data, tw_least(name.size, sizeof job.entry - 1)));
    }
    return job;
}

static void run_any_job(const fuzz_members *members, tw_choices *choices) {
    enum { AS_INPUT, AS_STREAM, AS_ARCHIVE_OF_SYMBOLS, AS_FOLDER, WAYS };
    pd_job job = any_job(members, choices);
    size_t way = tw_below(choices, WAYS);
    pd_index_trailer trailer = {.format = "tar", .message = "is \x1b not whole"};
    trailer.is_lone = tw_one_in(choices, 8);
    if (tw_one_in(choices, 8)) trailer.ending = tw_below(choices, PD_BUNDLE_MEMORY_LIMIT + 1);
    tw_buffer bundle = fuzz_unpacked_bundle(members, trailer, way == AS_FOLDER);
    test_source source = test_source_over(archive);
    source.stream = way == AS_STREAM;
    test_result result = way >= AS_ARCHIVE_OF_SYMBOLS
                             ? run_beside(job, members, tw_view(&bundle), choices)
                             : fuzz_run_unpacking(job, source, tw_view(&bundle), choices);
    REQUIRE(way >= AS_ARCHIVE_OF_SYMBOLS || !trailer.ending || result.status != PD_COMPLETE,
            "an archive that was not unpacked whole is not called complete");
    if (job.command == PD_COMMAND_SUMMARY && way < AS_ARCHIVE_OF_SYMBOLS)
        fuzz_require_forms_agree(job, source, tw_view(&bundle), NULL);
    test_result_free(&result);
    tw_release(&bundle);
}

static bool gave_output(const test_result *result) {
    return result->status == PD_COMPLETE || result->status == PD_DAMAGED;
}

/* Frees both. */
static void require_same_output(test_result first, test_result second, const char *property) {
    REQUIRE(
        first.status == PD_LIMIT || second.status == PD_LIMIT ||
            test_problem(&first, "several-recordings") ||
            (gave_output(&first) == gave_output(&second) &&
             (!gave_output(&first) || tw_same(tw_view(&first.output), tw_view(&second.output)))),
        property);
    test_result_free(&first);
    test_result_free(&second);
}

/* A kcore_dir counts only beside its recording, and only the user's bundles can list files. */
static bool depends_on_its_way_in(const struct fuzz_member *member) {
    pd_bytes name = member->name;
    (void)fuzz_take_until(&name, TW_BYTES("kcore_dir"));
    return name.data || member->type == PD_LISTED_FILE;
}

static void compare_with_loose_files(const fuzz_members *members, tw_choices *choices) {
    const struct fuzz_member *first = &members->items[0];
    if (!pd_bytes_are(first->name, "perf.data") || first->type || first->state ||
        members->count > PD_MAX_MEMBERS) {
        run_any_job(members, choices);
        return;
    }
    for (size_t i = 0; i < members->count; i++)
        if (depends_on_its_way_in(&members->items[i])) return;
    tw_buffer bundle = fuzz_unpacked_bundle(members, (pd_index_trailer){.format = "tar"}, false);
    pd_job job = {.command = PD_COMMAND_SCRIPT, .entry = "perf.data"};
    require_same_output(fuzz_run_unpacking(job, test_source_over(archive), tw_view(&bundle), NULL),
                        run_beside(job, members, tw_view(&bundle), NULL),
                        "a bundle gives what its recording does, with the rest as symbols");
    tw_release(&bundle);
}

static void compare_with_no_unpacker(const fuzz_members *members, tw_choices *choices) {
    pd_bytes recording = members->items[0].content;
    if (!pd_starts_with(recording, "PERFILE2")) return;
    tw_buffer wrapped = {0};
    tw_append(&wrapped, recording.data, recording.size);
    tw_wrap(&wrapped, (pd_wrapper)tw_below(choices, 3));
    test_source source = test_source_over(tw_view(&wrapped));
    source.stream = tw_one_in(choices, 2);
    source.chunk = fuzz_chunk(choices, wrapped.size);
    pd_job job = {.command = PD_COMMAND_RECORDS};
    require_same_output(fuzz_run_unpacking(job, source, archive, NULL),
                        fuzz_run(job, source, NULL, NULL),
                        "looking for an archive takes nothing from a recording");
    tw_release(&wrapped);
}

/* As the service does for its index. The first name is that of no member. */
static void list_build_ids(const fuzz_members *members, tw_choices *choices) {
    (void)choices;
    enum { NAMES = 4, ENTRY = 1 + PD_MAX_BUILD_ID };
    char names[NAMES][PD_MAX_NAME] = {"\n"};
    for (size_t i = 1; i < NAMES; i++) {
        pd_bytes name = members->items[i % members->count].name;
        pd_copy_into(names[i], PD_MAX_NAME,
                     pd_bytes_at(name.data, tw_least(name.size, PD_MAX_NAME - 1)));
    }
    struct provider provider = {.members = members};
    pd_files files = {&provider, open_file, read_file, .close = close_file};
    test_source source = test_source_over(pd_bytes_at(names, sizeof names));
    pd_job job = {.options = fuzz_options(), .settings = "list-build-ids\0"};
    test_result result = test_run(&job, &source, NULL, &files);
    REQUIRE(provider.open_files == 0, "every file is closed");
    REQUIRE(result.status != PD_COMPLETE || result.output.size == (size_t)NAMES * ENTRY,
            "each name gets an answer");
    for (size_t i = 0; i < result.output.size / ENTRY; i++) {
        const uint8_t *entry = result.output.data + i * ENTRY;
        const struct fuzz_member *member = fuzz_member_named(members, names[i]);
        REQUIRE(!entry[0] ||
                    (member && entry[0] <= PD_MAX_BUILD_ID &&
                     memmem(member->content.data, member->content.size, entry + 1, entry[0])),
                "a build id is in its file");
    }
    test_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const checks[])(const fuzz_members *, tw_choices *) = {
        compare_with_loose_files, run_any_job,   run_any_job, run_any_job,
        compare_with_no_unpacker, list_build_ids};
    static fuzz_members members;
    fuzz_input input = fuzz_split(data, size);
    if (pd_ends_with(input.bytes, PD_INDEX_MAGIC) ||
        pd_ends_with(input.bytes, PD_INDEX_MAGIC_WITH_LEDGER)) {
        fuzz_check_index(input);
        return 0;
    }
    pd_bytes records = input.bytes, text = fuzz_take_until(&records, TW_BYTES(FUZZ_PART_MARK));
    fuzz_parse_members(&members, text);
    tw_buffer first = {0};
    tw_append(&first, members.items[0].content.data, members.items[0].content.size);
    tw_append(&first, records.data, records.size);
    members.items[0].content = tw_view(&first);

    for (size_t i = 0; i < TW_COUNT(checks); i++) {
        tw_choices choices = input.choices;
        if (fuzz_selects(&input, i, TW_COUNT(checks))) checks[i](&members, &choices);
    }
    tw_release(&first);
    return 0;
}
