/* The sample iterator has what the commands have: inlined frames, lines, keys and bundles. */
#include <perfdecode/samples.h>

#include "common/bundle_index.h"
#include "support/fixtures/fixture.h"
#include "support/unit.h"
#include "support/writer/writer_go.h"

enum { INLINED = 0x1000 + TW_TEXT + TW_GO_SIZE - 1 };

static void add_member(tw_buffer *bundle, pd_byte_writer *index, const char *name, pd_bytes bytes) {
    pd_index_entry entry = {.offset = bundle->size, .size = bytes.size, .name = pd_string(name)};
    memcpy(entry.head, bytes.data, sizeof entry.head);
    pd_write_index_entry(index, &entry);
    tw_append(bundle, bytes.data, bytes.size);
}

/* An unpacked bundle with a Go program, and two samples of different threads in its inlined code.
 * The second thread is then preempted for 700 ns. */
static tw_buffer make_bundle(void) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = INLINED, .tid = 11});
    fixture_sample(r, (tw_sample){.ip = INLINED, .tid = 12});
    r->now.pid = FIXTURE_PID;
    r->now.tid = 12;
    tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT | PD_MISC_SWITCH_PREEMPTED);
    tw_end(r);
    r->now.time += 700;
    tw_begin(r, PD_RECORD_SWITCH, 0);
    tw_end(r);
    tw_image image = tw_write(r, &(tw_layout){0});
    tw_elf elf = tw_go_elf(tw_go_usual());
    tw_buffer bundle = {0};
    uint8_t space[1024];
    pd_byte_writer index = pd_byte_writer_over(space, sizeof space);
    add_member(&bundle, &index, "perf.data", tw_view(&image.parts[0]));
    add_member(&bundle, &index, "bin/app", tw_elf_finish(&elf, r));
    pd_write_index_trailer(&index, &(pd_index_trailer){index.used, .format = "zip"});
    tw_append(&bundle, space, index.used);
    tw_image_free(&image);
    tw_free(r);
    return bundle;
}

static tw_buffer bundle;
static test_source source;
static test_heap heap;

static bool unpack(void *context, uint64_t *size) {
    (void)context;
    source.parts[0] = tw_view(&bundle);
    *size = bundle.size;
    return true;
}

static pd_samples *open_job(pd_job job) {
    bundle = make_bundle();
    source = test_source_over(pd_string("PK\3\4 stands for an archive"));
    pd_host host = {.memory = test_heap_memory(&heap), .input = test_source_input(&source)};
    host.input.unpack = unpack;
    return pd_samples_open_job(&job, &host);
}

static void close_job(pd_samples *samples, pd_status status) {
    assert_int_equal(pd_reader_status(pd_samples_reader(samples)), status);
    pd_samples_close(samples);
    assert_int_equal(heap.held, 0);
    tw_release(&bundle);
}

TEST(a_bundle_gives_inlined_frames_and_lines) {
    pd_samples *samples = open_job((pd_job){.inlining = PD_INLINE_ON, .lines = true});
    assert_int_equal(pd_samples_next(samples)->frame_count, 2);
    const pd_stack_frame *inner = pd_samples_frame(samples, 0),
                         *outer = pd_samples_frame(samples, 1);
    assert_true(pd_bytes_are(inner->function, "main.g") && inner->is_inlined && inner->line == 11);
    assert_true(pd_bytes_are(outer->function, "main.f") && !outer->is_inlined && outer->line == 10);
    assert_true(pd_bytes_are(outer->file, "f.go"));
    close_job(samples, PD_COMPLETE);
}

TEST(keys_are_read_by_name_and_choose_samples) {
    pd_samples *samples = open_job((pd_job){.settings = "where=tid=12\0"});
    pd_value value;
    assert_false(pd_samples_key(samples, "tid", &value));
    assert_true(pd_bytes_are(pd_samples_next(samples)->event_name, "cycles"));
    assert_true(pd_samples_key(samples, "tid", &value) && value.number == 12);
    assert_true(pd_samples_key(samples, "sym", &value) && pd_bytes_are(value.bytes, "main.f"));
    assert_false(pd_samples_key(samples, "cgroup", &value));
    assert_false(pd_samples_key(samples, "colour", &value));
    assert_null(pd_samples_next(samples));
    assert_false(pd_samples_key(samples, "tid", &value));
    close_job(samples, PD_COMPLETE);

    samples = open_job((pd_job){.settings = "field=cgroup\0"});
    assert_true(pd_samples_next(samples) && pd_samples_key(samples, "cgroup", &value));
    close_job(samples, PD_COMPLETE);
}

TEST(a_wait_has_its_length_and_its_keys) {
    pd_samples *samples = open_job((pd_job){.filter.event = "off-cpu"});
    const pd_named_sample *wait = pd_samples_next(samples);
    assert_true(wait->pid == FIXTURE_PID && wait->tid == 12 && wait->period == 700);
    pd_value value;
    assert_true(pd_samples_key(samples, "state", &value) && pd_bytes_are(value.bytes, "preempted"));
    assert_true(pd_samples_key(samples, "waker", &value) && !value.bytes.size);
    assert_null(pd_samples_next(samples));
    close_job(samples, PD_COMPLETE);
}

TEST(a_wrong_setting_is_refused) {
    static const char *const wrong[] = {"colour=red\0", "sort=colour\0", "field=tid\0",
                                        "where=tid\0"};
    for (size_t i = 0; i < TW_COUNT(wrong); i++) {
        pd_samples *samples = open_job((pd_job){.settings = wrong[i]});
        assert_null(pd_samples_next(samples));
        assert_string_equal(pd_reader_problem(pd_samples_reader(samples), 0)->code, "bad-job");
        close_job(samples, PD_INVALID);
    }
}
