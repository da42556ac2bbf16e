/* Containers: file, pipe and directory, and their wrappers. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

#include "support/writer/writer_parts.h"
#include "support/writer/writer_zstd.h"

static void put_magic(tw_buffer *out, const tw_layout *layout, size_t header_size) {
    if (layout->old_magic)
        tw_append(out, "PERFFILE", 8);
    else
        tw_uint(out, 8, UINT64_C(0x32454c4946524550));
    tw_uint(out, 8, header_size);
}

static void put_attr_table(tw_image *image, const tw_recording *r, size_t attr_size) {
    tw_buffer *out = &image->parts[0];
    size_t ids = out->size;
    for (size_t i = 0; i < r->event_count; i++)
        tw_put_words(out, (tw_words){r->events[i].ids, r->events[i].id_count});
    image->attrs_offset = out->size;
    for (size_t i = 0; i < r->event_count; i++) {
        tw_put_attr(out, &r->events[i].attr, attr_size);
        TW_PUT(out, "88", ids, r->events[i].id_count * 8);
        ids += r->events[i].id_count * 8;
    }
    tw_set(out, 16, 8, attr_size + 16);
    tw_set(out, 24, 8, image->attrs_offset);
    tw_set(out, 32, 8, out->size - image->attrs_offset);
}

static void put_feature_sections(tw_image *image, const tw_recording *r, const tw_layout *layout) {
    tw_buffer *out = &image->parts[0], bodies = {.big_endian = out->big_endian};
    size_t table = out->size, word = layout->bitmap_32 ? 4 : 8;
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        size_t start = bodies.size, at = 72 + feature / (word * 8) * word;
        if (!tw_put_feature(&bodies, r, layout, feature)) continue;
        tw_set(out, at, word, tw_get(out, at, word) | UINT64_C(1) << feature % (word * 8));
        TW_PUT(out, "88", start, bodies.size - start);
        image->feature_offsets[feature] = table + start;
    }
    for (size_t at = table; at < out->size; at += 16)
        tw_set(out, at, 8, out->size + tw_get(out, at, 8));
    for (size_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (image->feature_offsets[feature]) image->feature_offsets[feature] += out->size - table;
    tw_append(out, bodies.data, bodies.size);
    tw_release(&bodies);
}

static void put_file(tw_image *image, const tw_recording *r, const tw_layout *layout) {
    tw_buffer *out = &image->parts[0];
    size_t header_size = layout->short_header ? 72 : 104;
    put_magic(out, layout, header_size);
    tw_fill(out, 0, header_size - out->size);
    if (!layout->attrs_last) put_attr_table(image, r, tw_attr_size(layout));
    tw_fill(out, 0, layout->misalign);
    image->data_offset = out->size;
    tw_put_records(image, 0, r, layout);
    image->data_end = out->size;
    tw_set(out, 40, 8, image->data_offset);
    if (!layout->short_header) put_feature_sections(image, r, layout);
    if (layout->attrs_last) put_attr_table(image, r, tw_attr_size(layout));
    if (layout->unfinished)
        out->size = image->data_end;
    else
        tw_set(out, 48, 8, image->data_end - image->data_offset);
}

static void put_piped_tracing_data(tw_buffer *out, tw_buffer *body, bool old_version) {
    tw_pad(body, 0, 8);
    TW_PUT(out, "4224", PD_RECORD_HEADER_TRACING_DATA, 0, old_version ? 12 : 16, body->size);
    if (!old_version) tw_uint(out, 4, 0);
}

/* Each entry of the feature becomes a record. */
static void retype_build_ids(tw_buffer *body) {
    for (size_t at = 0, size; (size = (size_t)tw_get(body, at + 6, 2)); at += size)
        tw_set(body, at, 4, PD_RECORD_HEADER_BUILD_ID);
}

static void put_piped_features(tw_image *image, const tw_recording *r, const tw_layout *layout) {
    tw_buffer *out = &image->parts[0], body = {.big_endian = out->big_endian};
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        body.size = 0;
        if (!tw_put_feature(&body, r, layout, feature) || !body.size) continue;
        if (feature == PD_FEATURE_HOSTNAME) tw_fill(&body, 0, layout->misalign);
        if (feature == PD_FEATURE_TRACING_DATA)
            put_piped_tracing_data(out, &body, layout->old_magic);
        else if (feature == PD_FEATURE_BUILD_ID)
            retype_build_ids(&body);
        else if (body.size > UINT16_MAX - 16)
            continue;
        else
            TW_PUT(out, "4228", PD_RECORD_HEADER_FEATURE, 0, 16 + body.size, feature);
        image->feature_offsets[feature] = out->size;
        tw_append(out, body.data, body.size);
    }
    TW_PUT(out, "4228", PD_RECORD_HEADER_FEATURE, 0, 16, 32); /* the end mark */
    tw_release(&body);
}

static void put_pipe(tw_image *image, const tw_recording *r, const tw_layout *layout) {
    tw_buffer *out = &image->parts[0];
    size_t attr_size = tw_attr_size(layout);
    put_magic(out, layout, 16);
    image->attrs_offset = out->size + 8;
    for (const tw_event *event = r->events; event < r->events + r->event_count; event++) {
        TW_PUT(out, "422", PD_RECORD_HEADER_ATTR, 0, 8 + attr_size + event->id_count * 8);
        tw_put_attr(out, &event->attr, attr_size);
        tw_put_words(out, (tw_words){event->ids, event->id_count});
    }
    if (!layout->short_header) put_piped_features(image, r, layout);
    image->data_offset = out->size;
    tw_put_records(image, 0, r, layout);
    image->data_end = out->size;
}

tw_image tw_write(const tw_recording *r, const tw_layout *layout) {
    tw_image image = {.part_count = 1,
                      .is_directory = layout->container == PD_CONTAINER_DIRECTORY,
                      .whole_at = tw_resize(NULL, r->record_count * sizeof(size_t))};
    for (size_t i = 0; i < TW_MAX_PARTS; i++) image.parts[i].big_endian = r->data.big_endian;
    if (layout->container == PD_CONTAINER_PIPE)
        put_pipe(&image, r, layout);
    else
        put_file(&image, r, layout);
    if (image.is_directory) {
        image.part_count = 2;
        for (size_t i = 0; i < r->record_count; i++)
            if (r->records[i].part >= image.part_count) image.part_count = r->records[i].part + 1;
        for (uint32_t part = 1; part < image.part_count; part++)
            tw_put_records(&image, part, r, layout);
    }
    tw_wrap(&image.parts[0], layout->wrapper);
    return image;
}

void tw_image_free(tw_image *image) {
    for (size_t i = 0; i < TW_MAX_PARTS; i++) tw_release(&image->parts[i]);
    free(image->whole_at);
    image->whole_at = NULL;
}

/* deflate reads table entries that it has not set. That is harmless, but MSan reports it. */
static void *allocate_zeros(void *unused, uInt count, uInt width) {
    (void)unused;
    return calloc(count, width);
}

static void gzip(tw_buffer *out, pd_bytes plain) {
    enum { GZIP_WITH_SMALL_WINDOW = 16 + 11, SMALL_TABLES = 3 };
    z_stream stream = {
        .next_in = plain.data, .avail_in = (uInt)plain.size, .zalloc = allocate_zeros};
    if (deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WITH_SMALL_WINDOW, SMALL_TABLES, 0) != Z_OK)
        abort();
    tw_fill(out, 0, deflateBound(&stream, plain.size));
    stream.next_out = out->data;
    stream.avail_out = (uInt)out->size;
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) abort();
    out->size = stream.total_out;
    deflateEnd(&stream);
}

void tw_wrap(tw_buffer *buffer, pd_wrapper wrapper) {
    if (wrapper == PD_WRAPPER_NONE) return;
    tw_buffer wrapped = {.big_endian = buffer->big_endian};
    if (wrapper == PD_WRAPPER_GZIP) {
        gzip(&wrapped, tw_view(buffer));
    } else {
        tw_zstd zstd = {.level = 1};
        tw_zstd_flush(&zstd, &wrapped, tw_view(buffer));
        tw_zstd_end_frame(&zstd, &wrapped);
        tw_zstd_release(&zstd);
    }
    tw_release(buffer);
    *buffer = wrapped;
}

static bool save_file(const tw_buffer *content, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool written = !content->size || fwrite(content->data, content->size, 1, file) == 1;
    return fclose(file) == 0 && written;
}

bool tw_save(const tw_image *image, const char *path) {
    if (!image->is_directory) return save_file(&image->parts[0], path);
    if (mkdir(path, 0777) != 0) return false;
    for (size_t i = 0; i < image->part_count; i++) {
        char name[4096];
        int size = i ? snprintf(name, sizeof name, "%s/data.%zu", path, i - 1)
                     : snprintf(name, sizeof name, "%s/data", path);
        if (size >= (int)sizeof name || !save_file(&image->parts[i], name)) return false;
    }
    return true;
}
