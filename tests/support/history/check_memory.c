/* Compares the timeline's address spaces with the replay's. */
#include "support/history/reading.h"
#include "timeline/moved_text.h"

static const uint32_t modes[] = {PD_CPUMODE_USER, PD_CPUMODE_KERNEL, PD_CPUMODE_GUEST_KERNEL,
                                 PD_CPUMODE_GUEST_USER};

static bool is_same_image(const pd_image *a, const pd_image *b) {
    return a->kind == b->kind && tw_same(a->path, b->path) && a->pid == b->pid &&
           tw_same((pd_bytes){a->build_id.bytes, a->build_id.size},
                   (pd_bytes){b->build_id.bytes, b->build_id.size}) &&
           tw_same(a->reference, b->reference) && a->address == b->address &&
           a->is_writable == b->is_writable && a->is_low == b->is_low &&
           !memcmp(&a->inode, &b->inode, sizeof a->inode);
}

static bool is_place(const pd_process_table *processes, const pd_map *map, uint64_t address,
                     replay_place place) {
    if (!map || !place.map) return !map && !place.map;
    return pd_map_position(map, address) == place.position &&
           is_same_image(&PD_AT(&processes->images.all, map->image), &place.map->image);
}

/* Looks up the first and the last byte of each page. */
static const char *compare_pages(const history *h, const replay_sample *sample,
                                 const pd_process_table *processes, const pd_address_space *space) {
    for (size_t i = 0; i < 2 * HISTORY_PAGES; i++) {
        uint64_t address = history_page_start(h, (i + 1) / 2) - i % 2;
        for (const uint32_t *mode = modes; mode < modes + TW_COUNT(modes); mode++) {
            const pd_map *map = pd_processes_find(processes, space, *mode, address);
            if (!is_place(processes, map, address, replay_find(sample, *mode, i / 2, address)))
                return "an address has the image and the position of the latest map over it";
            if (!map || *mode != PD_CPUMODE_USER) continue;
            pd_map text = pd_map_of_moved_text(processes, space, *map, address);
            if (!is_place(processes, &text, address, replay_find_text(h, sample, i / 2, address)))
                return "text that was moved onto other pages is still its file's";
        }
    }
    return NULL;
}

static bool has_same_jit(const history *h, const replay_memory *memory,
                         const pd_process_table *processes, const pd_address_space *space) {
    if (space->has_jit != memory->has_jit || (space->jitdump != PD_NONE) != memory->has_jitdump)
        return false;
    if (!memory->fork) return !space->inherited;
    bool is_same = space->fork_time == memory->fork->at.time &&
                   PD_AT(&processes->spaces, space->parent).pid == memory->fork->ppid;
    const replay_sample in_parent = {.memory = memory->parent, .outside = memory->parent};
    for (size_t page = 0; page < HISTORY_PAGES; page++) {
        uint64_t address = history_page_start(h, page);
        is_same &=
            is_place(processes, pd_map_tree_find(&processes->pool, space->inherited, address),
                     address, replay_find(&in_parent, PD_CPUMODE_USER, page, address));
    }
    return is_same;
}

static bool has_same_maps(const history *h, const replay_sample *a, const replay_sample *b) {
    for (size_t i = 0; i < HISTORY_PAGES * TW_COUNT(modes); i++) {
        size_t page = i % HISTORY_PAGES;
        uint64_t address = history_page_start(h, page);
        if (replay_find(a, modes[i / HISTORY_PAGES], page, address).map !=
            replay_find(b, modes[i / HISTORY_PAGES], page, address).map)
            return false;
    }
    return true;
}

const char *history_compare_memory(history_versions *seen, const history *h,
                                   const replay_sample *sample, const pd_process_table *processes,
                                   const pd_address_space *space) {
    struct history_version *known = *seen;
    while (known && known->version != space->version) known = known->next;
    if (known && known->sample->memory == sample->memory &&
        known->sample->outside == sample->outside && known->sample->pid == sample->pid)
        return NULL;
    if (!space->version || (known && !has_same_maps(h, known->sample, sample)))
        return "spaces with equal versions have equal maps, and none has version 0";
    if (!has_same_jit(h, sample->memory, processes, space))
        return "a process has its own jitdump, and the JIT code that its parent had at the fork";
    struct history_version latest = {space->version, sample, *seen};
    *seen = (struct history_version *)model_copy(&latest, sizeof latest);
    return compare_pages(h, sample, processes, space);
}

const char *history_compare_files(const replay *r, const pd_images *images) {
    for (size_t i = 0; i < images->all.count; i++) {
        const pd_image *image = &PD_AT(&images->all, i);
        if (pd_image_was_replaced(images, image) != replay_was_replaced(r, image))
            return "a file was replaced if another was mapped from its path later";
    }
    return NULL;
}

const char *history_check_trees(const pd_process_table *processes) {
    const pd_map_pool *pool = &processes->pool;
    uint32_t *uses = MODEL_NEW(uint32_t, pool->nodes.count);
    uses[processes->kernel_extras]++;
    uses[processes->default_guest]++;
    for (size_t i = 0; i < processes->spaces.count; i++) {
        const pd_address_space *space = &PD_AT(&processes->spaces, i);
        const pd_map_tree trees[] = {space->user, space->guest_kernel, space->inherited,
                                     space->covered};
        for (size_t k = 0; k < TW_COUNT(trees); k++) uses[trees[k]]++;
    }
    size_t unused = 0;
    for (size_t i = 1; i < pool->nodes.count; i++) {
        const pd_map_node *node = &PD_AT(&pool->nodes, i);
        unused += !node->references;
        if (!node->references) continue;
        uint32_t low = PD_AT(&pool->nodes, node->child[0]).height,
                 high = PD_AT(&pool->nodes, node->child[1]).height;
        if (node->height != (low > high ? low : high) + 1 || low > high + 1 || high > low + 1)
            return "a tree of maps is balanced";
        if (node->map.start >= node->map.end) return "no map is empty";
        uses[node->child[0]]++;
        uses[node->child[1]]++;
    }
    for (size_t i = 1; i < pool->nodes.count; i++)
        if (uses[i] != PD_AT(&pool->nodes, i).references) return "a node counts its uses";
    for (pd_map_tree tree = pool->unused; tree; tree = PD_AT(&pool->nodes, tree).child[0]) unused--;
    return unused ? "a node that is not in use can be used again" : NULL;
}
