/* Any request for a symbol file, against a real folder that is full of links and has a secret file
 * beside it. The secret is never given or listed, and our own path resolution agrees with the
 * kernel's. The input is a byte of settings, a path, a NUL and a build id. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cursor.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/symbols/broker.h"
#include "sandbox/supervisor/symbols/listing.h"
#include "supervisor/parts.h"

static char top[] = "/tmp/perfdecode-broker-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(void) {
    (void)nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_file(int directory, const char *name, const char *content) {
    int fd = openat(directory, name, O_CREAT | O_WRONLY, 0600);
    REQUIRE(file_write_all(fd, pd_string(content)) && close(fd) == 0, "the tree can be made");
}

static int make_tree(void) {
    static const char *const folders[] = {"root", "root/lib", "root/lib/deep", "root/.build-id",
                                          "root/.build-id/61"};
    static const char *const links[][2] = {{"root/up", ".."},
                                           {"root/slash", "/"},
                                           {"root/loop", "loop"},
                                           {"root/out", "../secret"},
                                           {"root/dir", "lib/deep"},
                                           {"root/lib/deep/back", "../../../lib/"},
                                           {"root/lib/alias", "/lib/app"},
                                           {"root/.build-id/61/62", "../../../secret"},
                                           {"root/.build-id/61/63", "../../lib/app"}};
    char secret[sizeof top + 8];
    REQUIRE(mkdtemp(top) && atexit(remove_tree) == 0, "the tree can be made");
    int directory = open(top, O_PATH | O_DIRECTORY);
    (void)snprintf(secret, sizeof secret, "%s/secret", top);
    bool made = true;
    for (size_t i = 0; i < PD_COUNT_OF(folders); i++)
        made &= mkdirat(directory, folders[i], 0700) == 0;
    for (size_t i = 0; i < PD_COUNT_OF(links); i++)
        made &= symlinkat(links[i][1], directory, links[i][0]) == 0;
    REQUIRE(made && symlinkat(secret, directory, "root/absolute") == 0 &&
                mkfifoat(directory, "root/fifo", 0600) == 0,
            "the tree can be made");
    make_file(directory, "secret", "\177ELF secret");
    make_file(directory, "root/lib/app", "\177ELF public");
    make_file(directory, "root/lib/app.debug", "\177ELF public, with more");
    make_file(directory, "root/kallsyms", "text public");
    make_file(directory, "root/perf-1.map", "text public");
    make_file(directory, "root/lib/notes", "notes");
    int root = openat(directory, "root", O_PATH | O_DIRECTORY);
    close(directory);
    return root;
}

/* The first bytes of an open file, which it closes. All zeros for anything but a file. */
typedef struct file_start {
    char text[16];
} file_start;

static file_start start_of(int fd) {
    file_start start = {0};
    if (fd >= 0) PD_IGNORE(pread(fd, start.text, sizeof start.text - 1, 0));
    file_close(&fd);
    REQUIRE(!strstr(start.text, "secret"), "no path leads out of the folder");
    return start;
}

static void check_listing(int root) {
    char index[4096] = "";
    int fd = listing_of_directory(root);
    ssize_t size = pread(fd, index, sizeof index, 0);
    file_close(&fd);
    REQUIRE(size > 0 && memmem(index, (size_t)size, "/lib/app", 8), "a listing has the programs");
    REQUIRE(!memmem(index, (size_t)size, "secret", 6) && !memmem(index, (size_t)size, "notes", 5),
            "a listing tells of nothing else");
}

void fuzz_broker(const uint8_t *data, size_t size) {
    static int root = -1;
    if (root < 0) check_listing(root = make_tree());
    pd_cursor c = pd_cursor_over(pd_bytes_at(data, size), false);
    unsigned settings = pd_u8(&c);
    pd_file_request request = {
        .kind = (pd_file_kind)(settings % 3), .candidate = settings >> 2 & 1, .pid = 1};
    if (settings >= 224) request.place = settings & 1 ? PD_PLACE_MACHINE : PD_PLACE_SERVER;
    pd_bytes path = pd_take_until(&c, 0);
    pd_copy_into(request.path, PD_MAX_PATH,
                 pd_bytes_at(path.data, pd_clamp(path.size, PD_MAX_PATH - 1)));
    request.build_id =
        (pd_build_id){.size = (uint8_t)pd_clamp(c.left, PD_MAX_BUILD_ID), .padded = settings & 8};
    pd_load(&c, request.build_id.bytes, request.build_id.size);

    sandbox_symbols symbols = {
        .directory_count = 1, .directories = {root}, .by_build_id_only = settings & 16};
    int given = broker_find(&symbols, &(kallsyms_copy){-1, -1}, &request, &(supervisor_reply){0});
    file_start start = start_of(given);
    REQUIRE(given < 0 || pd_starts_with(pd_string(start.text),
                                        request.kind == PD_FILE_ELF ? "\177ELF" : "text"),
            "only a file of the kind asked for is given");
    REQUIRE(given < 0 || request.place == PD_PLACE_GIVEN, "only the user's folder is searched");
    REQUIRE(strcmp(start_of(listing_open_member(root, request.path)).text, "notes") != 0,
            "only a symbol file is given as a member");

    link_rule links = settings & 32 ? FOLLOW_NO_LINKS : FOLLOW_LINKS_INSIDE;
    file_start by_kernel =
        start_of(file_open_beneath(root, request.path, links, &(struct stat){0}));
    file_start by_steps =
        start_of(file_resolve_by_steps(root, request.path, links, O_RDONLY | O_NONBLOCK));
    /* Only a path that is near the limit, with its links spelled out, may be too long for us. */
    REQUIRE(!strcmp(by_kernel.text, by_steps.text) ||
                (!*by_steps.text && path.size > PD_MAX_PATH - 256),
            "a path means the same with and without openat2");
}
