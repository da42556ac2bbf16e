#include "harness/archives/tree.h"

#include <stdarg.h>
#include <stdio.h>

#include "support/checks/require.h"

enum { MOST_IN_ONE = 24, MOST_OTHERS = 18, LONGEST_NAME = 300, COST_OF_STREAM = 4096 };

typedef struct archive {
    archive_tree *tree;
    const char *folder; /* in which its members land, with a slash unless it is the top */
    unsigned depth;     /* from 1 */
    bool is_zip;
    size_t layers;
    archive_member members[MOST_IN_ONE];
    tree_member *listed[MOST_IN_ONE]; /* NULL for a folder */
    size_t count;
} archive;

/* Where the recording goes. */
typedef struct placement {
    const tw_image *recording; /* or NULL */
    unsigned depth;
} placement;

PD_PRINTF(2) static const char *text_of(archive_tree *tree, const char *format, ...) {
    char text[4 * LONGEST_NAME];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return tw_keep(tree->pool, text, strlen(text));
}

/* It frees the buffer. */
static pd_bytes kept(archive_tree *tree, tw_buffer *bytes) {
    pd_bytes copy = {tw_keep(tree->pool, bytes->data, bytes->size), bytes->size};
    tw_release(bytes);
    return copy;
}

/* Of any length up to `longest`, and unlike any other in the tree. */
static const char *any_name(archive_tree *tree, size_t longest) {
    tw_choices *choices = tree->choices;
    size_t size = tw_below(choices, tw_one_in(choices, 2) ? longest : 12);
    size_t slash_odds = 2 << tw_below(choices, 7);
    char name[LONGEST_NAME + 1] = "";
    for (size_t i = 0; i < size; i++) {
        bool is_slash =
            i && name[i - 1] != '/' && i + 64 > size && tw_noise(choices) % slash_odds == 0;
        name[i] = (char)(is_slash ? '/' : 'e' + tw_noise(choices) % 20);
    }
    return text_of(tree, "%s%s%zu", name, tw_one_in(choices, 8) ? " \xc3\xa9" : "", tree->count);
}

/* It starts as no format does, and may have a run of zeros, which the unpacker does not write. */
static pd_bytes any_content(archive_tree *tree) {
    tw_choices *choices = tree->choices;
    tw_buffer content = {0};
    tw_uint(&content, 1, 'x');
    for (size_t runs = tw_below(choices, 4); runs; runs--) {
        size_t size = tw_below(choices, tw_one_in(choices, 2) ? 600 : 16);
        if (tw_one_in(choices, 2))
            tw_fill(&content, 0, size);
        else
            for (size_t i = 0; i < size; i += 8)
                tw_uint(&content, tw_least(size - i, 8), tw_noise(choices));
    }
    return kept(tree, &content);
}

static tree_member *list(archive_tree *tree, const char *name, member_kind kind, pd_bytes content) {
    REQUIRE(tree->count < TREE_MOST_MEMBERS, "the tree has space");
    tree->members[tree->count] = (tree_member){name, kind, content, .end = SIZE_MAX};
    return &tree->members[tree->count++];
}

/* The archive spells the name in one of several ways. */
static archive_member *add(archive *a, const char *name, member_kind kind, pd_bytes content) {
    static const char *const starts[] = {"", "", "", "./", "/", "up/../"};
    archive_tree *tree = a->tree;
    REQUIRE(a->count < MOST_IN_ONE, "the archive has space");
    if (kind != FOLDER)
        a->listed[a->count] = list(tree, text_of(tree, "%s%s", a->folder, name), kind, content);
    name = text_of(tree, "%s%s%s", TW_ANY(tree->choices, starts), name, kind == FOLDER ? "/" : "");
    a->members[a->count] = (archive_member){kind, name, .content = content};
    return &a->members[a->count++];
}

/* Only its central directory tells of a zip's links, and in a compressed zip that comes too late.
 */
static bool may_have_links(const archive *a) {
    return !a->is_zip || !a->layers;
}

static void add_link(archive *a, const char *name, const char *target) {
    bool is_hard = !a->is_zip && tw_one_in(a->tree->choices, 2);
    const char *spelled = target;
    size_t slashes = 0;
    for (const char *at = name; *at; at++) slashes += *at == '/';
    for (size_t i = 0; !is_hard && i < slashes; i++) spelled = text_of(a->tree, "../%s", spelled);
    add(a, name, is_hard ? HARD_LINK : SYMBOLIC_LINK, (pd_bytes){0})->target = spelled;
    a->listed[a->count - 1]->target = text_of(a->tree, "%s%s", a->folder, target);
}

static compression add_layer(archive_tree *tree, tw_buffer *bytes) {
    tree->least_charge += bytes->size;
    tree->most_charge += bytes->size;
    compression used = compress_any(bytes, tree->choices);
    tree->least_charge += (used.streams - 1) * COST_OF_STREAM;
    tree->most_charge += 2 * used.streams * COST_OF_STREAM; /* a skippable frame is one too */
    return used;
}

static void add_compressed_file(archive *a, const char *name, pd_bytes content) {
    archive_tree *tree = a->tree;
    tw_buffer bytes = {0};
    tw_append(&bytes, content.data, content.size);
    const char *suffix = add_layer(tree, &bytes).suffix;
    add(a, text_of(tree, "%s.%s", name, suffix), REGULAR_FILE, kept(tree, &bytes));
    list(tree, text_of(tree, "%s%s", a->folder, name), REGULAR_FILE, content);
}

static void add_file_with_leading_hole(archive *a, const char *name) {
    tw_buffer bytes = {0};
    tw_fill(&bytes, 0, 4 + tw_below(a->tree->choices, 300));
    pd_bytes rest = any_content(a->tree);
    tw_append(&bytes, rest.data, rest.size - 1);
    add(a, name, REGULAR_FILE, kept(a->tree, &bytes));
}

/* Files that look like archives, and that must stay as they are. */
static void add_look_alike(archive *a) {
    archive_tree *tree = a->tree;
    archive_member inner = {REGULAR_FILE, "inner", .content = any_content(tree)};
    tw_buffer bytes = {0};
    tw_append(&bytes, inner.content.data, inner.content.size);
    const char *name = text_of(tree, "%zu.tar", tree->count);
    switch (tw_below(tree->choices, 5)) {
    case 0:
        name = text_of(tree, "%zu.apk", tree->count);
        bytes.size = 0;
        write_zip(&bytes, &inner, 1, tree->choices);
        break;
    case 1:
        name = text_of(tree, "%zu.ko.gz", tree->count), compress_any(&bytes, tree->choices);
        break;
    case 2: name = text_of(tree, "._%s", name), compress_any(&bytes, tree->choices); break;
    case 3: tw_splice(&bytes, 0, 0, TW_BYTES("BZh9")); break;
    default: break;
    }
    add(a, name, REGULAR_FILE, kept(tree, &bytes));
}

static void add_unreadable(archive *a, const char *name) {
    archive_member *member = add(a, name, REGULAR_FILE, (pd_bytes){0});
    member->content = any_content(a->tree);
    member->state = a->listed[a->count - 1]->state =
        tw_one_in(a->tree->choices, 2) ? PD_MEMBER_ENCRYPTED : PD_MEMBER_UNSUPPORTED;
}

/* In a zip a folder may have data. Where the unpacker cannot seek past that, it must charge as much
 * as the data could inflate to. */
static void add_folder(archive *a, const char *name) {
    enum { SIZE = 40, EMPTY_MEMBER = 32, MOST_ADDED = 64, DEFLATE_RATIO = 1032 };
    archive_tree *tree = a->tree;
    tw_buffer data = {0};
    if (a->is_zip && tw_noise(tree->choices) % 2) {
        while (data.size < SIZE) tw_uint(&data, 8, tw_noise(tree->choices));
        tree->least_charge += a->layers ? (SIZE - EMPTY_MEMBER) * DEFLATE_RATIO : 0;
        tree->most_charge += (SIZE + MOST_ADDED) * DEFLATE_RATIO;
    }
    add(a, name, FOLDER, kept(tree, &data));
}

static void add_other(archive *a) {
    archive_tree *tree = a->tree;
    const char *name = any_name(tree, LONGEST_NAME), *earlier = "nowhere";
    const tree_member *other = a->count ? a->listed[tw_below(tree->choices, a->count)] : NULL;
    if (other) earlier = other->name + strlen(a->folder);
    switch (tw_below(tree->choices, 10)) {
    case 1: add_folder(a, name); break;
    case 2: add(a, name, a->is_zip ? REGULAR_FILE : FIFO, (pd_bytes){0}); break;
    case 3: add_compressed_file(a, name, any_content(tree)); break;
    case 4: add(a, earlier, REGULAR_FILE, any_content(tree)); break;
    case 5:
    case 6:
        if (may_have_links(a)) add_link(a, name, earlier);
        break;
    case 7: add_look_alike(a); break;
    case 8: (a->is_zip ? add_unreadable : add_file_with_leading_hole)(a, name); break;
    default: add(a, name, REGULAR_FILE, any_content(tree));
    }
}

/* Members that look like the recording, and that the manual says lose to it. */
static void add_rival(archive *a, const char *name, const char *main_part, bool comes_first) {
    static const pd_bytes rival = {(const uint8_t *)TREE_RIVAL, sizeof TREE_RIVAL - 1};
    static const char *const equals[] = {"a-run/not-perf.data", "baseline", "before/x", "after/x",
                                         "new.data"};
    archive_tree *tree = a->tree;
    tree->most_stack_dumps += rival.size << (a->depth - 1);
    size_t which = tw_below(tree->choices, TW_COUNT(equals));
    switch (tw_below(tree->choices, 8)) {
    case 1:
        if (comes_first) add(a, text_of(tree, "%s%s", name, main_part), REGULAR_FILE, rival);
        break;
    case 2:
        add(a, text_of(tree, "%s.old%s", name, main_part), REGULAR_FILE, rival);
        tree->rival = RIVAL_BEFORE;
        break;
    case 3: add(a, "._perf.data", REGULAR_FILE, rival); break;
    case 4: add(a, "elsewhere/data.1", REGULAR_FILE, any_content(tree)); break;
    case 5:
    case 6:
        add(a, equals[which], REGULAR_FILE, rival);
        tree->entry = tw_one_in(tree->choices, 2) ? name : text_of(tree, "./%s%s", a->folder, name);
        tree->rival = (which ? which <= 2 : comes_first) ? RIVAL_BEFORE : RIVAL_AFTER;
        break;
    case 7: add(a, text_of(tree, "%s.merged", name), REGULAR_FILE, rival); break;
    default: break;
    }
}

static void add_recording(archive *a, const tw_image *recording) {
    static const char *const names[] = {"perf.data", "run/perf.data", "any name"};
    archive_tree *tree = a->tree;
    const char *name = TW_ANY(tree->choices, names);
    const char *main_part = recording->is_directory ? "/data" : "";
    bool rival_comes_first = !tw_one_in(tree->choices, 3);
    if (rival_comes_first) add_rival(a, name, main_part, true);
    size_t first = tw_below(tree->choices, recording->part_count);
    for (size_t i = 0; i < recording->part_count; i++) {
        size_t part = (first + recording->part_count - i) % recording->part_count;
        pd_bytes content = tw_view(&recording->parts[part]);
        const char *path = part                      ? text_of(tree, "%s/data.%zu", name, part - 1)
                           : recording->is_directory ? text_of(tree, "%s/data", name)
                                                     : name;
        tree->most_stack_dumps += content.size << (a->depth - 1);
        if (content.size && tw_one_in(tree->choices, 6))
            add_compressed_file(a, path, content);
        else
            add(a, path, REGULAR_FILE, content);
    }
    if (!recording->is_directory && may_have_links(a) && tw_one_in(tree->choices, 6))
        add_link(a, "latest", name);
    if (!rival_comes_first) add_rival(a, name, main_part, false);
}

static void append_archive(tw_buffer *out, archive *a, size_t first, size_t end) {
    tw_buffer bytes = {0};
    (a->is_zip ? write_zip : write_tar)(&bytes, a->members + first, end - first, a->tree->choices);
    tw_append(out, bytes.data, bytes.size);
    tw_release(&bytes);
}

/* The members may be in several archives that `cat` has joined. A cut between two of those cannot
 * be seen, so only an inner archive is written that way. */
static tw_buffer write_archive(archive *a) {
    archive_tree *tree = a->tree;
    tw_buffer bytes = {0};
    for (size_t first = 0, end = 1; end <= a->count; end++) {
        if (end < a->count && (a->depth == 1 || tw_noise(tree->choices) % 4)) continue;
        append_archive(&bytes, a, first, end);
        first = end;
    }
    for (size_t i = 0; i < a->count; i++) {
        if (!a->layers && a->listed[i] && !a->members[i].state)
            tree->least_charge += a->members[i].content.size;
        tree->most_charge += a->members[i].content.size;
        if (a->depth == 1 && !a->layers && a->listed[i]) a->listed[i]->end = a->members[i].end;
    }
    /* The outermost archive is written last, and so sets these last. */
    const char *format = a->is_zip ? "zip" : "tar";
    tree->has_checksum = false;
    for (size_t i = 0; i < a->layers; i++) {
        compression used = add_layer(tree, &bytes);
        format = text_of(tree, "%s.%s", format, used.suffix);
        tree->has_checksum = used.has_checksum;
    }
    (void)snprintf(tree->format, sizeof tree->format, "%s", format);
    return bytes;
}

static archive begin_archive(archive_tree *tree, const char *folder, unsigned depth) {
    archive a = {tree, folder, depth, .is_zip = tw_one_in(tree->choices, 2)};
    while (a.layers < PD_MAX_NESTING && tw_one_in(tree->choices, 3)) a.layers++;
    return a;
}

static tw_buffer fill_archive(archive *a, placement wanted);

/* NOLINTBEGIN(misc-no-recursion): one level more than the unpacker opens. */

static void add_inner_archive(archive *a, placement wanted) {
    archive_tree *tree = a->tree;
    const char *folder = tw_one_in(tree->choices, 2) ? text_of(tree, "in%zu/", tree->count) : "";
    archive inner = begin_archive(tree, text_of(tree, "%s%s", a->folder, folder), a->depth + 1);
    const char *ending = !inner.is_zip ? "" : tree->count % 4 ? ".zip" : ".ZIP";
    const char *name = text_of(tree, "%s%zu%s", folder, tree->count, ending);
    archive_member *member = add(a, name, REGULAR_FILE, (pd_bytes){0});
    tree_member *listed = a->listed[a->count - 1];
    size_t count = tree->count;
    uint64_t least_charge = tree->least_charge;
    tw_buffer bytes = fill_archive(&inner, wanted);
    member->content = listed->content = kept(tree, &bytes);
    listed->is_closed = inner.depth > PD_MAX_NESTING;
    if (!listed->is_closed) return;
    tree->count = count;
    tree->least_charge = least_charge;
}

static tw_buffer fill_archive(archive *a, placement wanted) {
    archive_tree *tree = a->tree;
    for (size_t i = tw_below(tree->choices, 4); i && tree->count < MOST_OTHERS; i--) add_other(a);
    if (a->depth < wanted.depth)
        add_inner_archive(a, wanted);
    else if (a->depth <= PD_MAX_NESTING &&
             tw_one_in(tree->choices, 2 + 4 * (a->depth < PD_MAX_NESTING)))
        add_inner_archive(a, (placement){0});
    if (wanted.recording && a->depth == wanted.depth) add_recording(a, wanted.recording);
    if (!a->count || (tree->count < MOST_OTHERS && tw_one_in(tree->choices, 2)))
        add(a, any_name(tree, LONGEST_NAME), REGULAR_FILE, any_content(tree));
    return write_archive(a);
}

/* NOLINTEND(misc-no-recursion) */

void generate_tree(archive_tree *tree, const tw_image *recording, tw_choices *choices) {
    *tree = (archive_tree){.entry = "", .choices = choices, .pool = tw_new(false)};
    placement wanted = {recording, 1};
    while (wanted.depth < PD_MAX_NESTING && tw_one_in(choices, 4)) wanted.depth++;
    archive top = begin_archive(tree, "", 1);
    tree->file = fill_archive(&top, wanted);
}

void tree_free(archive_tree *tree) {
    tw_release(&tree->file);
    tw_free(tree->pool);
}
