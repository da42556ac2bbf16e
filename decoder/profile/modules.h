/* Adds a module to the profile for each mapped image that a sample reaches, with its build id. */
#ifndef PD_PROFILE_MODULES_H
#define PD_PROFILE_MODULES_H

#include "base/interner.h"
#include "profile/model.h"
#include "reader/reader.h"
#include "timeline/processes.h"

/* Start one with its first four members. */
typedef struct pd_module_finder {
    pd_profile *profile;
    const pd_reader *reader;
    pd_process_table *processes;
    pd_symbols *symbols;
    PD_VECTOR(pd_module_symbols *) symbols_of_module;
    pd_index_list of_image; /* PD_UNKNOWN_MODULE until a sample reaches the image */
    pd_table of_symbols;
    /* An index of the recording's build ids, by file name. */
    pd_interner id_names;
    pd_table id_of_name;
    size_t ids_indexed;
    /* For the build ids in the kernel's maps: which image has each, unless several do. */
    pd_interner map_ids;
    pd_table owner_of_map_id;
    uint32_t images_indexed;
} pd_module_finder;

/* Call it first. False if there is no memory. */
PD_MUST_USE bool pd_add_unknown_module(pd_module_finder *finder);

/* NULL if no file could have the module's names. */
static inline pd_module_symbols *pd_symbols_of_module(const pd_module_finder *finder,
                                                      uint32_t module) {
    return PD_AT(&finder->symbols_of_module, module);
}

uint32_t pd_module_add(pd_module_finder *finder, uint32_t image);

/* Sets pd_module.is_replaced, which is certain only after the last record. */
void pd_find_replaced_modules(pd_module_finder *finder);

static inline bool pd_has_module(const pd_module_finder *finder, uint32_t image) {
    return image < finder->of_image.count && PD_AT(&finder->of_image, image);
}

/* The module that `map` shows. `map` may be NULL. */
static inline uint32_t pd_module_of_map(pd_module_finder *finder, const pd_map *map) {
    if (!map) return PD_UNKNOWN_MODULE;
    if (pd_has_module(finder, map->image)) return PD_AT(&finder->of_image, map->image);
    return pd_module_add(finder, map->image);
}

#endif
