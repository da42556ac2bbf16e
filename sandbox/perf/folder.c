#include "sandbox/perf/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/byte_writer.h"
#include "common/perf_files.h"
#include "job/quantities.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/input/spool.h"

/* Each file is charged for its folders too, so that empty ones cannot use up the disk's inodes. */
enum { COST_OF_A_FILE = 64 << 10, NAME_SIZE = 128 };

static const struct {
    const char *folder, *name;
} places[PD_PERF_ROLE_COUNT] = {[PD_PERF_PROGRAM] = {"files", "elf"},
                                [PD_PERF_DEBUG_FILE] = {"files", "debug"},
                                [PD_PERF_KALLSYMS] = {"[kernel.kallsyms]", "kallsyms"},
                                [PD_PERF_MODULE_LIST] = {"[kernel.kcore]", "0/modules"}};

typedef struct filling {
    int folder, from;
    uint64_t size, max_size;
    outcome *outcome;
} filling;

/* Returns less than `size` only at the end. */
static size_t read_fully(int from, void *into, size_t size) {
    size_t used = 0;
    while (used < size) {
        ssize_t count = read(from, (uint8_t *)into + used, size - used);
        if (count > 0) used += (size_t)count;
        if (count == 0 || (count < 0 && errno != EINTR)) break;
    }
    return used;
}

static bool charge(filling *f, uint64_t size) {
    f->size = pd_add_capped(f->size, size);
    return f->size <= f->max_size ||
           outcome_abort(f->outcome, SANDBOX_SPOOL_LIMIT, 0,
                         "the files for perf are over the limit of %s; --max-spool raises it",
                         quantity_show_size(f->max_size).text);
}

static bool reject(const filling *f) {
    return outcome_abort(f->outcome, SANDBOX_BAD_MESSAGE, 0,
                         "the worker sent a malformed or repeated file for perf, and was stopped");
}

static bool fail_to_store(const filling *f) {
    if (errno == EEXIST) return reject(f);
    return spool_fail(f->outcome, errno, "perf needs a temporary copy of the input");
}

static bool make_parents(int folder, char *path) {
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        if (mkdirat(folder, path, 0755) != 0 && errno != EEXIST) return false;
    }
    return true;
}

static int create(int folder, char *path) {
    if (!make_parents(folder, path)) return -1;
    return openat(folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
}

static bool make_link(int folder, char *path, const char *target) {
    return make_parents(folder, path) && symlinkat(target, folder, path) == 0;
}

/* annotate passes over a build id whose entry is not a link. Inside, perf asks for a vdso and for
 * a vmlinux under names of their own. */
static bool link_program(int folder, const char *id) {
    char entry[NAME_SIZE], files[NAME_SIZE], vdso[NAME_SIZE], vmlinux[NAME_SIZE];
    (void)snprintf(entry, sizeof entry, ".debug/.build-id/%.2s/%s", id, id + 2);
    (void)snprintf(files, sizeof files, "../../files/%s", id);
    (void)snprintf(vdso, sizeof vdso, ".debug/files/%s/vdso", id);
    (void)snprintf(vmlinux, sizeof vmlinux, ".debug/files/%s/kallsyms", id);
    return make_link(folder, entry, files) && make_link(folder, vdso, "elf") &&
           make_link(folder, vmlinux, "elf");
}

/* perf 7.2 passes over a cached kallsyms for this machine's, unless it lies where a copy of kcore
 * would, beside a list of modules. */
static bool link_kallsyms(int folder, const char *id) {
    char link[NAME_SIZE], target[NAME_SIZE];
    (void)snprintf(link, sizeof link, ".debug/[kernel.kcore]/%s/0/kallsyms", id);
    (void)snprintf(target, sizeof target, "../../../[kernel.kallsyms]/%s/kallsyms", id);
    return make_link(folder, link, target);
}

static int create_symbol_file(int folder, const pd_perf_file_header *header) {
    char id[2 * PD_MAX_BUILD_ID + 1] = "", path[NAME_SIZE];
    pd_byte_writer w = pd_byte_writer_over(id, sizeof id - 1);
    pd_write_hex(&w, pd_bytes_at(header->build_id, header->build_id_size));
    (void)snprintf(path, sizeof path, ".debug/%s/%s/%s", places[header->role].folder, id,
                   places[header->role].name);
    if (header->role == PD_PERF_PROGRAM && !link_program(folder, id)) return -1;
    if (header->role == PD_PERF_MODULE_LIST && !link_kallsyms(folder, id)) return -1;
    return create(folder, path);
}

static bool copy(filling *f, int to, uint64_t size) {
    static uint8_t buffer[128 << 10];
    for (size_t count; (count = read_fully(f->from, buffer, pd_clamp(size, sizeof buffer)));) {
        if (!charge(f, count)) return false;
        if (!file_write_all(to, pd_bytes_at(buffer, count))) return fail_to_store(f);
        size -= count;
    }
    return true;
}

static bool is_valid(const pd_perf_file_header *header) {
    return header->role == PD_PERF_RECORDING ||
           (header->role < PD_PERF_ROLE_COUNT && header->build_id_size >= PD_PERF_SHORTEST_ID &&
            header->build_id_size <= PD_MAX_BUILD_ID);
}

static bool store(filling *f, const pd_perf_file_header *header) {
    if (!is_valid(header)) return reject(f);
    if (!charge(f, COST_OF_A_FILE)) return false;
    bool is_recording = header->role == PD_PERF_RECORDING;
    int file = is_recording ? create(f->folder, (char[]){"perf.data"})
                            : create_symbol_file(f->folder, header);
    bool stored =
        file >= 0 ? copy(f, file, is_recording ? UINT64_MAX : header->size) : fail_to_store(f);
    file_close(&file);
    return stored;
}

uint64_t folder_fill(int folder, int from, uint64_t max_size, outcome *o) {
    filling f = {folder, from, .max_size = max_size, .outcome = o};
    pd_perf_file_header header;
    while (read_fully(from, &header, sizeof header) == sizeof header && store(&f, &header))
        continue;
    return f.size;
}
