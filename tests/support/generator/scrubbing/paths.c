/* Paths and names, put together from parts whose fate is known. */
#include <stdlib.h>
#include <string.h>

#include "support/generator/scrubbing/parts.h"

static const struct tw_folder {
    const char *text;
    const char *kept; /* the start that stays; NULL for a folder of the system's */
} folders[] = {{"/home/ann/", "/home/"},
               {"/home/ann/shop/", "/home/"},
               {"/home/", "/home/"},
               {"/usr/lib/", NULL},
               {"/usr/local/bin/x/", NULL},
               {"/nix/store/a/", NULL},
               {"/bin/", NULL},
               {"/usr/", "/usr/"},
               {"/usr/libx/", "/usr/"},
               {"/usr/lib/../../ann/", "/usr/"},
               {"/dev/", "/dev/"},
               {"/dev/shm/", "/dev/shm/"},
               {"/dev/shm/ann/", "/dev/shm/"},
               {"/tmp/a b/", "/tmp/"},
               {"/nfs/ann/", "/"},
               {"/", "/"},
               {"ann/", ""},
               {"", ""}};

enum { RELATIVE_FOLDERS = 2 }; /* the last ones */

static size_t find(const tw_numbering *numbering, const char *text) {
    for (size_t i = 0; i < numbering->count; i++)
        if (!strcmp(numbering->known[i], text)) return i + 1;
    return 0;
}

size_t tw_number_of(tw_numbering *numbering, const char *text) {
    if (numbering->count == TW_COUNT(numbering->known)) abort();
    if (!find(numbering, text)) numbering->known[numbering->count++] = text;
    return find(numbering, text);
}

tw_path tw_draw_path(tw_scrubbing *s) {
    static const char *const bases[] = {"server", "lib", "jit-7.dump", "app.apk!/lib/a.so"};
    static const tw_path others[] = {{"//anon", .is_anonymous = true},
                                     {"/dev/zero", .is_anonymous = true},
                                     {"[heap]", .is_anonymous = true},
                                     {"/SYSV00", .is_anonymous = true},
                                     {.text = "//toolong"},
                                     {.text = "[vdso]"},
                                     {.text = "[anon:cache]"},
                                     {.text = ""}};
    if (tw_one_in(&s->choices, 3)) return TW_ANY(&s->choices, others);
    tw_path path = {.folder = &TW_ANY(&s->choices, folders)};
    path.base = TW_ANY(&s->choices, bases);
    path.text = tw_format(s->r, "%s%s", path.folder->text, path.base);
    path.has_offset = strcmp(path.folder->text, "/dev/") != 0;
    return path;
}

void tw_note_program(tw_scrubbing *s, const tw_path *path) {
    tw_number_of(&s->facts->programs, path->text);
}

static const char *folder_text(tw_scrubbing *s, const struct tw_folder *folder) {
    if (!s->is_scrubbed || !folder->kept || !strcmp(folder->kept, folder->text))
        return folder->text;
    return tw_format(s->r, "%sdir%zu/", folder->kept, tw_number_of(&s->folders, folder->text));
}

const char *tw_path_text(tw_scrubbing *s, const tw_path *path) {
    if (!s->is_scrubbed) return path->text;
    bool is_program = find(&s->facts->programs, path->text);
    if (!path->folder)
        return !is_program && !strcmp(path->text, "[anon:cache]") ? "[anon]" : path->text;
    const char *folder = folder_text(s, path->folder);
    if (is_program || !path->folder->kept) return tw_format(s->r, "%s%s", folder, path->base);
    return tw_format(s->r, "%sfile%zu", folder, tw_number_of(&s->data_files, path->text));
}

/* A word, perhaps with a hexadecimal number. One of eight digits or more counts as an address. */
static const char *draw_word(tw_scrubbing *s, const char *word, bool is_kept) {
    static const char *const numbers[] = {"", "1234567", "89abcdef", "00007F31C4001A20"};
    if (!tw_one_in(&s->choices, 3)) return word;
    const char *digits = TW_ANY(&s->choices, numbers);
    if (s->is_scrubbed && is_kept && strlen(digits) >= 8)
        return tw_format(s->r, "%s_0x%zu_", word, tw_number_of(&s->addresses, digits));
    return tw_format(s->r, "%s_0x%s_", word, digits);
}

const char *tw_draw_name(tw_scrubbing *s, bool is_kept) {
    static const char *const joints[] = {" ", ":",  "=", ",", "(", "[",       "<",
                                         "'", "\"", ".", "~", "*", " file://"};
    const char *head = draw_word(s, tw_one_in(&s->choices, 2) ? "java/util/List" : "main", is_kept);
    if (!tw_one_in(&s->choices, 2)) return head;
    const char *joint = TW_ANY(&s->choices, joints);
    const struct tw_folder *folder =
        &folders[tw_below(&s->choices, TW_COUNT(folders) - RELATIVE_FOLDERS)];
    const char *file = draw_word(s, "a.py", is_kept);
    return is_kept ? tw_format(s->r, "%s%s%s%s", head, joint, folder_text(s, folder), file) : "";
}
