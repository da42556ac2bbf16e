#include "profile/frames.h"

bool pd_frames_open(pd_frames *frames, pd_grain grain) {
    pd_context *cx = frames->binaries.cx;
    pd_function truncated = {pd_string("[truncated]"), PD_UNKNOWN_BINARY, true};
    frames->grain = grain;
    return PD_APPEND(cx, &frames->functions, truncated) &&
           PD_APPEND(cx, &frames->sites, (pd_site){.position = UINT64_MAX});
}

static bool find_symbol(pd_frames *frames, const pd_binary *binary, uint64_t position,
                        pd_symbol *symbol) {
    if (binary->module)
        return pd_symbol_at(frames->binaries.symbols, binary->module, position, symbol);
    *symbol = (pd_symbol){binary->image.path, position};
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

uint32_t pd_frame_meet(pd_frames *frames, uint32_t binary, const pd_map *map, uint64_t position) {
    pd_context *cx = frames->binaries.cx;
    const pd_binary *in = &frames->binaries.all.items[binary];
    pd_symbol symbol = {0};
    bool named = find_symbol(frames, in, position, &symbol) && symbol.name.size;
    uint32_t number =
        number_function(frames, (pd_function){named ? symbol.name : in->label, binary, named});
    if (frames->grain == PD_GRAIN_ADDRESS) {
        pd_site site = {position, symbol.offset, number, map ? *map : (pd_map){0}};
        if (!PD_APPEND(cx, &frames->sites, site)) return PD_TRUNCATED;
        number = (uint32_t)frames->sites.count - 1;
    }
    (void)pd_table_put(cx, &frames->of_position, binary, position, number);
    return number;
}
