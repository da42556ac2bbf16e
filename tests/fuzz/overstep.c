/* overstep PLACE STEP: gets memory in one of the ways that the decoder does, and then reads a byte
 * of it, or one that it must not. A sanitizer has to tell the two apart.
 *
 * STEP is `inside`, `before`, `past` or `released`. Without arguments it lists the places. */
#include <stdio.h>
#include <string.h>

#include "base/interner.h"
#include "base/table.h"
#include "compressed/compressed_stream.h"
#include "framing/window.h"
#include "support/checks/require.h"
#include "support/fixtures/fixture.h"
#include "support/writer/writer_zstd.h"
#include "timeline/payload.h"
#include "writers/format/out.h"

/* Its length is no multiple of 8, because ASan keeps track of 8 bytes at a time. */
#define TEXT pd_string("thirteen long")

static test_heap heap;
static pd_context cx;
static bool releases; /* each place then gives its bytes up before it returns them */

static pd_bytes block(void) {
    void *bytes = pd_allocate(&cx, TEXT.size, 1);
    if (releases) pd_release(&cx, bytes);
    return pd_bytes_at(bytes, TEXT.size);
}

static pd_bytes unwritten_block(void) {
    void *bytes = pd_resize(&cx, NULL, TEXT.size, 1);
    if (releases) pd_release(&cx, bytes);
    return pd_bytes_at(bytes, TEXT.size);
}

static pd_bytes arena(void) {
    REQUIRE(pd_arena_allocate(&cx, 8), "there is memory");
    pd_bytes kept = pd_keep(&cx, TEXT);
    REQUIRE(pd_arena_allocate(&cx, 8), "there is memory");
    if (releases) pd_context_close(&cx);
    return kept;
}

static pd_bytes vector(void) {
    static pd_index_list list;
    for (uint32_t i = 0; i < 4; i++) REQUIRE(PD_APPEND(&cx, &list, i), "there is memory");
    (void)PD_POP(&list);
    pd_bytes items = pd_bytes_at(list.items, list.count * sizeof *list.items);
    if (releases) PD_CLEAR(&list);
    return items;
}

static pd_bytes buffer(void) {
    static pd_buffer text;
    pd_byte_writer w = pd_buffer_writer(&cx, &text, 100);
    pd_write_bytes(&w, TEXT);
    pd_buffer_commit(&text, &w);
    if (releases) PD_CLEAR(&text);
    return pd_written(&w);
}

static pd_bytes table(void) {
    static pd_table numbers;
    REQUIRE(pd_table_put(&cx, &numbers, 1, 2, 3), "there is memory");
    pd_bytes entries = pd_bytes_at(numbers.items, sizeof *numbers.items);
    if (releases) pd_table_release(&cx, &numbers);
    return entries;
}

static pd_bytes problems(void) {
    pd_report(&cx, PD_CODE_NO_SAMPLES, pd_at(0), "one problem");
    pd_problem *problem = cx.problems;
    memset(problem, 0, sizeof *problem);
    if (releases) pd_context_close(&cx);
    return pd_bytes_at(problem, sizeof *problem);
}

static pd_bytes window(void) {
    static test_source file;
    static pd_source source;
    file = test_source_over(TEXT);
    pd_input input = test_source_input(&file);
    pd_window sliding = {.source = &source, .end = UINT32_MAX};
    REQUIRE(pd_source_open(&source, &cx, &input) && pd_window_need(&sliding, TEXT.size),
            "it is read");
    pd_bytes unread = pd_rest(&sliding.unread);
    if (releases) pd_window_release(&sliding);
    return unread;
}

static pd_bytes decompressed(void) {
    static tw_buffer packed;
    pd_bytes record = TW_BYTES("\x09\0\0\0\0\0\x0d\0five.");
    tw_zstd_flush(&(tw_zstd){0}, &packed, record);
    pd_compressed_stream stream = {.cx = &cx};
    pd_compressed_feed(&stream, tw_view(&packed), pd_at(0));
    REQUIRE(pd_compressed_next(&stream, &(pd_frame){0}), "it holds a record");
    pd_bytes unread = pd_rest(&stream.unread);
    if (releases) pd_compressed_release(&stream);
    return unread;
}

static bool write_nowhere(void *context, pd_bytes bytes) {
    (void)context, (void)bytes;
    return true;
}

static pd_bytes output(void) {
    static pd_out out;
    pd_out_open(&out, &cx, (pd_output){.write = write_nowhere});
    REQUIRE(pd_out_enlarge(&out, PD_OUT_BLOCK), "there is memory");
    pd_out_bytes(&out, TEXT);
    pd_bytes pending = pd_written(&out.pending);
    if (releases) pd_out_flush(&out);
    return pending;
}

/* The second of three samples, which the fast path takes. */
static pd_bytes record(void) {
    static tw_recording *recording;
    static tw_image image;
    static test_source file;
    static pd_reader *reader;
    recording = fixture_new();
    for (int i = 0; i < 3; i++) FIXTURE_STACK(recording, 0x1010);
    image = tw_write(recording, &(tw_layout){0});
    file = test_source_of(&image);
    pd_input input = test_source_input(&file);
    reader = pd_open(&cx.budget.memory, &input, NULL);
    while (pd_next(reader)->type != PD_RECORD_SAMPLE) continue;
    pd_bytes bytes = pd_next(reader)->bytes;
    if (releases) pd_close(reader);
    return bytes;
}

/* The first of so many that the store has moved since. */
static pd_bytes callchain(void) {
    static pd_callchain_store store;
    for (uint64_t address = 0; address < 100; address++)
        pd_callchain_intern(&cx, &store, (pd_callchain_key){.words = pd_bytes_at(&address, 8)});
    pd_bytes words = pd_callchain_words(pd_callchain_at(&store, 0));
    if (releases) pd_callchains_release(&cx, &store);
    return words;
}

/* A sample's copy of the user's stack, which shares its block with the raw data. */
static pd_bytes stack_dump(void) {
    pd_payload *payload =
        pd_payload_copy(&cx, (pd_payload){.raw = TEXT, .stack = TEXT}, &(uint32_t){0});
    pd_bytes stack = payload->stack;
    if (releases) pd_payload_drop(&cx, payload);
    return stack;
}

#define PLACE(name)                                                                                \
    { #name, name }
static const struct {
    const char *name;
    pd_bytes (*get)(void);
} places[] = {PLACE(block),        PLACE(unwritten_block), PLACE(arena),    PLACE(vector),
              PLACE(buffer),       PLACE(table),           PLACE(problems), PLACE(window),
              PLACE(decompressed), PLACE(output),          PLACE(record),   PLACE(callchain),
              PLACE(stack_dump)};

/* MSan reports an unwritten byte only when something depends on it. */
static __attribute__((noinline)) void read_byte(const volatile uint8_t *byte) {
    if (*byte == 0xa5) puts("a5");
}

int main(int argc, char **argv) {
    pd_memory memory = test_heap_memory(&heap);
    pd_context_open(&cx, &memory, NULL);
    for (size_t i = 0; i < PD_COUNT_OF(places); i++) {
        if (argc != 3) puts(places[i].name);
        if (argc != 3 || strcmp(argv[1], places[i].name) != 0) continue;
        releases = !strcmp(argv[2], "released");
        pd_bytes bytes = places[i].get();
        const uint8_t *last = bytes.data + bytes.size - 1;
        read_byte(!strcmp(argv[2], "before") ? bytes.data - 1 : last + !strcmp(argv[2], "past"));
    }
    return 0;
}
