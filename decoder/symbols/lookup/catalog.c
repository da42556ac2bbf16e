#include "symbols/lookup/catalog.h"

#include <inttypes.h>
#include <stdio.h>

#include "bundle/choose.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "common/paths.h"
#include "symbols/elf/headers.h"
#include "symbols/lookup/names.h"

/* A bundle could give all its members one name. */
enum { MOST_WITH_ONE_NAME = PD_OR_TINY(256, 4) };

/* A system has thousands of compressed modules, and they keep their names. Only so many are
 * decompressed just to learn their build ids. */
enum { MOST_RENAMED_MODULES = PD_OR_TINY(64, 2) };

/* The kinds of key. A name within a branch has the last, plus the number of the branch. */
enum { NAME_KEY, ID_KEY, BRANCH_KEY };

static uint32_t last_with(const pd_catalog *catalog, uint32_t kind, pd_bytes key) {
    return pd_table_get(&catalog->last_items, kind,
                        pd_interned(catalog->provider->cx, &catalog->keys, key));
}

/* Returns the item that was the last with this key until now. */
static uint32_t file_under(pd_catalog *catalog, uint32_t kind, pd_bytes key, size_t item) {
    pd_context *cx = catalog->provider->cx;
    uint32_t before = last_with(catalog, kind, key), number = pd_intern(cx, &catalog->keys, key);
    if (number != PD_NONE)
        PD_IGNORE(pd_table_put(cx, &catalog->last_items, kind, number, (uint32_t)item));
    return before;
}

static pd_bytes id_key(const pd_build_id *id) {
    return pd_bytes_at(id->bytes, sizeof id->bytes);
}

static bool is_readable(const pd_member *member) {
    return member->state == PD_MEMBER_WHOLE || member->state == PD_MEMBER_CUT;
}

bool pd_is_symbol_file(const pd_member *member) {
    return is_readable(member) && member->content != PD_CONTENT_OTHER &&
           member->content != PD_CONTENT_RECORDING;
}

/* perf's cache keeps a compressed module as "PATH/BUILD-ID/elf", and a sender may call it anything.
 * A member that was replaced has been decompressed already. */
static bool may_be_compressed_elf(const pd_member *member) {
    return is_readable(member) && member->content == PD_CONTENT_OTHER && member->bytes.size &&
           !member->is_replaced;
}

static bool is_compressed_module(const pd_catalog_item *item) {
    return item->member->content == PD_CONTENT_PACKED_MODULE;
}

static void add_item(pd_catalog *catalog, pd_catalog_item item) {
    pd_context *cx = catalog->provider->cx;
    const pd_member *member = item.member;
    uint32_t index = (uint32_t)catalog->items.count;
    /* Only its build id can lead to a member that was replaced. */
    if (!PD_APPEND(cx, &catalog->items, item) || member->is_replaced) return;
    pd_bytes name = pd_short_name(cx, &catalog->scratch, member->name);
    if (member->content == PD_CONTENT_OTHER && !pd_ends_with(name, ".ko")) return;
    pd_catalog_item *filed = &PD_LAST(&catalog->items);
    filed->same_name = file_under(catalog, NAME_KEY, name, index);
    if (catalog->input) {
        filed->branch = pd_branch_of(cx, &catalog->branches, member);
        filed->same_name_in_branch = file_under(catalog, BRANCH_KEY + filed->branch, name, index);
    }
    catalog->compressed_modules += is_compressed_module(&item);
    if (member->content == PD_CONTENT_KALLSYMS) PD_IGNORE(PD_APPEND(cx, &catalog->kallsyms, index));
    if (member->content == PD_CONTENT_JIT_MAP && !pd_packed_path(member->name).size)
        PD_IGNORE(PD_APPEND(cx, &catalog->jit_maps, index));
    if (member->content == PD_CONTENT_JITDUMP && item.is_lone)
        PD_IGNORE(PD_APPEND(cx, &catalog->lone_jitdumps, index));
}

void pd_catalog_add(pd_catalog *catalog, pd_bundle *bundle, uint32_t number) {
    pd_context *cx = catalog->provider->cx;
    pd_region *outer = pd_enter_region(cx, catalog->region);
    if (catalog->input) pd_find_branches(cx, bundle, &catalog->branches);
    for (size_t i = 0; i < bundle->members.count && !cx->stopped; i++) {
        pd_member *member = &PD_AT(&bundle->members, i);
        if (pd_is_symbol_file(member) || may_be_compressed_elf(member))
            add_item(catalog, (pd_catalog_item){member, number, bundle->trailer.is_lone, PD_NONE,
                                                PD_NONE, .is_identified = false});
    }
    pd_enter_region(cx, outer);
}

static size_t nearness(const pd_catalog *catalog, const pd_catalog_item *item) {
    return pd_nearness(&catalog->branches, item->branch);
}

/* Recordings that are compared often share the files that came with one of them. Those that are
 * merged come from many machines, so one's file may serve another only if a build id vouches. */
static bool may_use_by_name(const pd_catalog *catalog, const pd_catalog_item *item) {
    return !catalog->input || !catalog->input->is_merged || nearness(catalog, item);
}

static int by_nearness(const void *a, const void *b, void *context) {
    const pd_catalog *catalog = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = pd_order(nearness(catalog, &PD_AT(&catalog->items, second)),
                         nearness(catalog, &PD_AT(&catalog->items, first)));
    return order ? order : pd_order(first, second);
}

void pd_catalog_begin_recording(pd_catalog *catalog) {
    pd_context *cx = catalog->provider->cx;
    pd_choose_branches(cx, &catalog->branches, catalog->input->chosen);
    PD_IGNORE(PD_SORT(cx, &catalog->kallsyms, by_nearness, catalog) &&
              PD_SORT(cx, &catalog->jit_maps, by_nearness, catalog));
}

pd_catalog_item *pd_catalog_jit_map(const pd_catalog *catalog, size_t number) {
    if (number >= catalog->jit_maps.count) return NULL;
    pd_catalog_item *item = &PD_AT(&catalog->items, PD_AT(&catalog->jit_maps, number));
    return may_use_by_name(catalog, item) ? item : NULL;
}

bool pd_catalog_open(const pd_catalog *catalog, const pd_catalog_item *item, pd_symbol_file *file) {
    const pd_member *member = item->member;
    pd_file_request request = {.kind =
                                   member->listed_as.size ? PD_FILE_MEMBER : PD_FILE_SYMBOL_BUNDLE,
                               .candidate = item->bundle};
    if (catalog->input)
        *file = catalog->input->unpacked;
    else if (!pd_symbol_file_open(catalog->provider, &request, member->listed_as, file))
        return false;
    if (catalog->input || !member->listed_as.size) pd_symbol_file_narrow(file, member->bytes);
    file->info.build_id =
        item->member->content == PD_CONTENT_KALLSYMS ? item->build_id : (pd_build_id){0};
    return true;
}

static bool may_be_elf(const pd_catalog_item *item) {
    return item->member->content == PD_CONTENT_ELF || item->member->content == PD_CONTENT_OTHER ||
           is_compressed_module(item);
}

static void identify(const pd_catalog *catalog, pd_catalog_item *item) {
    if (item->is_identified || !may_be_elf(item)) return;
    item->is_identified = true;
    pd_symbol_file file;
    pd_elf elf;
    if (!pd_catalog_open(catalog, item, &file)) return;
    bool is_open = pd_elf_open(&file, &elf);
    if (elf.word || item->member->content != PD_CONTENT_OTHER) item->damage = elf.damage;
    if (!is_open) return;
    item->is_debug_file = elf.is_debug_file;
    item->word = (uint8_t)elf.word;
    item->build_id = elf.build_id;
    pd_elf_close(&elf);
}

static bool may_be_one_build(const pd_catalog_item *a, const pd_catalog_item *b) {
    if (a->build_id.size || b->build_id.size) return pd_build_id_fits(&a->build_id, &b->build_id);
    return a->is_debug_file != b->is_debug_file || a->member->bytes.size == b->member->bytes.size;
}

struct same_name_files {
    pd_catalog_item *items[MOST_WITH_ONE_NAME];
    size_t count;
};

static void list_same_name_files(pd_catalog *catalog, uint32_t kind, pd_bytes name,
                                 struct same_name_files *found) {
    for (uint32_t next = last_with(catalog, kind, name);
         next != PD_NONE && found->count < MOST_WITH_ONE_NAME;) {
        pd_catalog_item *item = found->items[found->count++] = &PD_AT(&catalog->items, next);
        next = kind == NAME_KEY ? item->same_name : item->same_name_in_branch;
    }
}

/* `pack` knew what each of its files was for, so nothing is guessed of those: one serves its own
 * path and no other. */
static bool is_packed_for_another(pd_catalog *catalog, const pd_catalog_item *item, pd_bytes path) {
    pd_bytes packed = pd_packed_path(item->member->name);
    if (!packed.size) return false;
    pd_bytes plain = pd_plain_path(catalog->provider->cx, &catalog->scratch, pd_string(""), path);
    return !pd_bytes_equal(pd_original_path(packed), pd_original_path(plain));
}

/* With no build id to go by, only those stay whose paths are most like the recorded one, and of
 * these the nearest to the recording. */
static void keep_closest(pd_catalog *catalog, pd_bytes path, uint8_t word,
                         struct same_name_files *found) {
    size_t kept = 0, best = 0;
    for (size_t i = 0; i < found->count; i++) {
        pd_catalog_item *item = found->items[i];
        if (is_packed_for_another(catalog, item, path)) continue;
        identify(catalog, item);
        size_t shared =
            pd_shared_components(pd_original_path(path), pd_original_path(item->member->name));
        shared = shared * (PD_MAX_BRANCH_DEPTH + 1) + nearness(catalog, item);
        if ((word && item->word != word) || shared < best) continue;
        if (shared > best) kept = 0;
        best = shared;
        found->items[kept++] = item;
        /* A program comes before its debug file, which only the program's debug link vouches for.
         */
        if (item->is_debug_file || !found->items[0]->is_debug_file) continue;
        found->items[kept - 1] = found->items[0];
        found->items[0] = item;
    }
    found->count = kept;
    for (size_t i = 1; i < kept && found->count; i++) {
        if (may_be_one_build(found->items[0], found->items[i])) continue;
        pd_report(catalog->provider->cx, PD_CODE_AMBIGUOUS_SYMBOLS, pd_at(0),
                  "the recording does not say whether %.*s is %.*s or %.*s, so neither was used",
                  PD_TEXT(path), PD_TEXT(found->items[i]->member->name),
                  PD_TEXT(found->items[0]->member->name));
        found->count = 0;
    }
}

static pd_catalog_item *find_named(pd_catalog *catalog, const pd_file_query *query, pd_bytes path) {
    struct same_name_files found;
    found.count = 0;
    pd_bytes name = pd_short_name(catalog->provider->cx, &catalog->scratch, path);
    for (size_t i = catalog->branches.chosen.count; i-- && !query->build_id.size;)
        list_same_name_files(catalog, BRANCH_KEY + PD_AT(&catalog->branches.chosen, i), name,
                             &found);
    if (!found.count && (query->build_id.size || !catalog->input || !catalog->input->is_merged))
        list_same_name_files(catalog, NAME_KEY, name, &found);
    if (!query->build_id.size) keep_closest(catalog, path, query->word, &found);
    return query->candidate < found.count ? found.items[query->candidate] : NULL;
}

/* `perf record --kcore` copies kallsyms into the recording's directory, so it is that kernel's. */
static pd_build_id kernel_of(const pd_catalog *catalog, pd_bytes path,
                             const pd_build_id *recorded) {
    pd_bytes directory = pd_directory_name(path);
    bool is_recorders = catalog->input && pd_bytes_are(pd_base_name(directory), "kcore_dir") &&
                        pd_bytes_equal(pd_directory_name(directory),
                                       pd_directory_name(catalog->input->chosen->name));
    return is_recorders ? *recorded : pd_build_id_in_path(path);
}

static pd_catalog_item *find_kallsyms(pd_catalog *catalog, const pd_file_query *query,
                                      bool of_known_kernel) {
    uint32_t passed = 0;
    for (size_t i = 0; i < catalog->kallsyms.count; i++) {
        pd_catalog_item *item = &PD_AT(&catalog->items, PD_AT(&catalog->kallsyms, i));
        item->build_id = kernel_of(catalog, item->member->name, &query->build_id);
        if (!item->build_id.size && !may_use_by_name(catalog, item)) continue;
        if ((item->build_id.size > 0) == of_known_kernel && passed++ == query->candidate)
            return item;
    }
    return NULL;
}

pd_catalog_item *pd_catalog_find(pd_catalog *catalog, const pd_file_query *query) {
    if (query->kind == PD_FILE_KALLSYMS) return find_kallsyms(catalog, query, true);
    if (query->kind == PD_FILE_ELF) return find_named(catalog, query, query->path);
    char path[32];
    (void)snprintf(path, sizeof path, "/tmp/perf-%" PRId32 ".map", query->pid);
    return find_named(catalog, query, pd_string(path));
}

void pd_report_damaged_file(pd_context *cx, const char *words, pd_bytes name,
                            pd_file_damage damage) {
    if (damage.fault == PD_FILE_CUT)
        pd_report_each(cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0), 0,
                       "%s%.*s is cut short at byte %s, so names may be missing", words,
                       PD_TEXT(name), pd_group_digits(damage.size).text);
    else
        pd_report_each(cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0), 0,
                       "%s%.*s cannot be decompressed, so it was not used", words, PD_TEXT(name));
}

static void read_all_ids(pd_catalog *catalog) {
    pd_context *cx = catalog->provider->cx;
    catalog->has_all_ids = true;
    for (size_t i = 0; i < catalog->items.count && !cx->stopped; i++) {
        pd_catalog_item *item = &PD_AT(&catalog->items, i);
        if (!may_be_elf(item) || item->member->is_link ||
            (is_compressed_module(item) && catalog->compressed_modules > MOST_RENAMED_MODULES))
            continue;
        identify(catalog, item);
        if (item->build_id.size)
            item->same_id = file_under(catalog, ID_KEY, id_key(&item->build_id), i);
        else if (item->damage.fault && !item->was_offered)
            pd_report_damaged_file(cx, "", item->member->name, item->damage);
    }
}

pd_catalog_item *pd_catalog_find_renamed(pd_catalog *catalog, const pd_file_query *query) {
    if (query->kind == PD_FILE_KALLSYMS) return find_kallsyms(catalog, query, false);
    if (pd_ends_with(query->path, ".dump") && catalog->lone_jitdumps.count == 1 &&
        !query->candidate)
        return &PD_AT(&catalog->items, PD_AT(&catalog->lone_jitdumps, 0));
    if (!query->build_id.size) return NULL;
    if (!catalog->has_all_ids) read_all_ids(catalog);
    uint32_t next = last_with(catalog, ID_KEY, id_key(&query->build_id));
    for (uint32_t i = 0; i < query->candidate && next != PD_NONE; i++)
        next = PD_AT(&catalog->items, next).same_id;
    return next == PD_NONE ? NULL : &PD_AT(&catalog->items, next);
}
