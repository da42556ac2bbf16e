#include "container/sections.h"

#include <inttypes.h>

#include "container/data_range.h"
#include "container/feature_layouts.h"
#include "container/unclaimed.h"

enum { EVENT_TYPE_NAME = 64 };

/* No real file is this long. A record header that is misread as an offset gives a larger number. */
#define LARGEST_OFFSET (UINT64_C(1) << 48)

/* A section that a table lists: an event's ids, or the body of a feature. */
struct section_data {
    pd_section section;
    uint32_t owner; /* the event, or the feature's number */
    uint64_t listed_at;
    pd_buffer bytes;
    enum { WHOLE, CUT, MISPLACED } state;
};

struct loader {
    pd_context *cx;
    pd_source *source;
    pd_header *header;
    pd_metadata *meta;
    PD_VECTOR(struct section_data) sections;
    PD_VECTOR(pd_section) claimed; /* every section so far */
};

static pd_cursor cursor_over(const struct loader *loader, const pd_buffer *buffer) {
    return pd_cursor_over(pd_buffer_bytes(buffer), loader->header->big_endian);
}

static int by_offset(const void *a, const void *b, void *unused) {
    (void)unused;
    return pd_order(((const struct section_data *)a)->section.offset,
                    ((const struct section_data *)b)->section.offset);
}

static int by_owner(const void *a, const void *b, void *unused) {
    (void)unused;
    return pd_order(((const struct section_data *)a)->owner,
                    ((const struct section_data *)b)->owner);
}

static void claim(struct loader *loader, pd_section section) {
    if (section.size) PD_IGNORE(PD_APPEND(loader->cx, &loader->claimed, section));
}

/* Loads the listed sections in file order, so that a wrapper is decompressed only once. Overlaps
 * are refused, which bounds the work by the file's size. Of two sections that overlap, the one that
 * runs into the other is refused, so that a wrong size does not cost its neighbours. */
static void load_listed(struct loader *loader) {
    PD_IGNORE(PD_SORT(loader->cx, &loader->sections, by_offset, NULL));
    uint64_t next_start = LARGEST_OFFSET;
    for (size_t i = loader->sections.count; i--;) {
        struct section_data *section_data = &PD_AT(&loader->sections, i);
        if (!section_data->section.size) continue;
        claim(loader, section_data->section);
        if (section_data->section.offset < loader->header->size ||
            pd_section_end(section_data->section) > next_start)
            section_data->state = MISPLACED;
        else
            next_start = section_data->section.offset;
    }
    for (size_t i = 0; i < loader->sections.count; i++) {
        struct section_data *section_data = &PD_AT(&loader->sections, i);
        if (section_data->state == WHOLE &&
            !pd_source_load(loader->source, section_data->section.offset,
                            section_data->section.size, &section_data->bytes))
            section_data->state = CUT;
    }
    PD_IGNORE(PD_SORT(loader->cx, &loader->sections, by_owner, NULL));
}

static void release_listed(struct loader *loader) {
    for (size_t i = 0; i < loader->sections.count; i++)
        PD_VECTOR_RELEASE(loader->cx, &PD_AT(&loader->sections, i).bytes);
    PD_VECTOR_RELEASE(loader->cx, &loader->sections);
}

static void list_section(struct loader *loader, pd_section section, size_t owner,
                         uint64_t listed_at) {
    struct section_data *section_data = PD_PUSH(loader->cx, &loader->sections);
    if (section_data)
        *section_data = (struct section_data){section, (uint32_t)owner, listed_at, {0}, WHOLE};
}

static void add_attr_entry(struct loader *loader, pd_cursor entry, uint64_t offset) {
    size_t attr_size = entry.left - PD_SECTION_SIZE;
    uint64_t size = pd_attr_own_size(entry);
    if (size < PD_SMALLEST_ATTR || size > attr_size) {
        pd_report(loader->cx, PD_CODE_BAD_ATTR, pd_at(offset),
                  "the attr at byte %" PRIu64 " gives its size as %" PRIu64
                  ", in a table of %zu-byte attrs; the table's size was used",
                  offset, size, attr_size);
        size = attr_size;
    }
    pd_event *event = pd_add_event(loader->meta, pd_slice(entry, 0, size), pd_at(offset));
    if (!event) return;
    /* simpleperf keeps the ids' section at the end of the entry, perf right after the attr. */
    pd_cursor at_end = pd_after(entry, attr_size), after_attr = pd_after(entry, size);
    pd_section ids = pd_take_section(&at_end);
    list_section(loader, ids.offset ? ids : pd_take_section(&after_attr), event->index,
                 offset + attr_size);
}

static void load_ids(struct loader *loader) {
    load_listed(loader);
    for (size_t i = 0; i < loader->sections.count; i++) {
        const struct section_data *section_data = &PD_AT(&loader->sections, i);
        pd_cursor c = cursor_over(loader, &section_data->bytes);
        pd_add_event_ids(loader->meta, PD_AT(&loader->meta->events, section_data->owner),
                         pd_take_words(&c, c.left / 8));
        if (section_data->state != WHOLE || c.left)
            pd_report_each(loader->cx, PD_CODE_BAD_SECTION, pd_at(section_data->listed_at), 0,
                           "the ids of event %" PRIu32 " (%" PRIu64 " bytes at byte %" PRIu64
                           ") are cut short or misplaced",
                           section_data->owner, section_data->section.size,
                           section_data->section.offset);
    }
    release_listed(loader);
}

static void load_attrs(struct loader *loader) {
    const pd_header *header = loader->header;
    uint64_t offset = header->attrs.offset, end = pd_section_end(header->attrs);
    uint64_t size = header->attr_entry_size;
    if (offset <= header->data.offset) end = pd_min(end, header->data.offset);
    if (end - offset != header->attrs.size || header->attrs.size % size)
        pd_report(loader->cx, PD_CODE_BAD_SECTION, pd_at(32),
                  "the attr table (%" PRIu64 " bytes at byte %" PRIu64
                  ") ends inside an attr or runs into the data",
                  header->attrs.size, offset);
    pd_buffer entry = {0};
    for (; end - offset >= size && !loader->cx->stopped; offset += size) {
        entry.count = 0;
        if (!pd_source_load(loader->source, offset, size, &entry)) {
            pd_report(loader->cx, PD_CODE_TRUNCATED_ATTRS, pd_at(offset),
                      "cut short: the input ends before the attr at byte %" PRIu64 " does", offset);
            break;
        }
        add_attr_entry(loader, cursor_over(loader, &entry), offset);
    }
    PD_VECTOR_RELEASE(loader->cx, &entry);
    load_ids(loader);
}

/* Before there was EVENT_DESC, this named the tracepoints. */
static void load_event_types(struct loader *loader) {
    pd_section section = loader->header->event_types;
    if (!loader->meta->event_of_tracepoint.count) return;
    pd_buffer table = {0};
    pd_source_load_up_to(loader->source, section.offset,
                         pd_min(section.size, PD_MAX_EVENTS * (8 + EVENT_TYPE_NAME)), &table);
    for (pd_cursor c = cursor_over(loader, &table); c.left;) {
        uint64_t id = pd_u64(&c);
        pd_cursor name = pd_take(&c, EVENT_TYPE_NAME);
        pd_name_tracepoint(loader->meta, id, pd_take_until(&name, 0), PD_NAMED_BY_EVENT_TYPE);
    }
    PD_VECTOR_RELEASE(loader->cx, &table);
}

struct feature_table {
    size_t promised; /* entries, by the bitmap */
    bool cut;
    bool orderly;   /* its sections follow it and one another */
    bool plausible; /* one of its entries points after it */
};

static struct feature_table list_features(struct loader *loader, uint64_t offset) {
    struct feature_table table = {0};
    for (size_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        table.promised += loader->header->features[feature];
    pd_buffer entries = {0};
    table.cut = !pd_source_load(loader->source, offset, table.promised * PD_SECTION_SIZE, &entries);
    pd_cursor c = cursor_over(loader, &entries);
    table.orderly = pd_is_feature_table(c, offset, table.promised);
    for (size_t feature = 0; feature < PD_FEATURE_COUNT && c.left >= PD_SECTION_SIZE; feature++) {
        if (!loader->header->features[feature]) continue;
        uint64_t listed_at = offset + entries.count - c.left;
        pd_section section = pd_take_section(&c);
        list_section(loader, section, feature, listed_at);
        table.plausible |= section.offset > offset && pd_section_end(section) < LARGEST_OFFSET;
    }
    PD_VECTOR_RELEASE(loader->cx, &entries);
    return table;
}

static void load_features(struct loader *loader) {
    load_listed(loader);
    for (size_t i = 0; i < loader->sections.count; i++) {
        struct section_data *section_data = &PD_AT(&loader->sections, i);
        const char *name = pd_feature_name(section_data->owner);
        pd_section section = section_data->section;
        if (section_data->state == WHOLE)
            pd_add_feature(loader->meta, section_data->owner, pd_buffer_bytes(&section_data->bytes),
                           pd_at(section.offset));
        else if (section_data->state == CUT)
            pd_report(loader->cx, PD_CODE_TRUNCATED_FEATURES, pd_at(section.offset),
                      "cut short: the input ends before feature %s (%" PRIu64
                      " bytes at byte %" PRIu64 ") does; no record was lost",
                      name ? name : "of an unknown kind", section.size, section.offset);
        else
            pd_report_each(loader->cx, PD_CODE_BAD_FEATURE, pd_at(section_data->listed_at), 0,
                           "feature %s is misplaced (%" PRIu64 " bytes at byte %" PRIu64
                           ") and was left out",
                           name ? name : "of an unknown kind", section.size, section.offset);
        PD_VECTOR_RELEASE(loader->cx, &section_data->bytes);
    }
}

/* data.size is 0 until the recorder exits, but also when there is no record at all. Then the
 * feature table, or nothing, stands where the first record would. */
static bool is_unfinished(struct loader *loader, struct feature_table table) {
    const pd_header *header = loader->header;
    if (header->data.size) return false;
    if (!table.promised)
        return header->attrs.offset < header->data.offset &&
               pd_source_has(loader->source, 0, header->data.offset);
    if (!loader->sections.count) return true;
    pd_section first = PD_AT(&loader->sections, 0).section;
    return first.offset <= header->data.offset ||
           first.offset - header->data.offset > PD_FEATURE_COUNT * PD_SECTION_SIZE;
}

/* With no features, only the end of the input can confirm data.size. */
static bool has_more_after(struct loader *loader, uint64_t end) {
    if (loader->header->attrs.offset > loader->header->data.offset) return false;
    return !pd_is_padding(pd_survey_unclaimed(loader->source, (pd_section){end, UINT64_MAX}));
}

static uint64_t load_after_data(struct loader *loader) {
    pd_context *cx = loader->cx;
    const pd_header *header = loader->header;
    uint64_t end = pd_section_end(header->data);
    struct feature_table table = list_features(loader, end);
    if (!table.orderly) pd_correct_data_size(loader->source, loader->header);
    if (end != pd_section_end(header->data)) {
        end = pd_section_end(header->data);
        PD_CLEAR(&loader->sections);
        table = list_features(loader, end);
    }
    if (is_unfinished(loader, table)) {
        pd_report(cx, PD_CODE_UNFINISHED_RECORDING, pd_at(PD_DATA_SIZE_AT),
                  "unfinished: data.size at byte 48 is 0, so the recorder was killed, ran out of "
                  "space or is still running; the records were read to the end of the input, but "
                  "the features (build ids, machine, tracepoint formats) were never written");
        return PD_OPEN_END;
    }
    bool covers_attrs = header->attrs.offset > header->data.offset && header->attrs.offset < end;
    if (end >= LARGEST_OFFSET || covers_attrs || (loader->sections.count && !table.plausible) ||
        (!table.promised && has_more_after(loader, end))) {
        pd_report(cx, PD_CODE_BAD_SECTION, pd_at(PD_DATA_SIZE_AT),
                  "data.size at byte 48 is %" PRIu64 ", but the data cannot end there, or the "
                  "feature table behind it is gone; the records were read to the end of the input",
                  header->data.size);
        return PD_OPEN_END;
    }
    /* If the cut lies in the data itself, the record that it cuts reports it. */
    if (table.cut && pd_source_has(loader->source, 0, end - 1))
        pd_report(cx, PD_CODE_TRUNCATED_FEATURES, pd_at(end),
                  "cut short: the input ends before the feature table at byte %" PRIu64
                  " does; no record was lost",
                  end);
    claim(loader, (pd_section){end, table.promised * PD_SECTION_SIZE});
    load_features(loader);
    return end;
}

/* Checks that the event types exist before claiming their bytes. They are read only for
 * tracepoints, so nothing else would notice a cut. */
static void claim_event_types(struct loader *loader) {
    pd_section section = loader->header->event_types;
    if (section.size && pd_source_has(loader->source, 0, pd_section_end(section) - 1))
        claim(loader, section);
}

static int by_start(const void *a, const void *b, void *unused) {
    (void)unused;
    return pd_order(((const pd_section *)a)->offset, ((const pd_section *)b)->offset);
}

static void check_unclaimed(struct loader *loader) {
    const pd_header *header = loader->header;
    claim(loader, header->attrs);
    claim(loader, header->data);
    PD_IGNORE(PD_SORT(loader->cx, &loader->claimed, by_start, NULL));
    uint64_t end = header->size;
    for (size_t i = 0; i < loader->claimed.count; i++)
        end = pd_max(end, pd_section_end(PD_AT(&loader->claimed, i)));
    /* The tail comes first, since a wrapper has just been read up to there. */
    pd_check_tail(loader->source, end, loader->meta->recording.writer == PD_WRITER_SIMPLEPERF);
    pd_source_check_wrapper(loader->source);
    /* A damaged table leaves gaps that are explained already. */
    if (loader->cx->status != PD_COMPLETE) return;

    uint64_t table = pd_section_end(header->data);
    end = header->size;
    for (size_t i = 0; i < loader->claimed.count; i++) {
        pd_section next = PD_AT(&loader->claimed, i);
        bool is_spare_entries = i && PD_AT(&loader->claimed, i - 1).offset == table &&
                                next.offset - table <= PD_LARGEST_FEATURE_TABLE;
        if (next.offset > end && !is_spare_entries)
            pd_check_gap(loader->source, (pd_section){end, next.offset - end});
        end = pd_max(end, pd_section_end(next));
    }
}

uint64_t pd_load_sections(pd_source *source, pd_header *header, pd_metadata *meta) {
    struct loader loader = {.cx = meta->cx, .source = source, .header = header, .meta = meta};
    load_attrs(&loader);
    load_event_types(&loader);
    claim_event_types(&loader);
    uint64_t end = load_after_data(&loader);
    release_listed(&loader);
    if (end != PD_OPEN_END) check_unclaimed(&loader);
    PD_VECTOR_RELEASE(loader.cx, &loader.claimed);
    return end;
}
