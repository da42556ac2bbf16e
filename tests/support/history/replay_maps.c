/* What is mapped where, page by page. */
#include "support/history/replay.h"

enum { HUGE_PAGE = 2 << 20 };

typedef const replay_piece *pages[HISTORY_PAGES];

static replay_memory *to_change(const replay_memory **memory) {
    replay_memory *copy = (replay_memory *)model_copy(*memory, sizeof **memory);
    *memory = copy;
    return copy;
}

/* A kernel whose addresses were hidden is taken to be everywhere. */
static bool holds(const history_step *step, uint64_t address) {
    bool is_kernel = step->image.kind == PD_IMAGE_KERNEL || step->image.kind == PD_IMAGE_GUEST;
    if (is_kernel && !step->map.start && !step->map.length) return true;
    return address >= step->map.start && address - step->map.start < step->map.length;
}

/* The pages from `start` up to `end`. */
typedef struct run {
    size_t start, end;
} run;

static run run_of(const history *h, const history_step *step) {
    run found = {0};
    while (found.start < HISTORY_PAGES && !holds(step, history_page_start(h, found.start)))
        found.start++;
    found.end = found.start;
    while (found.end < HISTORY_PAGES && holds(step, history_page_start(h, found.end))) found.end++;
    return found;
}

static run run_around(const pages all, size_t page) {
    run found = {page, page};
    while (found.start && all[found.start - 1] == all[page]) found.start--;
    while (found.end < HISTORY_PAGES && all[found.end] == all[page]) found.end++;
    return found;
}

static void fill(pages all, run where, const history_step *step) {
    replay_piece *piece = step ? MODEL_NEW(replay_piece, 1) : NULL;
    if (piece) piece->step = step;
    for (size_t page = where.start; page < where.end; page++) all[page] = piece;
}

static const history_step *file_at(const pages all, size_t page) {
    return page < HISTORY_PAGES && all[page] && all[page]->step->is_file ? all[page]->step : NULL;
}

/* Memory with no file covers the file that lay under its middle. */
static void map_in_process(const history *h, replay_memory *memory, const history_step *step) {
    run where = run_of(h, step);
    uint64_t start = step->map.start, end = history_page_start(h, where.end);
    size_t middle = (size_t)((start + (end - start) / 2 - h->base) / h->page_size);
    bool has_no_file = step->image.kind == PD_IMAGE_JIT || step->image.kind == PD_IMAGE_DATA;
    if (has_no_file && step->map.length && file_at(memory->pages, middle))
        fill(memory->covered, run_around(memory->pages, middle), file_at(memory->pages, middle));
    fill(memory->pages, where, step);
    if (!step->map.length) return;
    memory->has_jit |=
        step->image.kind == PD_IMAGE_JIT || (step->image.kind == PD_IMAGE_FILE && !step->is_file);
    memory->has_jitdump |= pd_bytes_are(step->image.path, HISTORY_JITDUMP);
}

static void remove_symbol(const history *h, replay_memory *outside, uint64_t address) {
    size_t page = (size_t)((address - h->base) / h->page_size);
    if (outside->pages[page] && outside->pages[page]->step->kind == STEP_KSYMBOL)
        fill(outside->pages, run_around(outside->pages, page), NULL);
}

void replay_map(replay *r, const history_step *step) {
    const replay_memory **own = &replay_thread_of(r, step->at.pid)->memory;
    run where = run_of(r->h, step);
    if (step->kind == STEP_KSYMBOL_GONE) {
        remove_symbol(r->h, to_change(&r->outside), step->map.start);
        return;
    }
    switch (step->image.kind) {
    case PD_IMAGE_KERNEL:
        if (where.start < where.end) to_change(&r->outside)->kernel = step;
        break;
    case PD_IMAGE_KSYMBOL:
    case PD_IMAGE_KERNEL_MODULE: fill(to_change(&r->outside)->pages, where, step); break;
    case PD_IMAGE_GUEST:
        fill(to_change(step->at.pid > 0 ? own : &r->outside)->guest, where, step);
        break;
    default: map_in_process(r->h, to_change(own), step);
    }
}

/* A FORK that perf made up is followed by the child's own maps. No child inherits a guest. */
void replay_fork_memory(replay *r, const history_step *step) {
    const replay_memory *parent = replay_thread_of(r, step->ppid)->memory;
    replay_memory copy = step->at.misc & PD_MISC_FORK_SYNTHESIZED ? (replay_memory){0} : *parent;
    replay_memory *child = to_change(&replay_thread_of(r, step->at.pid)->memory);
    memcpy(copy.guest, child->guest, sizeof copy.guest);
    *child = copy;
    child->has_jitdump = false;
    child->fork = copy.has_jit ? step : NULL;
    child->parent = parent;
}

void replay_exec(replay *r, int32_t pid) {
    replay_memory *memory = to_change(&replay_thread_of(r, pid)->memory);
    fill(memory->covered, (run){0, HISTORY_PAGES}, NULL);
    memory->has_jitdump = false;
    memory->fork = NULL;
}

static replay_place place_in(const history_step *map, uint64_t address) {
    return (replay_place){map, map ? map->position + (address - map->map.start) : 0};
}

static bool has_guest(const replay_memory *memory) {
    for (size_t page = 0; page < HISTORY_PAGES; page++)
        if (memory->guest[page]) return true;
    return false;
}

static const replay_piece *piece_at(const replay_sample *sample, uint32_t mode, size_t page) {
    if (page == HISTORY_PAGES) return NULL;
    if (mode == PD_CPUMODE_USER) return sample->memory->pages[page];
    if (mode == PD_CPUMODE_KERNEL) return sample->outside->pages[page];
    if (mode != PD_CPUMODE_GUEST_KERNEL) return NULL;
    return (has_guest(sample->memory) ? sample->memory : sample->outside)->guest[page];
}

replay_place replay_find(const replay_sample *sample, uint32_t mode, size_t page,
                         uint64_t address) {
    const replay_piece *piece = piece_at(sample, mode, page);
    const history_step *kernel = sample->outside->kernel;
    bool is_in_kernel = mode == PD_CPUMODE_KERNEL && kernel && holds(kernel, address);
    return place_in(piece ? piece->step : is_in_kernel ? kernel : NULL, address);
}

/* Code that cannot be written is the text of the file that it covers, if it is no larger than that
 * rounded out to huge pages. Huge pages that cover nothing continue a file beside them. */
replay_place replay_find_text(const history *h, const replay_sample *sample, size_t page,
                              uint64_t address) {
    const replay_memory *memory = sample->memory;
    replay_place recorded = replay_find(sample, PD_CPUMODE_USER, page, address);
    if (!recorded.map || recorded.map->image.kind != PD_IMAGE_JIT ||
        recorded.map->image.is_writable)
        return recorded;
    run own = run_around(memory->pages, page), under = run_around(memory->covered, page);
    uint64_t start = history_page_start(h, own.start), end = history_page_start(h, own.end);
    bool is_huge = !(start % HUGE_PAGE) && !(end % HUGE_PAGE);
    if (memory->covered[page]) {
        uint64_t low = history_page_start(h, under.start), high = history_page_start(h, under.end);
        uint64_t excess = is_huge ? HUGE_PAGE : 1;
        bool fits = (start >= low || low - start < excess) && (end <= high || end - high < excess);
        return fits ? place_in(memory->covered[page]->step, address) : recorded;
    }
    const history_step *before = file_at(memory->pages, own.start - 1),
                       *after = file_at(memory->pages, own.end);
    if (is_huge && before) return place_in(before, address);
    if (is_huge && after && place_in(after, end).position >= end - start)
        return place_in(after, address);
    return recorded;
}

static bool is_at_same_path(const history_step *step, const pd_image *image) {
    return step->kind == STEP_MAP && step->map.length && step->image.inode.number &&
           step->image.inode.device == image->inode.device &&
           tw_same(step->image.path, image->path);
}

static bool is_same_inode(pd_inode a, pd_inode b) {
    return a.number == b.number && a.generation == b.generation;
}

/* Only the first map of each inode counts. A generation of 0 is unknown, and may be any. */
bool replay_was_replaced(const replay *r, const pd_image *image) {
    pd_inode seen[HISTORY_MOST_STEPS], latest = {0};
    size_t count = 0;
    bool was_mapped = false;
    for (size_t i = 0; i < r->h->count; i++) {
        if (!is_at_same_path(r->steps[i], image)) continue;
        pd_inode inode = seen[count] = r->steps[i]->image.inode;
        size_t earlier = 0;
        while (!is_same_inode(seen[earlier], inode)) earlier++;
        if (earlier < count) continue;
        count++;
        bool is_other = inode.number != latest.number ||
                        (inode.generation && latest.generation && !is_same_inode(inode, latest));
        if (is_other && was_mapped) return true;
        if (is_other || inode.generation) latest = inode;
        was_mapped |= is_same_inode(inode, image->inode);
    }
    return false;
}
