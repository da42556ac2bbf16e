#include "harness/archives/listing.h"

#include "common/bytes.h"

enum { MOST_DRAWN = 12, MOST_HOPS = 8 };

const listed *listing_find(const listing *l, const char *name) {
    for (size_t i = l->count; i--;)
        if (!strcmp(l->members[i]->name, name)) return l->members[i];
    return NULL;
}

const char *listing_plain(listing *l, const char *path) {
    char *plain = fuzz_zeros(&l->c, strlen(path) + 2), *end = plain;
    for (size_t size; *path; path += size + (path[size] != 0)) {
        pd_bytes part = pd_bytes_at(path, size = strcspn(path, "/\\"));
        if (pd_bytes_are(part, "..")) {
            while (end > plain && *--end != '/') continue;
        } else if (size && !pd_bytes_are(part, ".")) {
            *end = '/';
            end = mempcpy(end + 1, path, size);
        }
    }
    *end = 0;
    return plain + (end > plain);
}

const char *listing_folder_of(listing *l, const char *name) {
    return fuzz_text(&l->c, "%.*s", (int)(listing_base_of(name) - name), name);
}

static listed *add(listing *l, const listed *archive, pd_entry_type type, const char *name) {
    REQUIRE(l->entry_count < LISTING_MOST_ENTRIES, "the listing has space");
    listed *entry = &l->entries[l->entry_count++];
    *entry = (listed){type, .archive = archive, .own_name = name, .own_target = ""};
    if (type != PD_ARCHIVE_START && type != PD_ARCHIVE_END) l->members[l->count++] = entry;
    return entry;
}

static const char *earlier_name(listing *l) {
    return l->count ? l->members[FUZZ_BELOW(&l->c, l->count)]->own_name : "perf.data";
}

/* The start of a name, which may tell its side in a comparison. */
static const char *any_word(listing *l) {
    static const char *const words[] = {"before/", "after/", "new-", "old/", "baseline/", "x/"};
    static const char *const letters[] = {"", "", "", "a", "z", "`", "{"};
    const char *letter = FUZZ_ANY(&l->c, letters);
    return fuzz_text(&l->c, "%s%s", letter, FUZZ_ANY(&l->c, words));
}

static const char *any_folder(listing *l) {
    static const char *const usual[] = {"", "", "a/", "b/", "a/b/", "ab/", "perf.data/"};
    static const char *const rare[] = {"old/", "x,y/",           "\"x\"/",
                                       "x;y/", "perf.data.old/", "1/2/3/4/5/6/7/8/9/0/1/2/3/4/"};
    fuzz_case *c = &l->c;
    if (FUZZ_ONE_IN(c, 3)) return listing_folder_of(l, earlier_name(l));
    if (FUZZ_ONE_IN(c, 32)) return fuzz_text(c, "%0*d,\"/", (int)(60 + FUZZ_BELOW(c, 120)), 0);
    return fuzz_text(c, "%s%s", FUZZ_ONE_IN(c, 3) ? FUZZ_ANY(c, rare) : "", FUZZ_ANY(c, usual));
}

static const char *any_name(listing *l) {
    static const char *const names[] = {
        "perf.data", "perf.data", "perf.data.old", "perf.data.merged", "perf-jit.data",
        "data",      "data",      "data.0",        "data.2",           "data.10",
        "data.01",   "x.data",    "._x.data",      "._perf.data",      "app"};
    static const char *const endings[] = {"", ".old", ".merged"};
    fuzz_case *c = &l->c;
    if (FUZZ_ONE_IN(c, 6)) return fuzz_text(c, "%s%s", earlier_name(l), FUZZ_ANY(c, endings));
    return fuzz_text(c, "%s%s", any_folder(l), FUZZ_ANY(c, names));
}

static void add_file(listing *l, const listed *archive, const char *name) {
    static const struct start {
        const char *text;
        pd_content kind, kind_if_lone;
    } recordings[] = {{"PERFILE2", PD_CONTENT_RECORDING, PD_CONTENT_RECORDING},
                      {"2ELIFREP", PD_CONTENT_RECORDING, PD_CONTENT_RECORDING}},
      others[] = {{"\177ELF", PD_CONTENT_ELF, PD_CONTENT_ELF},
                  {"ffffffff81000000 T _text", .kind_if_lone = PD_CONTENT_KALLSYMS},
                  {"\xef\xbb\xbf"
                   "81000000 A start",
                   .kind_if_lone = PD_CONTENT_KALLSYMS},
                  {"00007f0000001000 9 f", .kind_if_lone = PD_CONTENT_JIT_MAP},
                  {"0x7f00 0x1f f", .kind_if_lone = PD_CONTENT_JIT_MAP},
                  {.text = "c100000 t start"},
                  {.text = "c1000000 at start"}};
    fuzz_case *c = &l->c;
    listed *file = add(l, archive, FUZZ_ONE_IN(c, 32) ? PD_CLOSED_ARCHIVE : PD_STORED_FILE, name);
    if (FUZZ_ONE_IN(c, 6)) file->state = (pd_member_state)FUZZ_BELOW(c, PD_MEMBER_STATE_COUNT);
    if (file->state == PD_MEMBER_ENCRYPTED || file->state == PD_MEMBER_UNSUPPORTED ||
        FUZZ_ONE_IN(c, 12))
        return;
    struct start start = FUZZ_ONE_IN(c, 4) ? FUZZ_ANY(c, others) : FUZZ_ANY(c, recordings);
    file->content = pd_string(fuzz_text(c, "%s %zu", start.text, l->count));
    if (strncmp(listing_base_of(name), "._", 2) != 0)
        file->kind = l->trailer.is_lone ? start.kind_if_lone : start.kind;
}

/* A hard link's target is seen from the top of its archive, and a symbolic link's from its folder.
 */
static void add_link(listing *l, const listed *archive, const char *name, const char *target) {
    fuzz_case *c = &l->c;
    listed *link = add(l, archive, FUZZ_ONE_IN(c, 2) ? PD_HARD_LINK : PD_SYMBOLIC_LINK, name);
    link->own_target = target;
    if (link->type == PD_HARD_LINK || FUZZ_ONE_IN(c, 8)) return;
    if (FUZZ_ONE_IN(c, 4))
        link->own_target = fuzz_text(c, "/%s", target);
    else
        for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
            link->own_target = fuzz_text(c, "../%s", link->own_target);
}

static void add_chain_of_links(listing *l, const listed *archive) {
    const char *target = earlier_name(l), *name;
    for (size_t left = MOST_HOPS + FUZZ_BELOW(&l->c, 2); left; left--, target = name)
        add_link(l, archive, name = fuzz_text(&l->c, "link%zu", left), target);
}

/* NOLINTNEXTLINE(misc-no-recursion): one level more than an index may have. */
static void fill(listing *l, const listed *archive, size_t depth, size_t least_depth) {
    static const char *const archives[] = {"a.tar", "b.tar", "a.data"};
    fuzz_case *c = &l->c;
    l->is_malformed |= depth > PD_MAX_NESTING;
    for (size_t left = 1 + FUZZ_BELOW(c, depth ? 2 : 6); left && l->count < MOST_DRAWN; left--) {
        size_t kind = FUZZ_BELOW(c, 32);
        if (depth < least_depth || (kind >= 27 && depth < PD_MAX_NESTING)) {
            const char *name = fuzz_text(c, "%s%s", any_folder(l), FUZZ_ANY(c, archives));
            add(l, archive, PD_OPENED_ARCHIVE, name)->content = pd_string("archive");
            fill(l, add(l, archive, PD_ARCHIVE_START, name), depth + 1, least_depth);
            add(l, archive, PD_ARCHIVE_END, name);
            least_depth = 0;
        } else if (kind == 26) {
            add_chain_of_links(l, archive);
        } else if (kind == 21 && depth == 1 && strchr(archive->own_name, '/')) {
            add(l, archive, PD_STORED_FILE, "stray")->is_stray = true;
        } else if (kind >= 22) {
            add_link(l, archive, any_name(l), earlier_name(l));
        } else {
            add_file(l, archive, any_name(l));
        }
    }
}

/* The unpacker lists what an inner archive holds beside that archive. */
static const char *as_listed(listing *l, const listed *archive, const char *name) {
    for (; archive; archive = archive->archive)
        name = fuzz_text(&l->c, "%s%s", listing_folder_of(l, archive->own_name), name);
    return name;
}

static bool holds_recording(const listing *l, const listed *archive) {
    for (size_t i = 0; i < l->count; i++)
        if (l->members[i]->archive == archive && l->members[i]->is_recording) return true;
    return false;
}

static bool needs_own_folder(listing *l, const listed *archive, bool counts_loose) {
    if (!holds_recording(l, archive)) return false;
    for (const listed *other = l->entries; other < l->entries + l->entry_count; other++)
        if (other != archive && other->type == PD_ARCHIVE_START && holds_recording(l, other) &&
            !strcmp(as_listed(l, other, ""), as_listed(l, archive, "")))
            return true;
    return counts_loose && holds_recording(l, NULL);
}

/* The name of a starting mark is that of the folder in which its members land. */
static const char *placed(listing *l, const listed *archive, const char *name) {
    return fuzz_text(&l->c, "%s%s", archive ? archive->name : "", name);
}

static const listed *target_of(listing *l, const listed *link) {
    const char *target = link->own_target;
    if (link->type == PD_HARD_LINK)
        target = placed(l, link->archive, target);
    else if (*target != '/')
        target = fuzz_text(&l->c, "%s%s", listing_folder_of(l, link->name), target);
    return listing_find(l, listing_plain(l, target));
}

static void predict(listing *l, bool counts_loose) {
    listed *const end = l->entries + l->entry_count;
    for (listed *e = l->entries; e < end; e++) e->is_recording = e->kind == PD_CONTENT_RECORDING;
    for (listed *e = l->entries; e < end; e++) {
        e->name = placed(l, e->is_stray ? NULL : e->archive, e->own_name);
        if (e->type != PD_ARCHIVE_START) continue;
        e->name = needs_own_folder(l, e, counts_loose) ? fuzz_text(&l->c, "%s/", e->name)
                                                       : listing_folder_of(l, e->name);
    }
    for (listed *e = l->entries; e < end; e++) {
        e->is_replaced = listing_find(l, e->name) != e;
        e->file = e;
        for (size_t hops = 0; e->file && listing_is_link(e->file); hops++)
            e->file = hops < MOST_HOPS ? target_of(l, e->file) : NULL;
        e->kind = e->file ? e->file->kind : PD_CONTENT_OTHER;
        e->is_recording = e->kind == PD_CONTENT_RECORDING;
    }
}

static void put_entry(listing *l, tw_buffer *index, const listed *e) {
    static const char *const spellings[] = {"", "", "./", "/", "up\\../"};
    bool is_mark = e->type == PD_ARCHIVE_START || e->type == PD_ARCHIVE_END;
    const char *spelling = is_mark ? "" : spellings[tw_noise(&l->c.choices) % TW_COUNT(spellings)];
    TW_PUT(index, "1188", e->type, e->state, l->bundle->size, e->content.size);
    tw_append(index, e->content.data, e->content.size);
    tw_fill(index, 0, PD_MEMBER_HEAD - e->content.size);
    const char *name = fuzz_text(&l->c, "%s%s", spelling, e->own_name);
    tw_cstring(index, e->is_stray ? e->own_name : as_listed(l, e->archive, name));
    tw_cstring(index,
               e->type == PD_HARD_LINK ? as_listed(l, e->archive, e->own_target) : e->own_target);
    tw_append(l->bundle, e->content.data, e->content.size);
}

/* The target of the last entry, which is a file, brings the index up to `least_size`. */
static void write_bundle(listing *l, size_t least_size) {
    tw_buffer *index = fuzz_buffer(&l->c, false);
    l->bundle = fuzz_buffer(&l->c, false);
    for (size_t i = 0; i < l->entry_count; i++) put_entry(l, index, &l->entries[i]);
    if (index->size < least_size) {
        index->size--;
        tw_fill(index, 'x', least_size - index->size - 1);
        tw_uint(index, 1, 0);
    }
    l->is_malformed |= index->size > PD_MAX_INDEX || l->count > PD_MAX_MEMBERS;
    l->trailer.index_size = index->size;
    uint8_t end[PD_LEDGER_SIZE + PD_TRAILER_SIZE];
    pd_byte_writer w = pd_byte_writer_over(end, sizeof end);
    pd_write_index_trailer(&w, &l->trailer);
    fuzz_put_bytes(l->bundle, index);
    tw_append(l->bundle, end, w.used);
}

void generate_listing(listing *l, tw_choices choices, bool counts_loose) {
    enum {
        RIVALS = 22,
        DEEP = 26,
        BAD_TYPE,
        BAD_STATE,
        STRAY_END,
        MANY_MEMBERS,
        LARGE_INDEX,
        EDGES
    };
    *l = (listing){.c.choices = choices, .trailer = {.format = "tar"}};
    fuzz_case *c = &l->c;
    size_t edge = FUZZ_BELOW(c, EDGES), beyond = FUZZ_BELOW(c, 2);
    l->trailer.is_lone = FUZZ_ONE_IN(c, 16);
    l->trailer.has_ledger = FUZZ_ONE_IN(c, 2);
    if (l->trailer.has_ledger) l->trailer.ledger = (pd_ledger){100, 200, FUZZ_BELOW(c, 40)};
    if (edge >= RIVALS && edge < DEEP)
        for (int i = 0; i < 2; i++) add_file(l, NULL, fuzz_text(c, "%sperf.data", any_word(l)));
    else
        fill(l, NULL, 0, edge == DEEP ? PD_MAX_NESTING + beyond : 0);
    l->is_malformed |= edge == BAD_TYPE || edge == BAD_STATE || edge == STRAY_END;
    if (edge == BAD_TYPE) add(l, NULL, PD_ENTRY_TYPE_COUNT, "last");
    if (edge == BAD_STATE) add(l, NULL, PD_STORED_FILE, "last")->state = PD_MEMBER_STATE_COUNT;
    if (edge == STRAY_END) add(l, NULL, PD_ARCHIVE_END, "last");
    if (edge == LARGE_INDEX) add(l, NULL, PD_STORED_FILE, "last");
    while (edge == MANY_MEMBERS && fuzz_is_tiny() && l->count < PD_MAX_MEMBERS + beyond)
        add(l, NULL, PD_STORED_FILE, "last");
    if (edge == RIVALS - 1)
        l->trailer.ending = (pd_bundle_ending)FUZZ_BELOW(c, PD_BUNDLE_ENDING_COUNT);
    predict(l, counts_loose);
    write_bundle(l, edge == LARGE_INDEX && fuzz_is_tiny() ? PD_MAX_INDEX + beyond : 0);
}
