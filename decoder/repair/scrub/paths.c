#include "repair/scrub/paths.h"

#include "common/cursor.h"
#include "common/paths.h"

/* Paths that start so are kept whole. The last few stand for memory with no file. */
static const char system_paths[] =
    "/bin/ /sbin/ /lib/ /lib32/ /lib64/ /boot/ /usr/bin/ /usr/sbin/ /usr/lib/ /usr/lib32/ "
    "/usr/lib64/ /usr/libexec/ /usr/share/ /usr/include/ /usr/local/bin/ /usr/local/sbin/ "
    "/usr/local/lib/ /usr/local/lib64/ /nix/store/ /system/ /apex/ /vendor/ "
    "//anon //toolong //enomem /dev/zero /anon_hugepage /SYSV anon_inode:";

/* Any other path keeps at most this much of its folder. */
static const char top_folders[] =
    "/app/ /data/ /dev/shm/ /dev/ /etc/ /home/ /mnt/ /opt/ /root/ /run/ /srv/ /tmp/ /usr/ /var/ /";

enum { SHORTEST_ADDRESS = 8 }; /* in hexadecimal digits */

/* The first of the words in `list` that `text` starts with; empty if there is none. */
static pd_bytes prefix_in(pd_bytes text, const char *list) {
    for (pd_cursor c = pd_cursor_over(pd_string(list), false); c.left;) {
        pd_bytes word = pd_take_until(&c, ' ');
        if (pd_bytes_equal(word, pd_bytes_at(text.data, pd_clamp(word.size, text.size))))
            return word;
    }
    return pd_string("");
}

/* What comes before the first `separator`, or else all of `text`. */
static pd_bytes before(pd_bytes text, const char *separator) {
    pd_cursor c = pd_cursor_over(text, false);
    while (c.left && !pd_starts_with(pd_rest(&c), separator)) pd_skip(&c, 1);
    return pd_bytes_at(text.data, text.size - c.left);
}

static bool is_system_path(pd_bytes path) {
    return prefix_in(path, system_paths).size && before(path, "/../").size == path.size;
}

static void add(pd_path_scrubber *paths, pd_bytes bytes) {
    PD_IGNORE(pd_buffer_add(paths->cx, &paths->result, bytes));
}

/* Adds `word`, and the number that `secret` has among `known`. */
static void add_stand_in(pd_path_scrubber *paths, const char *word, pd_interner *known,
                         pd_bytes secret) {
    add(paths, pd_string(word));
    uint64_t number = (uint64_t)pd_intern(paths->cx, known, secret) + 1;
    pd_byte_writer w = pd_buffer_writer(paths->cx, &paths->result, PD_MAX_DIGITS);
    pd_write_digits(&w, number, 10, 1, '0');
    pd_buffer_commit(&paths->result, &w);
}

/* Adds what stands for the path's folder, and returns the rest of the path. That includes the place
 * of a library in its archive, as in "base.apk!/lib/libshop.so". */
static pd_bytes add_folder(pd_path_scrubber *paths, pd_bytes path) {
    pd_bytes file = before(path, "!/");
    pd_cursor rest = pd_cursor_over(path, false);
    pd_bytes folder = pd_take_bytes(&rest, file.size - pd_base_name(file).size);
    pd_bytes kept = is_system_path(folder) ? folder : prefix_in(folder, top_folders);
    add(paths, kept);
    if (kept.size < folder.size) {
        add_stand_in(paths, "dir", &paths->directories, folder);
        add(paths, pd_string("/"));
    }
    return pd_rest(&rest);
}

pd_bytes pd_scrub_source_path(pd_path_scrubber *paths, pd_bytes path) {
    if (pd_starts_with(path, "node:")) return path; /* built into Node */
    PD_CLEAR(&paths->result);
    add(paths, add_folder(paths, path));
    return pd_buffer_bytes(&paths->result);
}

/* A program can name its own memory, as in "[anon:cache]". */
static pd_bytes scrub_bracketed(pd_path_scrubber *paths, pd_bytes name) {
    pd_bytes kind = before(name, ":");
    if (kind.size == name.size) return name;
    PD_CLEAR(&paths->result);
    add(paths, kind);
    add(paths, pd_string("]"));
    return pd_buffer_bytes(&paths->result);
}

pd_bytes pd_scrub_path(pd_path_scrubber *paths, pd_bytes path) {
    if (!path.size || is_system_path(path)) return path;
    bool is_program = pd_interned(paths->cx, &paths->programs, path) != PD_NONE;
    if (pd_starts_with(path, "["))
        return is_program ? pd_scrub_name(paths, path) : scrub_bracketed(paths, path);
    PD_CLEAR(&paths->result);
    pd_bytes name = add_folder(paths, path);
    if (is_program)
        add(paths, name);
    else
        add_stand_in(paths, "file", &paths->data_files, path);
    return pd_buffer_bytes(&paths->result);
}

static void add_without_addresses(pd_path_scrubber *paths, pd_bytes text) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        add(paths, pd_take_bytes(&c, before(pd_rest(&c), "0x").size));
        if (!pd_accept(&c, "0x")) return;
        pd_cursor end = c;
        while (pd_peek(&end) && strchr("0123456789abcdefABCDEF", pd_peek(&end))) pd_skip(&end, 1);
        pd_bytes digits = pd_take_bytes(&c, c.left - end.left);
        if (digits.size >= SHORTEST_ADDRESS) {
            add_stand_in(paths, "0x", &paths->addresses, digits);
        } else {
            add(paths, pd_string("0x"));
            add(paths, digits);
        }
    }
}

/* A path starts at a slash that follows no word, so "java/util/List" holds none. It may have spaces
 * in it, so its folder is taken to reach to the last slash. */
pd_bytes pd_scrub_name(pd_path_scrubber *paths, pd_bytes name) {
    pd_cursor c = pd_cursor_over(name, false);
    for (uint8_t previous = ' ';
         c.left && !(pd_peek(&c) == '/' && strchr(" :=,([<'\".~*", previous));)
        previous = pd_u8(&c);
    PD_CLEAR(&paths->result);
    add_without_addresses(paths, pd_bytes_at(name.data, name.size - c.left));
    /* "file:///home/ann/a.js" has the same folder as "/home/ann/a.js". */
    while (pd_starts_with(pd_rest(&c), "//")) add(paths, pd_take_bytes(&c, 1));
    add_without_addresses(paths, add_folder(paths, pd_rest(&c)));
    return pd_buffer_bytes(&paths->result);
}

pd_bytes pd_scrub_cgroup(pd_path_scrubber *paths, pd_bytes path) {
    if (pd_bytes_are(path, "/")) return path;
    PD_CLEAR(&paths->result);
    add_stand_in(paths, "/cgroup", &paths->cgroups, path);
    return pd_buffer_bytes(&paths->result);
}
