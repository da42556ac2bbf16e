#include "bundle/input.h"

#include "base/expansion.h"
#include "common/cursor.h"
#include "common/paths.h"
#include "container/source.h"

enum { PERF_MAGIC_SIZE = 8 };

/* A stream cannot be read twice, so what we take to look at it is kept for the reader. */
static int64_t read_stream(void *context, uint32_t part, uint64_t offset, void *buffer,
                           size_t size) {
    pd_job_input *input = context;
    if (offset < input->start.count)
        return (int64_t)pd_read_kept(&input->start, offset, buffer, size);
    /* If bytes could not be kept, they would be asked for again, and the stream is past them. */
    if (input->provider.cx->stopped) return -1;
    int64_t count = input->host.read(input->host.context, part, offset, buffer, size);
    if (!input->is_looking || count <= 0 || (uint64_t)count > size) return count;
    return pd_buffer_add(input->provider.cx, &input->start, pd_bytes_at(buffer, (size_t)count))
               ? count
               : -1;
}

static bool spool_stream(void *context, pd_bytes consumed) {
    pd_job_input *input = context;
    if (consumed.size < input->start.count) consumed = pd_buffer_bytes(&input->start);
    return input->host.spool && input->host.spool(input->host.context, consumed);
}

static void *resize_within(void *budget, void *block, size_t old_size, size_t size) {
    (void)old_size;
    if (size) return pd_budget_try_resize(budget, block, size, 1);
    pd_budget_release(budget, block);
    return NULL;
}

/* The reader handles one layer of gzip or zstd itself, so only what is inside counts. Whatever is
 * wrong with that layer, the reader will find again: this has a context of its own, whose memory
 * is charged to the run's budget. */
static bool is_archive(pd_job_input *input) {
    pd_context *outer = input->provider.cx;
    pd_context cx;
    pd_context_open(&cx, &(pd_memory){&outer->budget, resize_within}, &outer->options);
    pd_source source;
    pd_buffer start = {0};
    input->is_looking = true;
    if (pd_source_open(&source, &cx, &input->recording))
        pd_source_load_up_to(&source, 0, PERF_MAGIC_SIZE, &start);
    bool is_recording =
        pd_content_of(pd_string(""), pd_buffer_bytes(&start)) == PD_CONTENT_RECORDING;
    if (!is_recording && start.count == PERF_MAGIC_SIZE)
        pd_source_load_up_to(&source, start.count, PD_ARCHIVE_MAGIC_END - start.count, &start);
    input->is_looking = false;

    pd_bytes bytes = pd_buffer_bytes(&start);
    bool found = pd_is_tar(bytes) || pd_is_zip(bytes) || pd_is_compressed(bytes);
    /* Without the memory to look inside, it is not known that the input is no archive. */
    if (cx.budget.refused_size) {
        outer->budget.refused_size = cx.budget.refused_size;
        outer->budget.refused_by_host &= cx.budget.refused_by_host;
        pd_report_refused_memory(outer);
    }
    pd_context_close(&cx);
    return found && !outer->stopped;
}

static int64_t read_unpacked(void *context, int32_t handle, uint64_t offset, void *buffer,
                             size_t size) {
    (void)handle;
    const pd_input *host = context;
    return host->read(host->context, 0, offset, buffer, size);
}

static bool unpack(pd_job_input *input, bool every_recording) {
    pd_context *cx = input->provider.cx;
    pd_raw_input raw = {.cx = cx, .input = input->recording};
    if (!pd_raw_require_seeking(&raw)) return false;
    input->unpacked = (pd_symbol_file){.provider = &input->provider};
    if (!input->host.unpack(input->host.context, &input->unpacked.info.size) ||
        input->unpacked.info.size > INT64_MAX ||
        !pd_bundle_read_index_for(&input->unpacked, every_recording, &input->bundle)) {
        pd_report(cx, PD_CODE_UNSUPPORTED_ARCHIVE, pd_at(0), "the archive could not be unpacked");
        return false;
    }
    input->is_bundle = cx->input_is_unpacked = true;
    pd_bundle_report_ending(cx, &input->bundle, true);
    return !cx->stopped;
}

/* The reader counts the true stack dumps among these bytes. */
static void end_presumption(pd_job_input *input, uint64_t size) {
    pd_context *cx = input->provider.cx;
    if (!input->unverified) return;
    PD_IGNORE(pd_charge_expansion(cx, 0, 0));
    size = pd_min(size, input->unverified);
    input->unverified -= size;
    cx->ledger.stack_dumps -= pd_min(size, cx->ledger.stack_dumps);
}

static int64_t read_part(void *context, uint32_t part, uint64_t offset, void *buffer, size_t size) {
    pd_job_input *input = context;
    pd_symbol_file file = input->unpacked;
    pd_symbol_file_narrow(&file, PD_AT(&input->parts, part));
    int64_t count = pd_symbol_file_read_some(&file, offset, buffer, size);
    if (count > 0) end_presumption(input, (uint64_t)count);
    return count;
}

struct part {
    uint32_t number;
    pd_range bytes;
};

static int by_number(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const struct part *)a)->number, ((const struct part *)b)->number);
}

static void add_parts(pd_job_input *input) {
    pd_context *cx = input->provider.cx;
    pd_bytes directory = pd_directory_name(input->chosen->name);
    PD_VECTOR(struct part) found = {0};
    for (size_t i = 0; i < input->bundle.members.count; i++) {
        pd_member *member = &PD_AT(&input->bundle.members, i);
        struct part part = {.bytes = member->bytes};
        if (member->is_replaced ||
            !pd_is_numbered(pd_base_name(member->name), "data.", "", &part.number) ||
            !pd_bytes_equal(pd_directory_name(member->name), directory))
            continue;
        member->is_used = true;
        if (pd_member_is_unreadable(member) || (member->is_link && !member->bytes.size))
            pd_report_each(cx, PD_CODE_READ_FAILED, (pd_place){part.number, 0}, 0,
                           "this part is encrypted, packed by a method that is not supported, or a "
                           "link that leads out of the archive");
        /* The unpacker charged these bytes once, but each link has them read again. */
        if (member->is_link) PD_IGNORE(pd_charge_expansion(cx, 0, member->bytes.size));
        PD_IGNORE(PD_APPEND(cx, &found, part));
    }
    PD_IGNORE(PD_SORT(cx, &found, by_number, NULL));
    for (size_t i = 0; i < found.count; i++)
        PD_IGNORE(PD_APPEND(cx, &input->parts, PD_AT(&found, i).bytes) &&
                  PD_APPEND(cx, &input->part_numbers, PD_AT(&found, i).number));
    PD_VECTOR_RELEASE(cx, &found);
}

void pd_job_input_choose(pd_job_input *input, pd_member *chosen) {
    PD_CLEAR(&input->parts);
    PD_CLEAR(&input->part_numbers);
    if (!PD_APPEND(input->provider.cx, &input->parts, chosen->bytes)) return;
    chosen->is_used = true;
    input->chosen = chosen;
    bool is_directory = pd_is_directory_data(chosen);
    if (is_directory) add_parts(input);
    uint64_t size = 0;
    for (size_t i = 0; i < input->parts.count; i++)
        size = pd_add_capped(size, PD_AT(&input->parts, i).size);
    input->unverified = pd_min(size, input->bundle.trailer.ledger.stack_dumps);
    input->recording = (pd_input){.context = input,
                                  .read = read_part,
                                  .seekable = true,
                                  .is_directory = is_directory,
                                  .part_count = (uint32_t)input->part_numbers.count,
                                  .part_numbers = input->part_numbers.items};
}

void pd_job_input_add(pd_job_input *input, pd_bytes entry) {
    pd_context *cx = input->provider.cx;
    if (!input->is_bundle)
        pd_report(cx, PD_CODE_NO_SUCH_ENTRY, pd_at(0),
                  "the input is no archive, so it has no recording named %.*s", PD_TEXT(entry));
    pd_member *member = cx->stopped ? NULL : pd_choose_recording(cx, &input->bundle, entry);
    if (member) PD_IGNORE(PD_APPEND(cx, &input->recordings, member));
}

static void list_recordings(pd_job_input *input, pd_bytes entry, pd_wanted wanted) {
    pd_context *cx = input->provider.cx;
    pd_member *pair[2];
    if (!entry.size && wanted == PD_ALL_RECORDINGS)
        pd_choose_all(cx, &input->bundle, &input->recordings);
    else if (!entry.size && wanted != PD_ONE_RECORDING &&
             pd_choose_pair(cx, &input->bundle, wanted == PD_PAIR_NEEDED, pair))
        PD_IGNORE(PD_APPEND(cx, &input->recordings, pair[0]) &&
                  PD_APPEND(cx, &input->recordings, pair[1]));
    else
        pd_job_input_add(input, entry);
}

void pd_job_input_open(pd_job_input *input, pd_context *cx, const pd_input *host, pd_bytes entry,
                       pd_wanted wanted) {
    *input = (pd_job_input){.recording = *host,
                            .region = cx->budget.region,
                            .is_merged = wanted == PD_ALL_RECORDINGS,
                            .host = *host,
                            .provider = {cx, {.context = &input->host, .read = read_unpacked}}};
    cx->input_is_unpacked = false;
    if (host->failure) {
        pd_report(cx, PD_CODE_CANNOT_READ, pd_at(0), "%s", host->failure);
        return;
    }
    bool may_be_archive = host->unpack && !host->is_directory;
    if (may_be_archive && !host->seekable)
        input->recording = (pd_input){.context = input, .read = read_stream, .spool = spool_stream};
    if (may_be_archive && is_archive(input)) {
        if (unpack(input, input->is_merged || wanted == PD_PAIR_NEEDED))
            list_recordings(input, entry, wanted);
        if (!cx->stopped) pd_job_input_choose(input, PD_AT(&input->recordings, 0));
        pd_bundle_report_unopened(cx, &input->bundle, PD_CODE_INCOMPLETE_SYMBOLS);
    } else if (entry.size) {
        pd_job_input_add(input, entry);
    }
}
