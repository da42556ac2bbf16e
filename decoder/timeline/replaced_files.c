#include "timeline/replaced_files.h"

#include "timeline/clock.h"

struct first_map {
    uint64_t time;
    uint64_t place; /* among the maps in the file, from 1; 0 if the image has none */
    uint32_t image;
};

/* As in the timeline, maps with equal times keep the order of the file. */
static int by_time(const void *a, const void *b, void *context) {
    (void)context;
    const struct first_map *x = a, *y = b;
    return x->time != y->time ? pd_order(x->time, y->time) : pd_order(x->place, y->place);
}

void pd_foresee_replaced_files(pd_context *cx, pd_images *images, const pd_reader *reader) {
    PD_VECTOR(struct first_map) maps = {0}; /* by image, until they are sorted */
    uint64_t place = 0;
    pd_reader *ahead = pd_reader_open_again(reader);
    for (const pd_record *record; ahead && !cx->stopped && (record = pd_next_but_samples(ahead));) {
        /* Only these maps have an inode, which is what tells two files apart. */
        if (record->type != PD_RECORD_MMAP2 || !record->as.mmap.inode) continue;
        pd_map map = pd_map_of_mmap(cx, images, record);
        if (map.start >= map.end || map.image == PD_NONE ||
            !PD_EXTEND(cx, &maps, (size_t)map.image + 1))
            continue;
        struct first_map *first = &PD_AT(&maps, map.image);
        uint64_t time = pd_is_time(record->sample_id.time) ? record->sample_id.time : 0;
        if (!first->place || time < first->time)
            *first = (struct first_map){time, ++place, map.image};
    }
    pd_reader_close_again(cx, ahead, "to find the files that were replaced");
    if (!PD_SORT(cx, &maps, by_time, NULL)) return;
    for (size_t i = 0; i < maps.count; i++)
        if (PD_AT(&maps, i).place) pd_image_note_mapped(cx, images, PD_AT(&maps, i).image);
    PD_VECTOR_RELEASE(cx, &maps);
}
