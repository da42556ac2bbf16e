#include "timeline/moved_text.h"

enum { HUGE_PAGE = 2 << 20 };

static const pd_map *file_map_at(const pd_process_table *processes, const pd_address_space *space,
                                 uint64_t address) {
    const pd_map *map = pd_map_tree_find(&processes->pool, space->user, address);
    if (!map) return NULL;
    const pd_image *image = &PD_AT(&processes->images.all, map->image);
    return image->kind == PD_IMAGE_FILE && !pd_image_may_hold_jit(image) ? map : NULL;
}

/* If perf attached after the move, it never saw the whole text. The huge pages then lie between
 * what is left of it, or at one end. */
static pd_map by_adjacent_maps(const pd_process_table *processes, const pd_address_space *space,
                               pd_map huge) {
    uint64_t size = huge.end - huge.start;
    const pd_map *before = file_map_at(processes, space, huge.start - 1),
                 *after = file_map_at(processes, space, huge.end);
    if (before)
        return (pd_map){huge.start, huge.end, pd_map_position(before, huge.start), before->image};
    if (after && after->position >= size)
        return (pd_map){huge.start, huge.end, after->position - size, after->image};
    return huge;
}

/* A JIT may get the addresses of a library that was unloaded, which no record tells. But its memory
 * is then writable, or larger than the library's text was. */
pd_map pd_map_of_moved_text(const pd_process_table *processes, const pd_address_space *space,
                            pd_map recorded, uint64_t address) {
    const pd_image *image = &PD_AT(&processes->images.all, recorded.image);
    if (image->kind != PD_IMAGE_JIT || image->is_writable) return recorded;
    bool is_huge = recorded.start % HUGE_PAGE == 0 && recorded.end % HUGE_PAGE == 0;
    const pd_map *file = pd_map_tree_find(&processes->pool, space->covered, address);
    if (!file) return is_huge ? by_adjacent_maps(processes, space, recorded) : recorded;
    uint64_t slack = is_huge ? HUGE_PAGE - 1 : 0;
    bool fits = pd_add_capped(recorded.start, slack) >= file->start &&
                recorded.end <= pd_add_capped(file->end, slack);
    return fits ? *file : recorded;
}
