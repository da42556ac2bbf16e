#include "repair/scrub/addresses.h"

#include "timeline/images.h"

/* Spaces from FIRST_TASK on belong to tasks. Each has two: one for code and files, and one for
 * other data. */
enum { KERNEL_TEXT, KERNEL_EXTRAS, GUEST_KERNEL, FIRST_TASK };

enum { PAGE = 4096, LARGEST_PAGE = 64 << 10, HUGE_PAGE = 2 << 20, GIB = 1 << 30 };
enum { PROT_WRITABLE = 2 };

/* Older perf lets a kernel map reach to the next one, or to the end of memory. Such a length would
 * give the start away. */
enum { LONGEST_KERNEL_MAP = 128 << 20 };

/* The kernel's start-up code and constant strings lie within this much beyond its map. */
enum { KERNEL_TAIL = 64 << 20 };

/* Where regions go. No system loads code at these addresses, so none passes for a true one. */
struct area {
    uint64_t start, end, alignment;
};

static const struct area kernel_areas[FIRST_TASK] = {
    [KERNEL_TEXT] = {UINT64_C(0xffffe10000000000), UINT64_C(0xffffe20000000000), GIB},
    [KERNEL_EXTRAS] = {UINT64_C(0xffffe20000000000), UINT64_C(0xffffe30000000000), LARGEST_PAGE},
    [GUEST_KERNEL] = {UINT64_C(0xffffe30000000000), UINT64_C(0xffffe40000000000), LARGEST_PAGE}};

/* What lay below 4 GiB stays low, since that is how the vdso of a 32-bit process is known. */
static const struct area low_area = {0x21000000, UINT64_C(0x101000000000), LARGEST_PAGE};
static const struct area data_area = {UINT64_C(0x101000000000), UINT64_C(0x110000000000),
                                      LARGEST_PAGE};
static const struct area high_area = {UINT64_C(0x110000000000), UINT64_C(1) << 62, LARGEST_PAGE};

/* PD_NONE if there is no memory. */
static uint32_t number_task(pd_address_mover *mover, int32_t id) {
    if (!PD_RESERVE(mover->cx, &mover->relatives, 1u)) return PD_NONE;
    uint32_t task = pd_table_number(mover->cx, &mover->number_of_task, 0, (uint32_t)id);
    if (task == mover->relatives.count) PD_APPEND_RESERVED(&mover->relatives, task);
    return task;
}

static uint32_t family_of(pd_address_mover *mover, uint32_t task) {
    pd_index_list *relatives = &mover->relatives;
    while (PD_AT(relatives, task) != task) {
        PD_AT(relatives, task) = PD_AT(relatives, PD_AT(relatives, task));
        task = PD_AT(relatives, task);
    }
    return task;
}

static void relate(pd_address_mover *mover, int32_t one, int32_t other) {
    uint32_t a = number_task(mover, one), b = number_task(mover, other);
    if (a == PD_NONE || b == PD_NONE) return;
    uint32_t family = family_of(mover, b);
    PD_AT(&mover->relatives, family_of(mover, a)) = family;
}

/* A thread joins its process's family, because an off-CPU sample may have the two ids swapped. */
void pd_mover_take_task(pd_address_mover *mover, const pd_record *record) {
    if (record->type == PD_RECORD_COMM) {
        relate(mover, record->as.comm.tid, record->as.comm.pid);
        return;
    }
    relate(mover, record->as.task.tid, record->as.task.pid);
    if (!(record->misc & PD_MISC_FORK_SYNTHESIZED))
        relate(mover, record->as.task.pid, record->as.task.ppid);
}

static bool is_user_map(const pd_record *record) {
    unsigned mode = record->misc & PD_MISC_CPUMODE;
    return mode != PD_CPUMODE_KERNEL && mode != PD_CPUMODE_GUEST_KERNEL;
}

static uint32_t kernel_space_of(const pd_record *record) {
    if ((record->misc & PD_MISC_CPUMODE) == PD_CPUMODE_GUEST_KERNEL) return GUEST_KERNEL;
    return pd_starts_with(record->as.mmap.filename, "[kernel.kallsyms") ? KERNEL_TEXT
                                                                        : KERNEL_EXTRAS;
}

/* A map of the kernel's, with its true extent. `pgoff` is 0, or else the address of the symbol that
 * ends the map's name, as in "[kernel.kallsyms]_text". */
static pd_mmap trimmed_kernel_map(const pd_address_mover *mover, const pd_record *record) {
    pd_mmap map = record->as.mmap;
    uint64_t end = pd_add_capped(map.start, map.length);
    if (!pd_starts_with(map.filename, "[") || pd_ends_with(map.filename, "]")) map.pgoff = 0;
    if (map.pgoff && map.pgoff - map.start >= LONGEST_KERNEL_MAP) map.start = map.pgoff;
    if (!map.start && kernel_space_of(record) == KERNEL_TEXT) {
        map.start = mover->lowest_kernel_symbol;
        end = map.start + LONGEST_KERNEL_MAP;
    }
    map.length = map.start ? pd_min(end - map.start, LONGEST_KERNEL_MAP) : 0;
    return map;
}

/* For memory with no file, the kernel gives the map's own address as its offset. For a device, the
 * offset may be a physical address. */
static bool has_file_offset(const pd_mmap *map) {
    pd_bytes name = map->filename;
    bool is_device = pd_starts_with(name, "/dev/") && !pd_starts_with(name, "/dev/shm/");
    return name.size && !pd_has_no_file(map) && !is_device && !pd_starts_with(name, "[") &&
           !pd_starts_with(name, "//") && map->pgoff != map->start;
}

static bool is_anonymous_data(const pd_record *record) {
    return !pd_is_executable_map(record) && !has_file_offset(&record->as.mmap);
}

static uint32_t user_space(uint32_t task, bool is_data) {
    return FIRST_TASK + 2 * task + is_data;
}

static bool is_data_space(uint32_t space) {
    return space >= FIRST_TASK && (space - FIRST_TASK) % 2;
}

static void add_region(pd_address_mover *mover, pd_moved_region region) {
    region.order = (uint32_t)mover->regions.count;
    if (region.start < region.end) PD_IGNORE(PD_APPEND(mover->cx, &mover->regions, region));
}

/* A JIT's function may reach from one map into the next. Text that was moved to huge pages is known
 * by its alignment and its neighbours: see timeline/moved_text.c. */
static void take_user_map(pd_address_mover *mover, const pd_record *record) {
    const pd_mmap *map = &record->as.mmap;
    uint32_t task = number_task(mover, map->pid);
    if (task == PD_NONE) return;
    bool is_data = is_anonymous_data(record), is_generated = !is_data && pd_has_no_file(map);
    bool is_huge =
        is_generated && (map->start | map->length) % HUGE_PAGE == 0 && !(map->prot & PROT_WRITABLE);
    add_region(mover, (pd_moved_region){map->start, pd_add_capped(map->start, map->length),
                                        .kept_bits = is_data ? 0 : (is_huge ? HUGE_PAGE : PAGE) - 1,
                                        .space = user_space(task, is_data),
                                        .joins_neighbours = is_generated});
}

/* On x86 the modules start at the next GiB. An address among them that moved with the kernel would
 * show how far below them the kernel lay. */
static void add_kernel_region(pd_address_mover *mover, uint32_t space, uint64_t start,
                              uint64_t length) {
    uint64_t end = pd_add_capped(start, length);
    if (space == KERNEL_TEXT && length)
        end = pd_min(pd_add_capped(end, KERNEL_TAIL), pd_add_capped((end - 1) | (GIB - 1), 1));
    add_region(mover, (pd_moved_region){start, end, .kept_bits = PAGE - 1, .space = space});
}

void pd_mover_take_map(pd_address_mover *mover, const pd_record *record) {
    if (is_user_map(record)) {
        take_user_map(mover, record);
        return;
    }
    pd_mmap map = trimmed_kernel_map(mover, record);
    mover->has_hidden_kernel |= !map.start && kernel_space_of(record) == KERNEL_TEXT;
    add_kernel_region(mover, kernel_space_of(record), map.start, map.length);
}

/* No bit is kept, because the kernel puts a BPF program at a random offset in its page. */
void pd_mover_take_ksymbol(pd_address_mover *mover, const pd_ksymbol *ksymbol) {
    add_region(mover,
               (pd_moved_region){ksymbol->address, pd_add_capped(ksymbol->address, ksymbol->length),
                                 .space = KERNEL_EXTRAS});
}

static uint32_t space_of_family(const pd_address_mover *mover, uint32_t task, bool is_data) {
    return user_space(PD_AT(&mover->relatives, task), is_data);
}

static int by_place(const void *a, const void *b, void *context) {
    (void)context;
    const pd_moved_region *first = a, *second = b;
    int order = pd_order(first->space, second->space);
    return order ? order : pd_order(first->start, second->start);
}

static int by_arrival(const void *a, const void *b, void *context) {
    (void)context;
    const pd_moved_region *first = a, *second = b;
    int order = pd_order(first->space, second->space);
    return order ? order : pd_order(first->order, second->order);
}

static bool belong_together(const pd_moved_region *lower, const pd_moved_region *higher) {
    bool may_touch = lower->joins_neighbours || higher->joins_neighbours;
    return lower->space == higher->space &&
           (higher->start < lower->end || (higher->start == lower->end && may_touch));
}

/* The regions must be sorted by place. */
static void join_regions(pd_address_mover *mover) {
    size_t count = 0;
    for (size_t i = 0; i < mover->regions.count; i++) {
        pd_moved_region next = PD_AT(&mover->regions, i);
        pd_moved_region *last = count ? &PD_AT(&mover->regions, count - 1) : NULL;
        if (!last || !belong_together(last, &next)) {
            PD_AT(&mover->regions, count++) = next;
            continue;
        }
        last->end = pd_max(last->end, next.end);
        last->kept_bits |= next.kept_bits;
        last->joins_neighbours |= next.joins_neighbours;
        last->order = (uint32_t)pd_min(last->order, next.order);
    }
    PD_TRUNCATE(&mover->regions, count);
}

/* Takes the region's place from the start of `area`, and leaves a gap after it. */
static void place(pd_moved_region *region, struct area *area) {
    uint64_t start = ((area->start + region->kept_bits) & ~region->kept_bits) +
                     (region->start & region->kept_bits);
    uint64_t end =
        pd_add_capped(start, is_data_space(region->space) ? PAGE : region->end - region->start);
    if (end >= area->end) return;
    region->new_start = start;
    area->start = (end / area->alignment + 1) * area->alignment;
}

void pd_mover_lay_out(pd_address_mover *mover, uint64_t lowest_kernel_symbol) {
    mover->lowest_kernel_symbol = lowest_kernel_symbol;
    if (mover->has_hidden_kernel && lowest_kernel_symbol)
        add_kernel_region(mover, KERNEL_TEXT, lowest_kernel_symbol, LONGEST_KERNEL_MAP);
    for (uint32_t task = 0; task < mover->relatives.count; task++) {
        uint32_t family = family_of(mover, task);
        PD_AT(&mover->relatives, task) = family;
    }
    for (size_t i = 0; i < mover->regions.count; i++) {
        uint32_t *space = &PD_AT(&mover->regions, i).space;
        if (*space >= FIRST_TASK)
            *space = space_of_family(mover, (*space - FIRST_TASK) / 2, is_data_space(*space));
    }
    if (!PD_SORT(mover->cx, &mover->regions, by_place, NULL)) return;
    join_regions(mover);
    if (!PD_SORT(mover->cx, &mover->regions, by_arrival, NULL)) return;
    struct area low = {0}, high = {0};
    for (size_t i = 0; i < mover->regions.count; i++) {
        pd_moved_region *region = &PD_AT(&mover->regions, i);
        bool is_data = is_data_space(region->space), is_kernel = region->space < FIRST_TASK;
        if (!i || region->space != PD_AT(&mover->regions, i - 1).space) {
            low = low_area;
            high = is_kernel ? kernel_areas[region->space] : is_data ? data_area : high_area;
        }
        place(region, !is_kernel && !is_data && region->start <= UINT32_MAX ? &low : &high);
    }
    PD_IGNORE(PD_SORT(mover->cx, &mover->regions, by_place, NULL));
}

static uint64_t moved_in(const pd_address_mover *mover, uint32_t space, uint64_t address) {
    pd_moved_region wanted = {address, .space = space};
    size_t below = 0;
    for (size_t above = mover->regions.count; below < above;) {
        size_t middle = below + (above - below) / 2;
        if (by_place(&PD_AT(&mover->regions, middle), &wanted, NULL) <= 0)
            below = middle + 1;
        else
            above = middle;
    }
    const pd_moved_region *region = below ? &PD_AT(&mover->regions, below - 1) : NULL;
    if (!region || region->space != space || address >= region->end || !region->new_start) return 0;
    return region->new_start + (is_data_space(space) ? 0 : address - region->start);
}

static uint64_t moved_in_process(const pd_address_mover *mover, int32_t pid, bool is_data,
                                 uint64_t address) {
    uint32_t task = pd_table_get(&mover->number_of_task, 0, (uint32_t)pid);
    return task == PD_NONE ? 0 : moved_in(mover, space_of_family(mover, task, is_data), address);
}

uint64_t pd_moved_address(const pd_address_mover *mover, unsigned mode, int32_t pid,
                          uint64_t address) {
    if (mode == PD_CPUMODE_GUEST_KERNEL) return moved_in(mover, GUEST_KERNEL, address);
    if (mode == PD_CPUMODE_KERNEL) {
        uint64_t moved = moved_in(mover, KERNEL_EXTRAS, address);
        return moved ? moved : moved_in(mover, KERNEL_TEXT, address);
    }
    if (mode != PD_CPUMODE_USER) return 0;
    uint64_t moved = moved_in_process(mover, pid, false, address);
    return moved ? moved : moved_in_process(mover, pid, true, address);
}

bool pd_move_map(const pd_address_mover *mover, const pd_record *record, pd_mmap *map) {
    if (is_user_map(record)) {
        *map = record->as.mmap;
        if (!has_file_offset(map)) map->pgoff = 0;
        bool is_sound = map->length && map->length <= UINT64_MAX - map->start;
        map->start = moved_in_process(mover, map->pid, is_anonymous_data(record), map->start);
        if (is_anonymous_data(record)) map->length = PAGE;
        return is_sound && map->start;
    }
    *map = trimmed_kernel_map(mover, record);
    uint32_t space = kernel_space_of(record);
    /* The kernel hid its addresses from the recorder, and the map says only that. */
    if (!map->start) return space != KERNEL_EXTRAS;
    map->pgoff = map->pgoff ? moved_in(mover, space, map->pgoff) : 0;
    map->start = moved_in(mover, space, map->start);
    return map->start;
}
