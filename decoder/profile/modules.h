/* The modules that samples have met: an image of the timeline, joined to its build id and to its
 * symbols. */
#ifndef PD_PROFILE_MODULES_H
#define PD_PROFILE_MODULES_H

#include "symbols/symbols.h"
#include "timeline/images.h"

/* Stands for addresses that lie in no map. */
enum { PD_UNKNOWN_BINARY = 0 };

typedef struct pd_binary {
    pd_image image;            /* with the build id that the recording has for it anywhere */
    pd_module_symbols *module; /* NULL if no file could describe it */
    pd_bytes short_name;       /* "libc.so.6" or "[ext4]", as perf report shows it */
    pd_bytes label;            /* the same in brackets, for its frames that have no name */
    bool kernel;
    uint64_t samples; /* of all events, with their innermost frame here */
} pd_binary;

typedef struct pd_binaries {
    pd_context *cx;
    const pd_reader *reader;
    const pd_images *images;
    pd_symbols *symbols;
    PD_VECTOR(pd_binary) all;

    PD_VECTOR(uint32_t) of_image; /* PD_UNKNOWN_BINARY until an image is met */
    pd_table of_module;
    pd_interner id_names; /* of the files that have a build id */
    pd_table id_of_name;
    size_t ids_seen;
} pd_binaries;

/* False if there is no memory. */
bool pd_binaries_open(pd_binaries *binaries, pd_context *cx, const pd_reader *reader,
                      const pd_images *images, const pd_files *files);

uint32_t pd_binary_meet(pd_binaries *binaries, uint32_t image);

static inline bool pd_binary_is_met(const pd_binaries *binaries, uint32_t image) {
    return image < binaries->of_image.count && binaries->of_image.items[image];
}

/* The binary that `map` shows. `map` may be NULL. */
static inline uint32_t pd_binary_of(pd_binaries *binaries, const pd_map *map) {
    if (!map) return PD_UNKNOWN_BINARY;
    if (pd_binary_is_met(binaries, map->image)) return binaries->of_image.items[map->image];
    return pd_binary_meet(binaries, map->image);
}

static inline pd_bytes pd_build_id_bytes(const pd_binary *binary) {
    return pd_bytes_at(binary->image.build_id.bytes, binary->image.build_id.size);
}

/* The numbers of the binaries that have samples but no usable symbols, most samples first. */
typedef PD_VECTOR(uint32_t) pd_index_list;
pd_index_list pd_binaries_missing(pd_binaries *binaries);

#endif
