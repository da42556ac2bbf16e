#include "support/checks/scrubbed.h"

#include <inttypes.h>
#include <zlib.h>

#include "common/paths.h"
#include "support/checks/repaired.h"
#include "support/checks/require.h"
#include "support/generator/scrubbing/pair.h"
#include "support/generator/secrets.h"
#include "support/writer/writer_parts.h"

enum {
    NEVER_KEPT = PD_SAMPLE_STACK_USER | PD_SAMPLE_REGS_INTR | PD_SAMPLE_AUX | PD_SAMPLE_ADDR |
                 PD_SAMPLE_PHYS_ADDR,
    MOST_CHECKED_MAPS = 256,
    NEAR_LARGEST_RECORD = 48000 /* an unwound stack may be added */
};

/* It must not move once it is open. */
typedef struct side {
    test_source source;
    test_heap heap;
    pd_reader *reader;
} side;

static void open_side(side *s, test_source source, const pd_options *options) {
    *s = (side){.source = source};
    pd_memory memory = test_heap_memory(&s->heap);
    pd_input input = test_source_input(&s->source);
    s->reader = pd_open(&memory, &input, options);
}

static const pd_record *next_sample(const side *s) {
    const pd_record *record;
    while ((record = pd_next(s->reader)) && (record->type != PD_RECORD_SAMPLE || !record->event)) {
    }
    return record;
}

typedef struct map_list {
    struct {
        uint64_t start, size;
    } maps[MOST_CHECKED_MAPS];
    size_t count; /* of all, even those that have no place above */
} map_list;

static void list_maps(test_source source, const pd_options *options, map_list *list) {
    side s;
    open_side(&s, source, options);
    for (const pd_record *record; (record = pd_next(s.reader));) {
        bool is_map = record->type == PD_RECORD_MMAP || record->type == PD_RECORD_MMAP2;
        if ((!is_map && record->type != PD_RECORD_KSYMBOL) || list->count++ >= MOST_CHECKED_MAPS)
            continue;
        list->maps[list->count - 1].start =
            is_map ? record->as.mmap.start : record->as.ksymbol.address;
        list->maps[list->count - 1].size =
            is_map ? record->as.mmap.length : record->as.ksymbol.length;
    }
    pd_close(s.reader);
}

/* The kernel's start-up code lies beyond its map. */
static bool is_moved(const map_list *list, uint64_t address) {
    if (!address || (uint16_t)address == 0xdead || address >> 40 == 0xffffe1) return true;
    for (size_t i = 0; i < list->count && i < MOST_CHECKED_MAPS; i++)
        if (address - list->maps[i].start < list->maps[i].size) return true;
    return list->count > MOST_CHECKED_MAPS;
}

static bool are_all_moved(const map_list *maps, const pd_sample *sample) {
    bool are_moved = is_moved(maps, sample->ip);
    for (size_t i = 0; i < sample->callchain.count; i++) {
        uint64_t word = pd_word_at(sample->callchain, i);
        are_moved &= word >= PD_CONTEXT_FIRST || is_moved(maps, word);
    }
    for (size_t i = 0; i < sample->branches.count; i++) {
        pd_branch branch = pd_branch_at(&sample->branches, i);
        are_moved &= is_moved(maps, branch.from) && is_moved(maps, branch.to);
    }
    return are_moved;
}

static bool is_same_sample(const pd_record *before, const pd_record *after) {
    const pd_sample_id *a = &before->sample_id, *b = &after->sample_id;
    const pd_sample *x = &before->sample, *y = &after->sample;
    return before->event->index == after->event->index && a->tid == b->tid && a->time == b->time &&
           a->cpu == b->cpu && x->period == y->period && x->weight == y->weight &&
           x->data_src == y->data_src && x->branches.count == y->branches.count;
}

/* A map that repair had to drop leaves the addresses in it outside the output's maps. */
static const char *compare_samples(const side *before, const side *after, const map_list *maps,
                                   bool says_dropped) {
    const pd_record *kept = next_sample(after);
    for (const pd_record *sample; (sample = next_sample(before));) {
        if (kept && (!sample->decoded || is_same_sample(sample, kept))) {
            if (kept->sample_id.fields & NEVER_KEPT) return "a scrubbed sample has no memory";
            if (!says_dropped && !are_all_moved(maps, &kept->sample))
                return "a scrubbed sample's addresses lie in the moved maps";
            kept = next_sample(after);
        } else if (sample->bytes.size < NEAR_LARGEST_RECORD && !sample->extra_size) {
            return "a scrubbed file has each sample";
        }
    }
    return kept ? "a scrubbed file has no sample that the input lacks" : NULL;
}

static bool says_dropped_maps(const test_result *repair) {
    for (size_t i = 0; i < repair->problem_count; i++)
        if (strstr(repair->problems[i].message, " MMAP") ||
            strstr(repair->problems[i].message, " KSYMBOL") || repair->problems[i].count > 1)
            return true;
    return false;
}

void test_check_scrubbed(test_source input, const test_result *repair, const pd_options *options) {
    test_source output = test_source_over(tw_view(&repair->output));
    map_list maps = {.count = 0};
    list_maps(output, options, &maps);
    side before, after;
    open_side(&before, input, options);
    open_side(&after, output, options);
    const char *fault = compare_samples(&before, &after, &maps, says_dropped_maps(repair));
    const pd_recording *recording = pd_reader_recording(after.reader);
    if (!fault && pd_reader_status(after.reader) != PD_COMPLETE)
        fault = "a scrubbed file is complete";
    if (recording->hostname.size || recording->command_line.size)
        fault = "a scrubbed file has no host name and no command line";
    REQUIRE(!fault || pd_reader_status(before.reader) == PD_LIMIT ||
                pd_reader_status(after.reader) == PD_LIMIT,
            fault);
    pd_close(before.reader);
    pd_close(after.reader);
}

static bool holds(pd_bytes bytes, const void *wanted, size_t size) {
    return bytes.size && memmem(bytes.data, bytes.size, wanted, size);
}

/* Any address in a map shares its high bytes with the map's start. */
static bool holds_address(pd_bytes bytes, uint64_t address) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRIx64, address >> 12);
    bool found = address > UINT32_MAX && holds(bytes, text, strlen(text));
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        tw_buffer high = {.big_endian = big_endian};
        tw_uint(&high, 8, address);
        size_t low_bytes = address > UINT32_MAX ? 2 : 0;
        found |= holds(bytes, high.data + (big_endian ? 0 : low_bytes), 8 - low_bytes);
        tw_release(&high);
    }
    return found;
}

static void require_no_secret(pd_bytes output, const tw_secrets *secrets) {
    REQUIRE(!holds(output, secrets->marker, 8), "no scrubbed output holds the marker");
    for (size_t i = 0; i < secrets->map_count; i++)
        REQUIRE(!holds_address(output, secrets->maps[i].start),
                "no scrubbed output holds a true address");
}

/* Each frame's module and function, where scrubbing leaves them as they are. */
static void describe_frame(tw_buffer *out, const pd_stack_frame *frame, const tw_secrets *secrets) {
    pd_bytes name = pd_base_name(frame->module);
    bool is_code = frame->is_kernel || pd_bytes_are(name, "server") ||
                   pd_starts_with(name, "lib") || pd_bytes_are(name, "[vdso]");
    bool is_unknown = pd_bytes_are(name, "[unknown]");
    if (is_code || is_unknown) tw_append(out, name.data, name.size);
    if (is_code && !frame->is_kernel) tw_uint(out, 8, frame->position);
    /* A JIT's names have paths and addresses further on. */
    if (!frame->is_kernel || !secrets->hides_kernel)
        tw_append(out, frame->function.data, tw_least(frame->function.size, 8));
    pd_bytes file = pd_starts_with(frame->file, "node:") ? frame->file : pd_base_name(frame->file);
    tw_append(out, file.data, file.size);
    TW_PUT(out, "14", frame->is_guess, frame->line);
}

static tw_buffer describe_stacks(pd_bytes recording, test_files files, const tw_secrets *secrets) {
    test_heap heap = {0};
    test_source source = test_source_over(recording);
    pd_host host = {test_heap_memory(&heap), test_source_input(&source),
                    .files = test_files_provider(&files)};
    pd_samples *samples = pd_samples_open_job(&(pd_job){PD_COMMAND_SCRIPT, .lines = true}, &host);
    tw_buffer out = {0};
    for (const pd_named_sample *sample; (sample = pd_samples_next(samples));) {
        TW_PUT(&out, "8881", sample->time, sample->period, sample->frame_count,
               sample->is_truncated);
        for (size_t i = 0; i < sample->frame_count; i++)
            describe_frame(&out, pd_samples_frame(samples, i), secrets);
    }
    pd_samples_close(samples);
    return out;
}

static void require_same_stacks(const tw_secrets *secrets, pd_bytes original, test_files files,
                                pd_bytes scrubbed, test_files scrubbed_files) {
    tw_buffer before = describe_stacks(original, files, secrets);
    tw_buffer after = describe_stacks(scrubbed, scrubbed_files, secrets);
    REQUIRE(tw_same(tw_view(&before), tw_view(&after)), "scrubbing keeps each sample's stack");
    tw_release(&before);
    tw_release(&after);
}

static tw_buffer gunzip(pd_bytes bytes) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, SIZE_AT_END = 4 };
    tw_buffer out = {0}, packed = {(uint8_t *)bytes.data, .size = bytes.size};
    tw_fill(&out, 0, (size_t)tw_get(&packed, bytes.size - SIZE_AT_END, SIZE_AT_END));
    z_stream z = {(Bytef *)bytes.data, (uInt)bytes.size, .next_out = out.data,
                  .avail_out = (uInt)out.size};
    REQUIRE(inflateInit2(&z, GZIP_WINDOW) == Z_OK && inflate(&z, Z_FINISH) == Z_STREAM_END,
            "a bundle is one gzip stream");
    inflateEnd(&z);
    return out;
}

/* Returns the recording, which is the first member. The others are named after their paths. */
static pd_bytes list_members(pd_bytes tar, test_files *files) {
    enum { BLOCK = 512, SIZE_AT = 124 };
    pd_bytes recording = {0};
    test_file *next = files->files;
    for (const char *header = (const char *)tar.data; *header;) {
        pd_bytes content = {(const uint8_t *)header + BLOCK, strtoul(header + SIZE_AT, NULL, 8)};
        if (!recording.size)
            recording = content;
        else if (strstr(header, "kallsyms"))
            *next++ = (test_file){PD_FILE_KALLSYMS, NULL, content};
        else if (strstr(header, ".map"))
            *next++ = (test_file){PD_FILE_PERF_MAP, NULL, content};
        else
            *next++ = (test_file){PD_FILE_ELF, strchr(header, '/'), content};
        header += BLOCK + (content.size + BLOCK - 1) / BLOCK * BLOCK;
    }
    return recording;
}

void test_check_scrubbed_bundle(tw_choices choices) {
    tw_secrets secrets = tw_generate_secrets(choices, 0);
    tw_image image = tw_write(secrets.recording, &(tw_layout){0});
    char settings[128] = {0};
    (void)snprintf(settings, sizeof settings, "home=%s", secrets.home);
    pd_job job = {PD_COMMAND_PACK, .scrub = true, .settings = settings};
    test_result result = test_run_with_files(secrets.recording, job, &secrets.files);
    REQUIRE(result.status == PD_COMPLETE, "a sound recording is packed");
    tw_buffer tar = gunzip(tw_view(&result.output));
    require_no_secret(tw_view(&tar), &secrets);
    REQUIRE(!holds(tw_view(&tar), "ZLIB", 4), "a compressed section that held a name is blanked");
    test_files packed = {0};
    pd_bytes recording = list_members(tw_view(&tar), &packed);
    require_same_stacks(&secrets, tw_view(&image.parts[0]), secrets.files, recording, packed);
    tw_release(&tar);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(secrets.recording);
}

static test_result scrub_secrets(tw_choices choices, unsigned sender, bool compares_samples) {
    tw_secrets secrets = tw_generate_secrets(choices, sender);
    tw_image image = tw_write(secrets.recording, &(tw_layout){0});
    test_source source = test_source_of(&image);
    pd_job job = {PD_COMMAND_REPAIR, .options.seed = sender, .scrub = true};
    test_result result = test_run(&job, &source, NULL, NULL);
    REQUIRE(result.status == PD_COMPLETE, "a sound recording is scrubbed");
    require_no_secret(tw_view(&result.output), &secrets);
    if (compares_samples) {
        test_check_scrubbed(test_source_of(&image), &result, NULL);
        /* The sender's own kallsyms names the moved kernel too. */
        test_files kallsyms = {.files = {secrets.files.files[0]}};
        require_same_stacks(&secrets, tw_view(&image.parts[0]), kallsyms, tw_view(&result.output),
                            kallsyms);
    }
    tw_image_free(&image);
    tw_free(secrets.recording);
    return result;
}

void test_check_scrubbed_samples(tw_choices choices) {
    test_result result = scrub_secrets(choices, 1, true);
    test_result_free(&result);
}

void test_check_secrets_are_gone(tw_choices choices) {
    test_result first = scrub_secrets(choices, 0, false), second = scrub_secrets(choices, 1, false);
    REQUIRE(tw_same(tw_view(&first.output), tw_view(&second.output)),
            "what is scrubbed does not depend on the secrets");
    test_result_free(&first);
    test_result_free(&second);
}

/* The bytes that a pair of offset and size at `at` leads to. */
static pd_bytes section_at(const tw_buffer *file, size_t at) {
    uint64_t offset = tw_get(file, at, 8), size = tw_get(file, at + 8, 8);
    REQUIRE(offset <= file->size && size <= file->size - offset, "a section lies in the file");
    return (pd_bytes){file->data + offset, (size_t)size};
}

/* EVENT_DESC has the attrs, so the attr table needs no comparison of its own. */
static void require_same_file(const tw_buffer *file, const tw_recording *wanted) {
    enum { ATTR_SIZE_AT = 16, DATA_AT = 40, FEATURES_AT = 72, SECTION = 16 };
    pd_bytes data = section_at(file, DATA_AT);
    REQUIRE(tw_same(data, tw_view(&wanted->data)), "each record is scrubbed as predicted");
    tw_layout layout = {.attr_size = (size_t)tw_get(file, ATTR_SIZE_AT, 8) - SECTION};
    size_t next = (size_t)(data.data - file->data) + data.size;
    tw_buffer body = {.big_endian = file->big_endian};
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        body.size = 0;
        bool is_there = tw_get(file, FEATURES_AT + feature / 64 * 8, 8) >> feature % 64 & 1;
        REQUIRE(is_there == tw_put_feature(&body, wanted, &layout, feature),
                "a scrubbed file has the predicted features");
        if (!is_there) continue;
        REQUIRE(tw_same(section_at(file, next), tw_view(&body)),
                "each feature is scrubbed as predicted");
        next += SECTION;
    }
    tw_release(&body);
}

void test_check_scrubbed_values(tw_choices choices) {
    tw_scrubbed_pair pair = tw_generate_scrubbed_pair(choices);
    tw_image image = tw_write(pair.original, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_result result = test_run(&(pd_job){PD_COMMAND_REPAIR, .scrub = true}, &source, NULL, NULL);
    REQUIRE(result.status == PD_COMPLETE, "a sound recording is scrubbed");
    result.output.big_endian = pair.original->data.big_endian;
    require_same_file(&result.output, pair.scrubbed);
    for (size_t i = 0; i < pair.note_count; i++)
        test_require_note(&result, pair.notes[i].words, pair.notes[i].is_due);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(pair.original);
    tw_free(pair.scrubbed);
}
