/* A recording that expands a great deal, of sound records or of bytes that only look like records,
 * in any nesting of a -z stream, wrappers and archives, under any limits. What is expanded,
 * spooled, held and written stays within the bounds of docs/commands.md, no limit is reported
 * before it is reached, and the work is in proportion to the expanded bytes. The input is the
 * generator's script.
 *
 * fuzz: seeds=scripts max_len=256 links=fuzz_unpacker tiny=1 */
#include <zlib.h>
#include <zstd.h>

#include "harness/archives/tree.h"
#include "harness/archives/unpacking.h"
#include "reader/salvage.h"

enum { STACK_SIZE = 2048, LONGEST_RUN = 12000 };

/* The linker sends these calls through here, so that work is counted and not timed. */
static struct { uint64_t frames, decompressed; } work;

__typeof__(pd_parse_frame) real_frame __asm__("__real_pd_parse_frame"), counted_frame
    __asm__("__wrap_pd_parse_frame");
__typeof__(inflate) real_inflate __asm__("__real_inflate"), counted_inflate
    __asm__("__wrap_inflate");
__typeof__(ZSTD_decompressStream) real_zstd __asm__("__real_ZSTD_decompressStream"), counted_zstd
    __asm__("__wrap_ZSTD_decompressStream");

pd_framing counted_frame(const pd_framer *framer, pd_cursor c, pd_frame *frame) {
    pd_framing framing = real_frame(framer, c, frame);
    work.frames += framing != PD_FRAME_SHORT;
    return framing;
}

int counted_inflate(z_streamp stream, int flush) {
    uInt space = stream->avail_out;
    int result = real_inflate(stream, flush);
    work.decompressed += space - stream->avail_out;
    return result;
}

size_t counted_zstd(ZSTD_DStream *stream, ZSTD_outBuffer *output, ZSTD_inBuffer *input) {
    size_t before = output->pos, result = real_zstd(stream, output, input);
    work.decompressed += output->pos - before;
    return result;
}

/* What the generator knows of the input. */
typedef struct bomb {
    tw_buffer file;
    bool is_archive, is_sound;
    const char *entry;
    uint64_t content;     /* the recording's bytes, with those in its -z stream */
    uint64_t stack_dumps; /* among them */
    uint64_t least_charge, most_charge;
    uint64_t least_charge_unexcused; /* what no presumption of stack dumps can cover */
} bomb;

static void add_samples(bomb *b, tw_recording *r, size_t size, bool with_stacks) {
    static const uint8_t stack[8] = {1};
    for (size_t end = r->data.size + size; r->data.size < end;) {
        tw_add_sample(r, &(tw_sample){.pid = 1,
                                      .tid = 1,
                                      .user_stack = {stack, with_stacks ? sizeof stack : 0},
                                      .user_stack_room = with_stacks ? STACK_SIZE : 0});
        b->stack_dumps += with_stacks ? STACK_SIZE : 0;
    }
}

/* Headers of any type and size at regular distances, perhaps inside a record with bytes to spare.
 */
static void add_look_alikes(tw_recording *r, size_t size, tw_choices *choices) {
    static const uint32_t types[] = {PD_RECORD_FINISHED_ROUND,
                                     PD_RECORD_SAMPLE,
                                     PD_RECORD_COMM,
                                     PD_RECORD_SWITCH,
                                     PD_RECORD_BPF_METADATA,
                                     PD_RECORD_COMPRESSED2,
                                     200,
                                     0};
    uint32_t type = TW_ANY(choices, types);
    size_t distance = tw_one_in(choices, 2) ? size : 4 + tw_below(choices, 60);
    size_t claimed =
        tw_one_in(choices, 2) ? distance * tw_below(choices, 8) : tw_below(choices, 4096);
    uint8_t filler = tw_one_in(choices, 4) ? (uint8_t)tw_below(choices, 256) : 0;
    bool is_inside = !tw_one_in(choices, 3);
    tw_buffer *out = tw_begin(r, is_inside ? TW_ANY(choices, types) : PD_RECORD_SWITCH, 0);
    if (!is_inside) tw_end(r);
    for (size_t at = out->size, end = at + size; at < end; at += distance) {
        out->size = at;
        TW_PUT(out, "422", type, 0, claimed);
        tw_fill(out, filler, distance);
    }
    if (is_inside) tw_end_bare(r);
}

static tw_image any_recording(bomb *b, tw_choices *choices) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles",
                 &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_STACK_USER,
                            .sample_stack_user = STACK_SIZE});
    add_samples(b, r, 1, false);
    for (size_t runs = 1 + tw_below(choices, 3); runs; runs--) {
        size_t size = 8 + tw_below(choices, LONGEST_RUN), kind = tw_below(choices, 4);
        b->is_sound &= kind < 2;
        if (kind < 2)
            add_samples(b, r, kind ? size : size / 2, kind);
        else
            add_look_alikes(r, size, choices);
    }
    tw_layout layout = {.container = (pd_container)tw_below(choices, 2), .level = 1};
    if (tw_one_in(choices, 3)) layout.chain = TW_CHAIN_83;
    tw_image image = tw_write(r, &layout);
    b->most_charge = layout.chain ? r->data.size : 0;
    b->least_charge = b->least_charge_unexcused = b->is_sound ? b->most_charge : 0;
    b->content = image.parts[0].size + b->most_charge;
    tw_free(r);
    return image;
}

static void make_bomb(bomb *b, archive_tree *tree, tw_choices *choices) {
    *b = (bomb){.is_sound = true, .entry = ""};
    tw_image image = any_recording(b, choices);
    size_t way = tw_below(choices, 4), size = image.parts[0].size;
    b->is_archive = way == 3;
    if (b->is_archive) {
        generate_tree(tree, &image, choices);
        b->entry = tree->entry;
        b->least_charge += tree->least_charge;
        b->most_charge += tree->most_charge;
    } else if (way) {
        tw_wrap(&image.parts[0], (pd_wrapper)way);
        b->least_charge_unexcused = b->least_charge += b->is_sound ? size : 0;
        b->most_charge += size;
    }
    const tw_buffer *file = b->is_archive ? &tree->file : &image.parts[0];
    tw_append(&b->file, file->data, file->size);
    tw_image_free(&image);
}

/* The source comes first, because its own functions get this as their context too. */
typedef struct host_input {
    test_source source;
    unpack_request request;
    unpacked_archive unpacked;
} host_input;

static bool unpack_input(void *context, uint64_t *size) {
    host_input *input = context;
    fuzz_unpack(&input->unpacked, input->source.parts[0], input->request);
    input->source.parts[0] = tw_view(&input->unpacked.spool);
    *size = input->unpacked.spool.size;
    return true;
}

static test_result run(const pd_job *job, const bomb *b, tw_choices *choices) {
    host_input input = {
        test_source_over(tw_view(&b->file)),
        .request = {.name = "top", .limits = job->options.limits, .max_spool = 1 << 20}};
    input.source.stream = tw_one_in(choices, 4);
    if (tw_one_in(choices, 8)) input.request.max_spool = tw_below(choices, 1 << 15);
    test_heap heap = {0};
    test_result result = {0};
    pd_host host = {test_heap_memory(&heap), test_source_input(&input.source),
                    .output = test_result_sink(&result)};
    host.input.unpack = unpack_input;
    work.frames = work.decompressed = 0;
    result.status = pd_run(job, &host);
    REQUIRE(heap.held == 0 && heap.peak <= job->options.limits.max_memory,
            "a job keeps to its memory limit");
    REQUIRE(!test_problem(&result, "spool-limit") || b->most_charge > input.request.max_spool,
            "the spool's limit is reported only when it is reached");
    if (input.unpacked.spool.size) fuzz_unpacked_free(&input.unpacked);
    return result;
}

static void require_bounds(const pd_job *job, const bomb *b, const test_result *result) {
    /* A wrapper is decompressed anew for each reading, and for each section that lies before the
     * last. */
    enum { REWINDS = 16, IN_FLIGHT = PD_OR_TINY(1 << 20, 1 << 18), OUTPUT_PER_BYTE = 1000 };
    const pd_limits *limits = &job->options.limits;
    uint64_t earned = limits->expansion_ratio * b->file.size,
             excused = (PD_STACK_EXPANSION - 1) * earned;
    uint64_t allowed = limits->max_expansion + earned;
    if (result->status == PD_COMPLETE || result->status == PD_DAMAGED) {
        REQUIRE(b->least_charge <= allowed + excused, "no nesting expands past the limit");
        REQUIRE(b->is_archive ||
                    b->least_charge_unexcused <= allowed + pd_min(excused, b->stack_dumps),
                "only stack dumps may expand further");
    }
    REQUIRE(!test_problem(result, "expansion-limit") || b->most_charge > limits->max_expansion,
            "the limit on expansion is reported only when it is reached");
    REQUIRE(!b->is_sound || result->status == PD_COMPLETE || result->status == PD_LIMIT ||
                job->command != PD_COMMAND_CHECK,
            "a sound recording is read, or reaches a limit");
    REQUIRE(result->output.size <= OUTPUT_PER_BYTE * b->content, "the output is in proportion");
    if (job->command != PD_COMMAND_CHECK) return; /* sorting may take any number of readings */
    REQUIRE(work.decompressed <= REWINDS * pd_min(b->most_charge, allowed + excused + IN_FLIGHT),
            "decompressing is in proportion to what is charged");
    REQUIRE(work.frames <= b->content / 3 + PD_SPARE_SEARCH_STEPS,
            "finding records is in proportion to the bytes");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint64_t ratios[] = {0, 1, 4, 30};
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size);
    pd_job job = {.command = PD_COMMAND_CHECK};
    pd_options options = fuzz_options();
    options.limits.expansion_ratio = TW_ANY(&choices, ratios);
    if (tw_one_in(&choices, 8)) options.limits.max_memory = (1 + tw_below(&choices, 128)) << 14;
    bomb b;
    archive_tree tree;
    make_bomb(&b, &tree, &choices);
    /* Most often the limit is at, or just below, what the input needs. */
    uint64_t edges[] = {
        b.most_charge,
        b.least_charge - pd_min(b.least_charge, 1 + options.limits.expansion_ratio * b.file.size),
        tw_below(&choices, 1 << 15), 1 << 20};
    options.limits.max_expansion = pd_max(TW_ANY(&choices, edges), 1);
    if (tw_one_in(&choices, 4)) job = fuzz_any_job(&choices, JOB_FOR_ALL);
    job.options = options;
    (void)snprintf(job.entry, sizeof job.entry, "%s", b.entry);

    test_result result = run(&job, &b, &choices);
    require_bounds(&job, &b, &result);
    test_result_free(&result);
    if (b.is_archive) tree_free(&tree);
    tw_release(&b.file);
    return 0;
}
