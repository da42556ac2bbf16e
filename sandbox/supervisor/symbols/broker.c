/* Each request walks the same list of places in the same job, and counts the distinct files that
 * it meets, so that a candidate's number always means the same file. */
#include "sandbox/supervisor/symbols/broker.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/build_id.h"
#include "common/byte_writer.h"
#include "common/file_kinds.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"

enum { MAX_CANDIDATES = 32 };

typedef struct search {
    const pd_file_request *request;
    const char *path; /* from the recording; empty where it may not be used */
    link_rule links;
    bool is_in_id_tree; /* the place is named after the build id, and not by the recording */
    int found;
    supervisor_reply *answer;
    uint32_t met;
    struct stat seen[MAX_CANDIDATES];
} search;

static bool is_over(const search *s) {
    return s->found >= 0;
}

/* Under --local a recording can name any file, and most zip files and compressed files are
 * documents. */
static bool may_have_been_mapped(const search *s, int fd) {
    uint8_t magic[8] = {0};
    if (pread(fd, magic, sizeof magic, 0) < 0) return false;
    pd_content content = pd_content_of(pd_string(s->path), pd_bytes_at(magic, sizeof magic));
    if (content == PD_CONTENT_APK)
        return s->request->place == PD_PLACE_GIVEN || pd_ends_with(pd_string(s->path), ".apk");
    if (s->is_in_id_tree && pd_is_compressed(pd_bytes_at(magic, sizeof magic))) return true;
    return content == PD_CONTENT_ELF || content == PD_CONTENT_PACKED_MODULE ||
           content == PD_CONTENT_JITDUMP;
}

/* Considers an open file, or -1, as the next candidate. Returns true if it is the one that was
 * asked for, and closes it otherwise. */
static bool offer(search *s, int fd) {
    struct stat status;
    bool counts = fd >= 0 && !is_over(s) && fstat(fd, &status) == 0 &&
                  (s->request->kind != PD_FILE_ELF || may_have_been_mapped(s, fd));
    for (uint32_t i = 0; counts && i < s->met; i++) counts = !file_is_same(&status, &s->seen[i]);
    if (counts) s->seen[s->met++] = status;
    if (!counts || s->met <= s->request->candidate) {
        file_close(&fd);
        return false;
    }
    s->found = fd;
    return true;
}

PD_PRINTF(3) static bool look(search *s, int root, const char *format, ...) {
    if (is_over(s)) return false;
    char path[PD_MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct stat status;
    return length < PD_MAX_PATH && offer(s, file_open_beneath(root, path, s->links, &status));
}

static void look_under_id(search *s, int root, const char *tree, size_t size) {
    /* GDB's two names, and those in a folder of perf's cache or of a `perf archive`. */
    static const char *const endings[] = {"", "/elf", "/vdso", ".debug", "/debug"};
    const pd_build_id *id = &s->request->build_id;
    char hex[2 * PD_MAX_BUILD_ID + 1] = "";
    pd_byte_writer w = pd_byte_writer_over(hex, sizeof hex - 1);
    pd_write_hex(&w, pd_bytes_at(id->bytes, size));
    if (s->request->kind == PD_FILE_KALLSYMS) {
        if (look(s, root, "%s%.2s/%s/kallsyms", tree, hex, hex + 2) ||
            look(s, root, "[kernel.kallsyms]/%s/kallsyms", hex))
            s->answer->build_id = *id;
        return;
    }
    s->is_in_id_tree = true;
    for (size_t i = 0; i < PD_COUNT_OF(endings); i++)
        look(s, root, "%s%.2s/%s%s", tree, hex, hex + 2, endings[i]);
    s->is_in_id_tree = false;
}

static void look_by_id(search *s, int root, const char *tree) {
    const pd_build_id *id = &s->request->build_id;
    if (id->size < 2) return;
    look_under_id(s, root, tree, id->size);
    size_t unpadded = pd_build_id_unpadded_size(id);
    if (unpadded < id->size) look_under_id(s, root, tree, unpadded);
}

static bool names_kernel(const search *s) {
    return pd_starts_with(pd_string(s->path), "[kernel.kallsyms]");
}

static void look_for_debug_file(search *s, int root) {
    const char *path = s->path, *name = strrchr(path, '/') + 1;
    look(s, root, "%s.debug", path);
    look(s, root, "%.*s.debug/%s.debug", (int)(name - path), path, name);
    look(s, root, "%.*s.debug/%s", (int)(name - path), path, name);
    look(s, root, "usr/lib/debug%s.debug", path);
    look(s, root, "usr/lib/debug%s", path);
    /* Packages from before /usr was merged put /usr/lib/x's symbols under /lib/x. */
    if (pd_starts_with(pd_string(path), "/usr/")) look(s, root, "usr/lib/debug%s", path + 4);
}

static void look_in_sysroot(search *s, int root) {
    if (*s->path == '/') look(s, root, "%s", s->path);
    look_by_id(s, root, "usr/lib/debug/.build-id/");
    if (*s->path == '/') look_for_debug_file(s, root);
}

static void look_in_flat_folder(search *s, int root) {
    const char *slash = strrchr(s->path, '/'), *name = slash ? slash + 1 : s->path;
    if (names_kernel(s)) {
        look(s, root, "vmlinux");
        look(s, root, "boot/vmlinux");
    } else if (strcmp(name, "[vdso]") == 0) {
        look(s, root, "vdso.so");
    } else if (*name == '[' && pd_ends_with(pd_string(name), "]")) {
        look(s, root, "%.*s.ko", (int)strlen(name) - 2, name + 1);
    } else if (*name) {
        look(s, root, "%s", name);
        look(s, root, "%s.debug", name);
    }
}

static void look_in_directory(search *s, int root, bool by_id_only) {
    pd_file_kind kind = s->request->kind;
    if (kind != PD_FILE_PERF_MAP) {
        look_by_id(s, root, ".build-id/");
        look_by_id(s, root, ""); /* the directory is the .build-id tree itself */
    }
    if (kind == PD_FILE_ELF) {
        look_in_sysroot(s, root);
        look_in_flat_folder(s, root);
    } else if (kind == PD_FILE_KALLSYMS && !by_id_only) {
        look(s, root, "kallsyms");
        look(s, root, "proc/kallsyms");
    } else if (!by_id_only) {
        look(s, root, "perf-%d.map", s->request->pid);
        look(s, root, "tmp/perf-%d.map", s->request->pid);
    }
}

static void look_in_index(search *s, const sandbox_symbols *symbols) {
    const pd_build_id *wanted = &s->request->build_id;
    if (s->request->kind != PD_FILE_ELF || wanted->size < 2) return;
    for (size_t i = 0; i < symbols->indexed_count; i++) {
        const indexed_symbol_file *file = &symbols->indexed[i];
        if (pd_build_id_fits(wanted, &file->build_id)) look(s, file->directory, "%s", file->name);
    }
}

static void look_in_perf_cache(search *s) {
    const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    char path[PD_MAX_PATH];
    if (is_over(s) || (!chosen && !home)) return;
    (void)snprintf(path, sizeof path, "%s%s", chosen ? chosen : home, chosen ? "" : "/.debug");
    int cache = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (cache >= 0) look_by_id(s, cache, ".build-id/");
    file_close(&cache);
}

static void look_for_local_elf(search *s, int root) {
    struct utsname machine;
    look_in_sysroot(s, root);
    look_in_perf_cache(s);
    if (strcmp(s->path, "[vdso]") == 0 && !is_over(s) && offer(s, machine_vdso()))
        s->answer->build_id = machine_kernel_id();
    if (names_kernel(s) && uname(&machine) == 0) {
        look(s, root, "usr/lib/debug/boot/vmlinux-%s", machine.release);
        look(s, root, "usr/lib/debug/lib/modules/%s/vmlinux", machine.release);
        look(s, root, "lib/modules/%s/build/vmlinux", machine.release);
        look(s, root, "boot/vmlinux-%s", machine.release);
    }
}

static void look_on_this_machine(search *s, kallsyms_copy *kallsyms) {
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    switch (s->request->kind) {
    case PD_FILE_ELF: look_for_local_elf(s, root); break;
    case PD_FILE_KALLSYMS:
        if (offer(s, machine_kallsyms_open(kallsyms))) s->answer->build_id = machine_kernel_id();
        look_in_perf_cache(s);
        break;
    default:
        /* Anyone can plant a link in /tmp, and a map has no magic to check. */
        s->links = FOLLOW_NO_LINKS;
        look(s, root, "tmp/perf-%d.map", s->request->pid);
        break;
    }
    file_close(&root);
}

int broker_find(const sandbox_symbols *symbols, kallsyms_copy *kallsyms,
                const pd_file_request *request, supervisor_reply *answer) {
    if (request->candidate >= MAX_CANDIDATES || request->kind == PD_FILE_SYMBOL_BUNDLE ||
        request->kind == PD_FILE_MEMBER)
        return -1;
    search s = {.request = request,
                .path = symbols->by_build_id_only ? "" : request->path,
                .links = FOLLOW_LINKS_INSIDE,
                .found = -1,
                .answer = answer};
    if (request->place == PD_PLACE_MACHINE && symbols->local) look_on_this_machine(&s, kallsyms);
    if (request->place != PD_PLACE_GIVEN) return s.found;
    if (request->kind == PD_FILE_KALLSYMS && symbols->has_kallsyms)
        offer(&s, fcntl(symbols->kallsyms, F_DUPFD_CLOEXEC, 0));
    for (unsigned i = 0; i < symbols->directory_count; i++)
        look_in_directory(&s, symbols->directories[i], symbols->by_build_id_only);
    look_in_index(&s, symbols);
    return s.found;
}
