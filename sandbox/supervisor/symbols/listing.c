#include "sandbox/supervisor/symbols/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/bundle_index.h"
#include "common/file_kinds.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"

enum { MAX_DEPTH = 64, MAX_NAMES = 1000000 };

typedef struct listing {
    int root;
    pd_byte_writer index;
    pd_index_trailer trailer;
    size_t members, names;
    char path[PATH_MAX];
} listing;

static pd_index_entry describe(int fd, const char *path) {
    pd_index_entry entry = {.type = PD_LISTED_FILE, .name = pd_string(path)};
    if (pread(fd, entry.head, sizeof entry.head, 0) > 0) entry.size = file_size(fd);
    return entry;
}

/* The worker learns of no other file, and gets no other. Only the worker can tell whether a
 * compressed file holds a kernel module. */
static bool is_symbol_file(const pd_index_entry *entry) {
    pd_bytes head = pd_bytes_at(entry->head, sizeof entry->head);
    pd_content content = pd_content_of(entry->name, head);
    return content == PD_CONTENT_OTHER ? pd_is_compressed(head) : content != PD_CONTENT_RECORDING;
}

int listing_open_member(int root, const char *path) {
    struct stat status;
    int fd = file_open_beneath(root, path, FOLLOW_LINKS_INSIDE, &status);
    if (fd < 0) return -1;
    pd_index_entry entry = describe(fd, path);
    if (!is_symbol_file(&entry)) file_close(&fd);
    return fd;
}

static void give_up(listing *l) {
    l->trailer.ending = PD_BUNDLE_MEMBER_LIMIT;
    (void)snprintf(l->trailer.message, sizeof l->trailer.message,
                   "is too large or too deep to search whole; give a folder inside it");
}

static void add(listing *l, const pd_index_entry *entry) {
    size_t before = l->index.used;
    pd_write_index_entry(&l->index, entry);
    if (!l->index.failed && ++l->members <= PD_MAX_MEMBERS) return;
    l->index.used = before;
    l->names = MAX_NAMES;
    give_up(l);
}

static void add_file(listing *l) {
    struct stat status;
    int fd = file_open_beneath(l->root, l->path, FOLLOW_LINKS_INSIDE, &status);
    if (fd < 0) return;
    pd_index_entry entry = describe(fd, l->path);
    if (is_symbol_file(&entry)) add(l, &entry);
    close(fd);
}

/* In the order of the names, so that no result depends on the file system. Links to directories are
 * not followed: what they lead to is listed anyway, or lies outside. */
static void walk(listing *l, int directory, unsigned depth) { /* NOLINT(misc-no-recursion) */
    struct dirent **found = NULL;
    int count = scandirat(directory, ".", &found, NULL, alphasort);
    size_t length = strlen(l->path);
    for (int i = 0; i < count; i++) {
        const char *name = found[i]->d_name;
        bool fits = snprintf(l->path + length, sizeof l->path - length, "/%s", name) <
                    (int)(sizeof l->path - length);
        if (!fits || depth > MAX_DEPTH || ++l->names > MAX_NAMES) {
            give_up(l);
        } else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            int inner = openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
            if (inner >= 0)
                walk(l, inner, depth + 1);
            else
                add_file(l);
            file_close(&inner);
        }
        free(found[i]);
    }
    free((void *)found);
    l->path[length] = 0;
}

static bool begin(listing *l) {
    void *index = malloc(PD_MAX_INDEX);
    l->index = pd_byte_writer_over(index, PD_MAX_INDEX);
    return index;
}

static int finish(listing *l) {
    l->trailer.index_size = l->index.used;
    uint8_t trailer[PD_TRAILER_SIZE];
    pd_byte_writer w = pd_byte_writer_over(trailer, sizeof trailer);
    pd_write_index_trailer(&w, &l->trailer);
    int fd = memfd_create("listing", MFD_CLOEXEC);
    if (fd >= 0 &&
        !(file_write_all(fd, pd_written(&l->index)) && file_write_all(fd, pd_written(&w))))
        file_close(&fd);
    free(l->index.buffer);
    return fd;
}

int listing_of_directory(int root) {
    listing l = {.root = root, .trailer.format = "folder"};
    if (!begin(&l)) return -1;
    walk(&l, root, 0);
    return finish(&l);
}

int listing_of_file(int fd, const char *name) {
    listing l = {.trailer = {.format = "file", .is_lone = true}};
    if (!begin(&l)) return -1;
    pd_index_entry entry = describe(fd, name);
    add(&l, &entry);
    return finish(&l);
}
