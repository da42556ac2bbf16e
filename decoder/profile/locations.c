#include "profile/locations.h"

/* Most profiles touch the kernel from their first sample on, but only a little. Its symbols take
 * tens of milliseconds to list, which their lender can do while the recording is being read. */
enum { MOST_WAITING = 4096 };

bool pd_frames_open(pd_frames *frames, pd_grain grain, bool may_wait) {
    pd_context *cx = frames->binaries.cx;
    pd_function truncated = {pd_string("[truncated]"), pd_string("[truncated]"), PD_UNKNOWN_BINARY,
                             true};
    frames->grain = grain;
    frames->most_waiting = may_wait ? MOST_WAITING : 0;
    return PD_APPEND(cx, &frames->functions, truncated) &&
           PD_APPEND(cx, &frames->sites, (pd_site){.position = UINT64_MAX});
}

static bool find_symbol(pd_frames *frames, const pd_binary *binary, uint64_t position,
                        pd_symbol *symbol) {
    if (binary->module)
        return pd_symbol_at(frames->binaries.symbols, binary->module, position, symbol);
    *symbol = (pd_symbol){binary->image.path, binary->image.path, position};
    return binary->image.kind == PD_IMAGE_KSYMBOL;
}

/* A symbol's name stays where it is, so its text is hashed once, however many addresses it has. */
static uint32_t number_name(pd_frames *frames, pd_bytes name) {
    pd_context *cx = frames->binaries.cx;
    uint64_t place = (uintptr_t)name.data;
    uint32_t number = pd_table_get(&frames->name_of_symbol, (uint32_t)name.size, place);
    if (number != PD_NONE) return number;
    number = pd_intern(cx, &frames->names, name);
    if (number != PD_NONE)
        (void)pd_table_put(cx, &frames->name_of_symbol, (uint32_t)name.size, place, number);
    return number;
}

/* PD_TRUNCATED if there is no memory. */
static uint32_t number_function(pd_frames *frames, pd_function function) {
    pd_context *cx = frames->binaries.cx;
    uint32_t name = function.named ? number_name(frames, function.name) : PD_NONE;
    uint32_t number = pd_table_get(&frames->function_of_name, function.binary, name);
    if (number != PD_NONE) return number;
    number = (uint32_t)frames->functions.count;
    bool added = PD_APPEND(cx, &frames->functions, function) &&
                 pd_table_put(cx, &frames->function_of_name, function.binary, name, number);
    return added ? number : PD_TRUNCATED;
}

static pd_function function_at(pd_frames *frames, uint32_t binary, uint64_t position,
                               uint64_t *offset) {
    const pd_binary *in = &frames->binaries.all.items[binary];
    pd_symbol symbol = {0};
    bool named = find_symbol(frames, in, position, &symbol) && symbol.name.size;
    *offset = symbol.offset;
    return (pd_function){named ? symbol.name : in->label, symbol.mangled_name, binary, named};
}

static void name_site(pd_frames *frames, pd_site *site, uint32_t binary) {
    site->function =
        number_function(frames, function_at(frames, binary, site->position, &site->offset));
}

/* These two give PD_TRUNCATED if there is no memory. */
static uint32_t add_site(pd_frames *frames, struct pd_waiting_frame frame, const pd_map *map,
                         bool waits) {
    pd_site site = {.position = frame.position, .map = map ? *map : (pd_map){0}};
    if (!waits) name_site(frames, &site, frame.binary);
    if (!PD_APPEND(frames->binaries.cx, &frames->sites, site)) return PD_TRUNCATED;
    return (uint32_t)frames->sites.count - 1;
}

static uint32_t add_function(pd_frames *frames, struct pd_waiting_frame frame, bool waits) {
    uint64_t offset;
    if (!waits)
        return number_function(frames, function_at(frames, frame.binary, frame.position, &offset));
    if (!PD_PUSH(frames->binaries.cx, &frames->functions)) return PD_TRUNCATED;
    return (uint32_t)frames->functions.count - 1;
}

uint32_t pd_frame_of(pd_frames *frames, uint32_t binary, const pd_map *map, uint64_t position) {
    pd_context *cx = frames->binaries.cx;
    bool by_address = frames->grain == PD_GRAIN_ADDRESS;
    if (!map && !by_address) position = 0;
    struct pd_waiting_frame frame = {position, binary,
                                     pd_table_get(&frames->of_position, binary, position)};
    if (frame.number != PD_NONE) return frame.number;

    bool waits =
        frames->binaries.all.items[binary].kernel && frames->waiting.count < frames->most_waiting;
    frame.number =
        by_address ? add_site(frames, frame, map, waits) : add_function(frames, frame, waits);
    if (pd_table_put(cx, &frames->of_position, binary, position, frame.number) && waits)
        (void)PD_APPEND(cx, &frames->waiting, frame);
    return frame.number;
}

void pd_frames_finish(pd_frames *frames) {
    pd_table_release(frames->binaries.cx, &frames->of_position);
    for (size_t i = 0; i < frames->waiting.count; i++) {
        struct pd_waiting_frame frame = frames->waiting.items[i];
        uint64_t offset;
        if (frames->grain == PD_GRAIN_ADDRESS)
            name_site(frames, &frames->sites.items[frame.number], frame.binary);
        else
            frames->functions.items[frame.number] =
                function_at(frames, frame.binary, frame.position, &offset);
    }
}
