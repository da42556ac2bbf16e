#include "supervisor/folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/perf_files.h"
#include "harness/msan.h"
#include "sandbox/os/files.h"
#include "sandbox/perf/folder.h"

enum { COST_OF_A_FILE = 64 << 10, MOST_FILES = 16, PATH_SIZE = 128 };

/* What the folder must hold once the series has been read. */
struct model {
    struct stored {
        pd_perf_file_header header;
        pd_bytes content;
    } files[MOST_FILES];
    size_t count;
    uint64_t size;
};

static bool is_stored(const struct model *m, const pd_perf_file_header *header) {
    for (const struct stored *file = m->files; file < m->files + m->count; file++)
        if (file->header.role == header->role &&
            tw_same(pd_bytes_at(file->header.build_id, file->header.build_id_size),
                    pd_bytes_at(header->build_id, header->build_id_size)))
            return true;
    return false;
}

/* A file that is cut keeps what came of it. The generated files are so small that one which passes
 * the limit stays empty. */
static sandbox_ending predict(struct model *m, pd_cursor series, uint64_t max_size) {
    for (pd_perf_file_header header; series.left >= sizeof header;) {
        pd_copy_into(&header, sizeof header, pd_take_bytes(&series, sizeof header));
        bool is_recording = header.role == PD_PERF_RECORDING;
        if (!is_recording && (header.role > PD_PERF_MODULE_LIST || header.build_id_size < 2 ||
                              header.build_id_size > sizeof header.build_id))
            return SANDBOX_BAD_MESSAGE;
        if ((m->size += COST_OF_A_FILE) > max_size) return SANDBOX_SPOOL_LIMIT;
        if (is_stored(m, &header)) return SANDBOX_BAD_MESSAGE;
        REQUIRE(m->count < MOST_FILES, "a generated series is short");
        struct stored *file = &m->files[m->count++];
        *file = (struct stored){.header = header};
        size_t size = is_recording ? series.left : tw_least(header.size, series.left);
        if ((m->size += size) > max_size) return SANDBOX_SPOOL_LIMIT;
        file->content = pd_take_bytes(&series, size);
    }
    return SANDBOX_FINISHED;
}

static void require_file(int folder, const char *path, pd_bytes content) {
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    tw_buffer found = {0};
    tw_fill(&found, 0, content.size + 1);
    REQUIRE(fd >= 0 && read(fd, found.data, found.size) == (ssize_t)content.size &&
                tw_same(pd_bytes_at(found.data, content.size), content),
            "a file has its bytes, where perf looks for it");
    tw_release(&found);
    close(fd);
}

static void require_reachable(int folder, const struct stored *file) {
    static const struct {
        pd_perf_role role;
        const char *before_id, *after_first_byte, *after_id;
    } paths[] = {{PD_PERF_PROGRAM, ".build-id", "/", "elf"},
                 {PD_PERF_PROGRAM, ".build-id", "/", "vdso"},
                 {PD_PERF_PROGRAM, ".build-id", "/", "kallsyms"},
                 {PD_PERF_DEBUG_FILE, "files", "", "debug"},
                 {PD_PERF_KALLSYMS, "[kernel.kallsyms]", "", "kallsyms"},
                 {PD_PERF_MODULE_LIST, "[kernel.kcore]", "", "0/modules"}};
    if (file->header.role == PD_PERF_RECORDING) {
        require_file(folder, "perf.data", file->content);
        return;
    }
    char id[2 * PD_MAX_BUILD_ID + 1], path[PATH_SIZE];
    for (size_t i = 0; i < file->header.build_id_size; i++)
        (void)snprintf(id + 2 * i, 3, "%02x", file->header.build_id[i]);
    for (size_t i = 0; i < TW_COUNT(paths); i++) {
        if (paths[i].role != file->header.role) continue;
        (void)snprintf(path, sizeof path, ".debug/%s/%.2s%s%s/%s", paths[i].before_id, id,
                       paths[i].after_first_byte, id + 2, paths[i].after_id);
        require_file(folder, path, file->content);
    }
}

static size_t removed_files;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)kind, (void)place;
    fuzz_written_by_engine(status, sizeof *status); /* MSan does not see into nftw either */
    removed_files += S_ISREG(status->st_mode);
    REQUIRE(!S_ISREG(status->st_mode) || !(status->st_mode & 0333), "a file can only be read");
    return remove(path);
}

bool fuzz_fill_folder(pd_bytes series, uint64_t max_size) {
    char top[] = "/tmp/perfdecode-folder-XXXXXX";
    int from = memfd_create("series", 0);
    REQUIRE(mkdtemp(top) && file_write_all(from, series) && lseek(from, 0, SEEK_SET) == 0,
            "the folder and the series can be made");
    int folder = open(top, O_PATH | O_DIRECTORY);
    outcome o = {0};
    uint64_t size = folder_fill(folder, from, max_size, &o);

    struct model m = {0};
    sandbox_ending ending = predict(&m, pd_cursor_over(series, false), max_size);
    REQUIRE(o.result.ending == ending, "a bad header, a repeat or the limit ends a series");
    REQUIRE(size == m.size, "each file is charged its bytes and a fixed cost");
    for (size_t i = 0; i < m.count; i++) require_reachable(folder, &m.files[i]);
    close(folder);
    close(from);
    removed_files = 0;
    REQUIRE(nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 && removed_files == m.count,
            "the folder has no other file");
    return ending == SANDBOX_FINISHED;
}

static uint16_t any_field(tw_choices *choices, uint16_t least, uint16_t most) {
    const uint16_t wrong[] = {least - 1, most + 1, 0, most + 256, UINT16_MAX};
    if (tw_one_in(choices, 8)) return TW_ANY(choices, wrong);
    return tw_one_in(choices, 2)   ? (uint16_t)(least + tw_below(choices, most - least + 1U))
           : tw_one_in(choices, 2) ? least
                                   : most;
}

void fuzz_try_any_series(tw_choices choices) {
    static const uint8_t id_bytes[] = {0, '/', '.', 0xff};
    tw_buffer series = {0};
    uint64_t cost = 0;
    for (size_t i = 0, more = tw_below(&choices, 3); i <= more; i++) {
        size_t size = tw_below(&choices, 40);
        const uint64_t claims[] = {size,      size, size, size + 1, size + (UINT64_C(1) << 32),
                                   UINT64_MAX};
        pd_perf_file_header header = {.size = TW_ANY(&choices, claims)};
        header.role = any_field(&choices, PD_PERF_PROGRAM, PD_PERF_MODULE_LIST);
        header.build_id_size = any_field(&choices, PD_PERF_SHORTEST_ID, PD_MAX_BUILD_ID);
        memset(header.build_id, TW_ANY(&choices, id_bytes), sizeof header.build_id);
        header.build_id[tw_below(&choices, PD_MAX_BUILD_ID)] ^= tw_one_in(&choices, 2);
        for (size_t k = 0, repeats = tw_one_in(&choices, 4); k <= repeats; k++) {
            tw_append(&series, &header, sizeof header);
            tw_fill(&series, (uint8_t)('a' + i), size);
            cost += COST_OF_A_FILE + size;
        }
    }
    if (tw_one_in(&choices, 4)) series.size = fuzz_cut(&choices, series.size);
    const uint64_t limits[] = {UINT64_MAX, cost, cost - 1, COST_OF_A_FILE, COST_OF_A_FILE - 1};
    (void)fuzz_fill_folder(tw_view(&series), TW_ANY(&choices, limits));
    tw_release(&series);
}
