#include "support/opened.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/wording.h"

#include "support/require.h"

tw_recording *test_recording_of(uint64_t sample_type, bool big_endian) {
    tw_recording *r = tw_new(big_endian);
    tw_add_event(r, NULL, &(pd_attr){.type = PD_TYPE_SOFTWARE, .sample_type = sample_type});
    return r;
}

test_opened *test_prepare(tw_recording *r, tw_layout layout) {
    test_opened *opened = tw_resize(NULL, sizeof *opened);
    *opened = (test_opened){.image = tw_write(r, &layout)};
    tw_free(r);
    return opened;
}

test_opened *test_start(test_opened *opened) {
    test_source faults = opened->source;
    opened->source = test_source_of(&opened->image);
    opened->source.chunk = faults.chunk;
    opened->source.stream = faults.stream;
    opened->source.fail_at = faults.fail_at;
    pd_memory memory = test_heap_memory(&opened->heap);
    pd_input input = test_source_input(&opened->source);
    opened->reader = pd_open(&memory, &input, NULL);
    return opened;
}

test_opened *test_open(tw_recording *r, tw_layout layout) {
    return test_start(test_prepare(r, layout));
}

void test_close(test_opened *opened) {
    pd_close(opened->reader);
    REQUIRE(opened->heap.held == 0, "a reader frees all that it allocated");
    tw_image_free(&opened->image);
    tw_release(&opened->text);
    free(opened);
}

const pd_record *test_next(test_opened *opened, uint32_t type) {
    const pd_record *record = pd_next(opened->reader);
    while (record && record->type != type) record = pd_next(opened->reader);
    return record;
}

size_t test_read_on(test_opened *opened) {
    size_t samples = 0;
    while (test_next(opened, PD_RECORD_SAMPLE)) samples++;
    return samples;
}

typedef struct printer {
    tw_buffer *out;
    char closers[16];
    size_t depth;
} printer;

static void put_text(tw_buffer *out, const char *text) {
    tw_append(out, text, strlen(text));
}

static void put_scalar(tw_buffer *out, const pd_value *value) {
    char number[24] = "";
    if (value->kind == PD_VALUE_TEXT)
        tw_append(out, value->bytes.data, value->bytes.size);
    else if (value->kind == PD_VALUE_SIGNED)
        (void)snprintf(number, sizeof number, "%" PRId64, (int64_t)value->number);
    else
        (void)snprintf(number, sizeof number, "%" PRIu64,
                       value->kind > PD_VALUE_TEXT ? value->bytes.size : value->number);
    put_text(out, number);
}

static void print_value(void *context, const pd_value *value) {
    printer *p = context;
    tw_append(p->out, value->name.data, value->name.size);
    if (value->name.size) put_text(p->out, "=");
    if (value->kind == PD_VALUE_OBJECT || value->kind == PD_VALUE_ARRAY) {
        REQUIRE(p->depth < sizeof p->closers, "fields are not nested deeply");
        p->closers[p->depth++] = value->kind == PD_VALUE_OBJECT ? '}' : ']';
        put_text(p->out, value->kind == PD_VALUE_OBJECT ? "{" : "[");
        return;
    }
    if (value->kind == PD_VALUE_END) {
        REQUIRE(p->depth > 0, "only an open object or array ends");
        tw_append(p->out, &p->closers[--p->depth], 1);
    } else {
        put_scalar(p->out, value);
    }
    put_text(p->out, " ");
}

#define PRINTER_TO(opened) (&(pd_visitor){&(printer){.out = &(opened)->text}, print_value})

/* Ends the text, and makes the next one start over. */
static const char *take_text(test_opened *opened) {
    tw_uint(&opened->text, 1, 0);
    opened->text.size = 0;
    return (const char *)opened->text.data;
}

const char *test_next_text(test_opened *opened, uint32_t type) {
    const pd_record *record = test_next(opened, type);
    if (record) pd_visit_record(opened->reader, record, PRINTER_TO(opened));
    return take_text(opened);
}

const char *test_feature_text(test_opened *opened, uint32_t feature) {
    pd_visit_feature(opened->reader, feature, PRINTER_TO(opened));
    return take_text(opened);
}

static const pd_event *event_at(const test_opened *opened, size_t index) {
    const pd_recording *recording = pd_reader_recording(opened->reader);
    return index < recording->event_count ? recording->events[index] : NULL;
}

const char *test_tracepoint_text(test_opened *opened, size_t event, pd_bytes raw) {
    const pd_event *found = event_at(opened, event);
    if (found) pd_visit_tracepoint(opened->reader, found, raw, PRINTER_TO(opened));
    return take_text(opened);
}

const char *test_event_name(test_opened *opened, size_t event) {
    const pd_event *found = event_at(opened, event);
    if (found) tw_append(&opened->text, found->name.data, found->name.size);
    return take_text(opened);
}

const char *test_damage(test_opened *opened) {
    test_read_on(opened);
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_reader_problem(opened->reader, i)); i++) {
        if (problem->severity == PD_WARNING) continue;
        if (opened->text.size) put_text(&opened->text, " ");
        put_text(&opened->text, problem->code);
    }
    return take_text(opened);
}

bool test_says(test_opened *opened, const char *words) {
    test_read_on(opened);
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_reader_problem(opened->reader, i)); i++)
        if (strstr(problem->message, words)) return test_note_search(words, true);
    return test_note_search(words, false);
}
