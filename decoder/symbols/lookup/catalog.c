#include "symbols/lookup/catalog.h"

#include <inttypes.h>
#include <stdio.h>

#include "bundle/choose.h"
#include "common/cursor.h"
#include "symbols/elf/headers.h"
#include "symbols/lookup/names.h"

/* A bundle could give all its members one name. */
enum { MOST_NAMESAKES = 256 };

typedef enum key_kind { NAME_KEY, ID_KEY } key_kind;

static uint32_t last_with(const pd_catalog *catalog, key_kind kind, pd_bytes key) {
    return pd_table_get(&catalog->last_items, kind,
                        pd_interned(catalog->lender->cx, &catalog->keys, key));
}

/* Returns the item that was the last with this key until now. */
static uint32_t file_under(pd_catalog *catalog, key_kind kind, pd_bytes key, size_t item) {
    pd_context *cx = catalog->lender->cx;
    uint32_t before = last_with(catalog, kind, key), number = pd_intern(cx, &catalog->keys, key);
    if (number != PD_NONE)
        PD_IGNORE(pd_table_put(cx, &catalog->last_items, kind, number, (uint32_t)item));
    return before;
}

static pd_bytes id_key(const pd_build_id *id) {
    return pd_bytes_at(id->bytes, sizeof id->bytes);
}

void pd_catalog_add(pd_catalog *catalog, pd_bundle *bundle, uint32_t number) {
    pd_context *cx = catalog->lender->cx;
    for (size_t i = 0; i < bundle->members.count; i++) {
        pd_member *member = &PD_AT(&bundle->members, i);
        if (member->content <= PD_CONTENT_RECORDING || member->state > PD_MEMBER_CUT) continue;
        uint32_t index = (uint32_t)catalog->items.count;
        pd_catalog_item item = {member,  number,  bundle->trailer.is_lone,
                                PD_NONE, PD_NONE, .is_identified = false};
        if (!PD_APPEND(cx, &catalog->items, item)) return;
        if (member->is_replaced) continue; /* only its build id can lead to it */
        PD_LAST(&catalog->items).same_name = file_under(
            catalog, NAME_KEY, pd_short_name(cx, &catalog->scratch, member->name), index);
        if (member->content == PD_CONTENT_KALLSYMS)
            PD_IGNORE(PD_APPEND(cx, &catalog->kallsyms, index));
        if (member->content == PD_CONTENT_JIT_MAP)
            PD_IGNORE(PD_APPEND(cx, &catalog->jit_maps, index));
        if (member->content == PD_CONTENT_JITDUMP && item.is_lone)
            PD_IGNORE(PD_APPEND(cx, &catalog->lone_jitdumps, index));
    }
}

bool pd_catalog_open(const pd_catalog *catalog, const pd_catalog_item *item, pd_lent_file *file) {
    const pd_member *member = item->member;
    pd_file_request request = {.kind =
                                   member->listed_as.size ? PD_FILE_MEMBER : PD_FILE_SYMBOL_BUNDLE,
                               .candidate = item->bundle};
    if (catalog->input)
        *file = catalog->input->unpacked;
    else if (!pd_lent_file_open(catalog->lender, &request, member->listed_as, file))
        return false;
    if (catalog->input || !member->listed_as.size) pd_lent_file_narrow(file, member->bytes);
    file->info.build_id =
        item->member->content == PD_CONTENT_KALLSYMS ? item->build_id : (pd_build_id){0};
    return true;
}

static bool is_elf(const pd_catalog_item *item) {
    return item->member->content == PD_CONTENT_ELF ||
           item->member->content == PD_CONTENT_PACKED_MODULE;
}

static void identify(const pd_catalog *catalog, pd_catalog_item *item) {
    if (item->is_identified || !is_elf(item)) return;
    item->is_identified = true;
    pd_lent_file file;
    pd_elf elf;
    if (!pd_catalog_open(catalog, item, &file) || !pd_elf_open(&file, &elf)) return;
    item->is_debug_file = elf.is_debug_file;
    item->word = (uint8_t)elf.word;
    item->build_id = elf.build_id;
    pd_elf_close(&elf);
}

static bool may_be_one_build(const pd_catalog_item *a, const pd_catalog_item *b) {
    if (a->build_id.size || b->build_id.size) return pd_build_id_fits(&a->build_id, &b->build_id);
    return a->is_debug_file != b->is_debug_file || a->member->bytes.size == b->member->bytes.size;
}

struct namesakes {
    pd_catalog_item *items[MOST_NAMESAKES];
    size_t count;
};

static void list_namesakes(pd_catalog *catalog, pd_bytes path, struct namesakes *found) {
    uint32_t next =
        last_with(catalog, NAME_KEY, pd_short_name(catalog->lender->cx, &catalog->scratch, path));
    for (found->count = 0; next != PD_NONE && found->count < MOST_NAMESAKES; found->count++) {
        found->items[found->count] = &PD_AT(&catalog->items, next);
        next = found->items[found->count]->same_name;
    }
}

/* A bundle with two recordings has each one's files in its folder. */
static bool is_beside_recording(const pd_catalog *catalog, const pd_catalog_item *item) {
    if (!catalog->input) return false;
    pd_bytes folder = pd_directory_name(pd_recording_name(catalog->input->chosen));
    pd_cursor name = pd_cursor_over(item->member->name, false);
    return pd_bytes_equal(pd_take_bytes(&name, folder.size), folder) && pd_accept(&name, "/");
}

/* With no build id to go by, only those stay whose paths are most like the recorded one. */
static void keep_closest(pd_catalog *catalog, pd_bytes path, uint8_t word,
                         struct namesakes *found) {
    size_t kept = 0, best = 0;
    for (size_t i = 0; i < found->count; i++) {
        pd_catalog_item *item = found->items[i];
        identify(catalog, item);
        size_t shared =
            2 * pd_shared_components(pd_original_path(path), pd_original_path(item->member->name)) +
            is_beside_recording(catalog, item);
        if ((word && item->word != word) || shared < best) continue;
        if (shared > best) kept = 0;
        best = shared;
        found->items[kept++] = item;
    }
    found->count = kept;
    for (size_t i = 1; i < kept && found->count; i++) {
        if (may_be_one_build(found->items[0], found->items[i])) continue;
        pd_report(catalog->lender->cx, PD_CODE_AMBIGUOUS_SYMBOLS, pd_at(0),
                  "the recording does not say whether %.*s is %.*s or %.*s, so neither was used",
                  PD_TEXT(path), PD_TEXT(found->items[i]->member->name),
                  PD_TEXT(found->items[0]->member->name));
        found->count = 0;
    }
}

static pd_catalog_item *find_named(pd_catalog *catalog, const pd_file_query *query, pd_bytes path) {
    struct namesakes found;
    list_namesakes(catalog, path, &found);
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

/* A system has thousands of compressed modules, and they keep their names. */
static void read_all_ids(pd_catalog *catalog) {
    catalog->has_all_ids = true;
    for (size_t i = 0; i < catalog->items.count && !catalog->lender->cx->stopped; i++) {
        pd_catalog_item *item = &PD_AT(&catalog->items, i);
        if (item->member->content != PD_CONTENT_ELF || item->member->is_link) continue;
        identify(catalog, item);
        if (item->build_id.size)
            item->same_id = file_under(catalog, ID_KEY, id_key(&item->build_id), i);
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
