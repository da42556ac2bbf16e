/* Copies the symbol files into the bundle.
 *
 * Whoever reads the bundle will ask the questions that we asked, so each file is named after the
 * question that it answered. One that was looked up by a build id is BUILD-ID/NAME. One that was
 * looked up by its path alone lies under that path, and the catalog offers it for no other. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interner.h"
#include "common/paths.h"
#include "symbols/elf/headers.h"
#include "symbols/lookup/names.h"
#include "writers/pack/masked_elf.h"
#include "writers/pack/moved_symbols.h"
#include "writers/pack/pack.h"

struct packer {
    pd_context *cx;
    pd_tar *tar;
    const pd_pack_scrubbing *scrubbing; /* or NULL */
    /* A file's number is that of its identity. */
    pd_interner identities, names;
    pd_index_list first_name_of_file, file_of_name;
    pd_buffer text, plain_path, masked_path;
};

struct member {
    const pd_used_file *used;
    pd_bytes path; /* as the sender knows it */
    pd_symbol_file file;
    bool is_debug_file;
};

static pd_bytes path_of(const pd_used_file *used, char buffer[32]) {
    if (used->query.kind == PD_FILE_ELF) return used->query.path;
    if (used->query.kind == PD_FILE_KALLSYMS) return pd_string("/proc/kallsyms");
    (void)snprintf(buffer, 32, "/tmp/perf-%" PRId32 ".map", used->query.pid);
    return pd_string(buffer);
}

/* Why the open file must not be packed, or NULL. */
static const char *examine(struct member *member) {
    const pd_used_file *used = member->used;
    if (used->query.kind != PD_FILE_ELF) return NULL;
    pd_symbol_file borrowed = member->file;
    borrowed.owns_handle = false;
    pd_elf elf;
    bool is_core = false;
    pd_build_id build_id = {0};
    if (pd_elf_open(&borrowed, &elf)) {
        enum { TYPE_AT = 16, ET_CORE = 4 };
        pd_bytes type = pd_symbol_file_read(&elf.file, TYPE_AT, 2);
        pd_cursor c = pd_cursor_over(type, elf.big_endian);
        is_core = pd_u16(&c) == ET_CORE;
        pd_release_bytes(elf.cx, type);
        member->is_debug_file = elf.is_debug_file;
        build_id = elf.build_id;
        pd_elf_close(&elf);
    }
    if (is_core) return "is a core dump";
    return pd_build_id_fits(&used->build_id, &build_id) ? NULL : "has just been replaced";
}

/* Files are the same if their build ids and sizes are, or else if one question found them in one
 * place. */
static uint32_t identify(struct packer *p, const struct member *member) {
    const pd_used_file *used = member->used;
    const pd_file_query *query = &used->query;
    bool has_id = used->build_id.size;
    const uint64_t by_id[] = {query->kind, member->file.info.size, member->is_debug_file},
                   by_place[] = {query->kind, query->step, query->candidate, query->word};
    PD_CLEAR(&p->text);
    PD_IGNORE(
        pd_buffer_add(p->cx, &p->text,
                      has_id ? pd_bytes_at(by_id, sizeof by_id)
                             : pd_bytes_at(by_place, sizeof by_place)) &&
        pd_buffer_add(p->cx, &p->text,
                      has_id ? pd_bytes_at(used->build_id.bytes, PD_MAX_BUILD_ID) : member->path));
    return pd_intern(p->cx, &p->identities, pd_buffer_bytes(&p->text));
}

/* The path that the bundle's reader will ask for. That of a .dwo file comes from debug information,
 * and any other from the recording. */
static pd_bytes asked_path(struct packer *p, const struct member *member) {
    if (!p->scrubbing || member->used->query.kind != PD_FILE_ELF) return member->path;
    if (!pd_ends_with(member->path, ".dwo"))
        return pd_scrub_source_path(&p->scrubbing->scrubber->paths, member->path);
    PD_CLEAR(&p->masked_path);
    if (pd_buffer_add(p->cx, &p->masked_path, member->path))
        (void)pd_mask_home_folders(member->path, p->scrubbing->home, p->masked_path.items);
    return pd_buffer_bytes(&p->masked_path);
}

/* The name has no ".." and no leading slash, whatever the recording says. Where several files have
 * one name, each `attempt` after the first has a folder of its own. */
static pd_bytes name_of(struct packer *p, const struct member *member, unsigned attempt) {
    const pd_used_file *used = member->used;
    pd_bytes path = pd_plain_path(p->cx, &p->plain_path, pd_string(""), asked_path(p, member));
    char folder[sizeof PD_PACKED_FOLDER + 2 * (size_t)PD_MAX_BUILD_ID + PD_MAX_DIGITS];
    pd_byte_writer w = pd_byte_writer_over(folder, sizeof folder);
    if (attempt) pd_write_format(&w, "%u/", attempt + 1);
    pd_write_string(&w, PD_PACKED_FOLDER);
    if (used->query.build_id.size && used->build_id.size) {
        pd_write_hex(&w, pd_bytes_at(used->build_id.bytes, used->build_id.size));
        pd_write_u8(&w, '/');
        path = pd_base_name(path);
    }
    bool lacks_ending = member->is_debug_file && !pd_ends_with(path, ".debug");
    PD_CLEAR(&p->text);
    PD_IGNORE(pd_buffer_add(p->cx, &p->text, pd_written(&w)) &&
              pd_buffer_add(p->cx, &p->text, path.size ? path : pd_string("unnamed")) &&
              pd_buffer_add(p->cx, &p->text, pd_string(lacks_ending ? ".debug" : "")));
    return pd_buffer_bytes(&p->text);
}

/* The number of a new name for the file. PD_NONE if it has that name already. */
static uint32_t claim_name(struct packer *p, const struct member *member, uint32_t file) {
    for (unsigned attempt = 0;; attempt++) {
        uint32_t name = pd_intern(p->cx, &p->names, name_of(p, member, attempt));
        if (p->cx->stopped) return PD_NONE;
        if (name == p->file_of_name.count)
            return PD_APPEND(p->cx, &p->file_of_name, file) ? name : PD_NONE;
        if (PD_AT(&p->file_of_name, name) == file) return PD_NONE;
    }
}

/* A file that grows, as a JIT's map does, ends where it did when it was opened. */
static void copy_file(void *context, pd_out *out) {
    uint8_t bytes[PD_COPY_STEP];
    int64_t count = 1;
    for (uint64_t offset = 0; count > 0 && !out->cx->stopped; offset += (uint64_t)count) {
        count = pd_symbol_file_read_some(context, offset, bytes, sizeof bytes);
        if (count > 0) pd_out_bytes(out, pd_bytes_at(bytes, (size_t)count));
    }
}

static void add_copy(struct packer *p, struct member *member, pd_bytes name) {
    if (member->file.info.size) {
        pd_tar_begin(p->tar, name, member->file.info.size);
        copy_file(&member->file, p->tar->out);
        pd_tar_end(p->tar);
    } else {
        pd_tar_add(p->tar, name, copy_file, &member->file);
    }
}

static bool is_zip(const pd_symbol_file *file) {
    char magic[2];
    return pd_symbol_file_read_some(file, 0, magic, sizeof magic) == sizeof magic &&
           pd_bytes_are(pd_bytes_at(magic, sizeof magic), "PK");
}

/* A zip is an APK, whose checksums would not survive a change. */
static void add_scrubbed(struct packer *p, struct member *member, pd_bytes name) {
    pd_scrubber *scrubber = p->scrubbing->scrubber;
    const pd_file_query *query = &member->used->query;
    pd_symbol_file borrowed = member->file;
    borrowed.owns_handle = false;
    pd_elf elf;
    if (query->kind == PD_FILE_KALLSYMS) {
        pd_add_moved_kallsyms(p->tar, name, scrubber, p->scrubbing->modules);
    } else if (query->kind == PD_FILE_PERF_MAP) {
        pd_add_moved_jit_map(p->tar, name, scrubber, &member->file, query->pid);
    } else if (pd_elf_open(&borrowed, &elf)) {
        pd_add_masked_elf(p->tar, name, &elf, p->scrubbing->home,
                          pd_starts_with(pd_base_name(member->path), "jitted-"));
        pd_elf_close(&elf);
    } else if (is_zip(&borrowed)) {
        add_copy(p, member, name);
    } else if (!pd_add_moved_jitdump(p->tar, name, scrubber, &borrowed,
                                     pd_owner_of(scrubber, member->path).pid)) {
        pd_report(p->cx, PD_CODE_CANNOT_PACK, pd_at(0),
                  "%.*s changed or failed while it was being scrubbed", PD_TEXT(member->path));
    }
}

static void add_content(struct packer *p, struct member *member, pd_bytes name) {
    (p->scrubbing ? add_scrubbed : add_copy)(p, member, name);
    pd_report_each(p->cx, PD_CODE_PACKED, pd_at(0), 0, "packed %s%.*s (%s bytes)",
                   member->is_debug_file ? "the debug file for " : "", PD_TEXT(member->path),
                   pd_group_digits(p->tar->size).text);
}

static void add_member(struct packer *p, struct member *member) {
    uint32_t file = identify(p, member), number = claim_name(p, member, file);
    if (number == PD_NONE) return;
    pd_bytes name = PD_AT(&p->names.strings, number);
    if (file < p->first_name_of_file.count)
        pd_tar_link(p->tar, name, PD_AT(&p->names.strings, PD_AT(&p->first_name_of_file, file)));
    else if (PD_APPEND(p->cx, &p->first_name_of_file, number))
        add_content(p, member, name);
}

void pd_pack_symbol_files(pd_tar *tar, const pd_used_files *used,
                          const pd_pack_scrubbing *scrubbing) {
    struct packer p = {tar->out->cx, tar, .scrubbing = scrubbing};
    for (size_t i = 0; i < used->all.count && !p.cx->stopped; i++) {
        char buffer[32];
        struct member member = {.used = &PD_AT(&used->all, i)};
        member.path = path_of(member.used, buffer);
        const char *fault = "has just been removed";
        if (pd_used_file_open(used, member.used, &member.file)) {
            fault = examine(&member);
            if (!fault) add_member(&p, &member);
            pd_symbol_file_close(&member.file);
        }
        if (fault)
            pd_report(p.cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
                      "the file found for %.*s %s, so it was not packed", PD_TEXT(member.path),
                      fault);
    }
    if (scrubbing)
        pd_report_each(p.cx, PD_CODE_PACKED, pd_at(0), 0,
                       "the programs and libraries are packed whole, with their code, strings and "
                       "source paths; only the names of home folders in them are overwritten");
}
