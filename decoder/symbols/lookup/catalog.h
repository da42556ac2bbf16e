/* Finds symbol files among the members of bundles: by content and build id, or else by name. */
#ifndef PD_SYMBOLS_LOOKUP_CATALOG_H
#define PD_SYMBOLS_LOOKUP_CATALOG_H

#include "base/table.h"
#include "bundle/branches.h"
#include "bundle/input.h"
#include "symbols/elf/elf.h"
#include "symbols/lookup/query.h"

typedef struct pd_catalog_item {
    pd_member *member;
    uint32_t bundle; /* the host's number for it */
    bool is_lone;    /* the user picked this one file */
    /* The items before it with the same short name, and with the same build id; or PD_NONE. */
    uint32_t same_name, same_id;
    /* In an input: its branch, and the item before it with the same short name there. */
    uint32_t branch, same_name_in_branch;

    bool was_offered;   /* to a search, which has named any damage */
    bool is_identified; /* the next four have been read from the file */
    bool is_debug_file;
    uint8_t word;
    pd_file_damage damage;
    pd_build_id build_id;
} pd_catalog_item;

typedef struct pd_catalog {
    const pd_file_provider *provider;
    const pd_job_input *input; /* if that is the one bundle in it; else NULL */
    pd_region *region;         /* must be entered for the functions that find */
    PD_VECTOR(pd_catalog_item) items;
    pd_index_list kallsyms, jit_maps, lone_jitdumps;
    pd_interner keys;    /* short names and build ids */
    pd_table last_items; /* by the number of such a key */
    pd_branches branches;
    size_t compressed_modules;
    bool has_all_ids;
    pd_buffer scratch;
} pd_catalog;

/* As far as its first bytes and its name show. A compressed file may turn out to be one later. */
bool pd_is_symbol_file(const pd_member *member);

/* The bundle must last. */
void pd_catalog_add(pd_catalog *catalog, pd_bundle *bundle, uint32_t number);

/* Puts first the files that lie nearest to the input's chosen recording. */
void pd_catalog_begin_recording(pd_catalog *catalog);

/* Each JIT map that the recording may use, from number 0 on; then NULL. */
pd_catalog_item *pd_catalog_jit_map(const pd_catalog *catalog, size_t number);

/* These give the query's candidate, or NULL. The first is cheap. The second finds a file under any
 * name, for which it has to read them all once. */
pd_catalog_item *pd_catalog_find(pd_catalog *catalog, const pd_file_query *query);
pd_catalog_item *pd_catalog_find_renamed(pd_catalog *catalog, const pd_file_query *query);

PD_MUST_USE bool pd_catalog_open(const pd_catalog *catalog, const pd_catalog_item *item,
                                 pd_symbol_file *file);

/* The message starts with `words` and `name`. */
void pd_report_damaged_file(pd_context *cx, const char *words, pd_bytes name,
                            pd_file_damage damage);

#endif
