/* An image is what a map shows: a file, the kernel or generated code. Processes that map the same
 * thing share one image. */
#ifndef PD_TIMELINE_IMAGES_H
#define PD_TIMELINE_IMAGES_H

#include <perfdecode/record.h>

#include "base/interner.h"
#include "base/table.h"
#include "timeline/maps.h"

/* A position is an offset in the first four kinds, and a run-time address in the others. */
typedef enum pd_image_kind {
    PD_IMAGE_FILE,
    PD_IMAGE_VDSO,
    PD_IMAGE_JITDUMP, /* the code that a JIT has logged; no recorded map shows it */
    PD_IMAGE_KSYMBOL, /* one function that the kernel made, such as a BPF program */
    PD_IMAGE_JIT,     /* executable memory with no file */
    PD_IMAGE_DATA,    /* other memory with no file */
    PD_IMAGE_KERNEL,
    PD_IMAGE_KERNEL_MODULE,
    PD_IMAGE_GUEST /* a guest's kernel, or one of its modules */
} pd_image_kind;

typedef struct pd_inode {
    uint64_t device, number;
    uint64_t generation; /* 0 in a map that perf made up from /proc */
} pd_inode;

/* Members that a kind does not use are zero. */
typedef struct pd_image {
    pd_image_kind kind;
    pd_bytes path;        /* as perf script shows it */
    pd_build_id build_id; /* if the map itself had one */
    int32_t pid;          /* JIT */
    pd_bytes reference;   /* KERNEL: the symbol that was at `address` */
    uint64_t address;     /* KERNEL; KERNEL_MODULE: where it starts */
    bool is_writable;     /* JIT */
    bool is_low;          /* VDSO: it lies below 4 GiB, as in a 32-bit process */

    /* FILE with no build id: tells apart the files that had one path in turn. */
    pd_inode inode;
    uint32_t history; /* once it has been mapped, 1 + its place in pd_images.histories */
    uint32_t version; /* how many files had its path before it */
} pd_image;

/* The files that one path on one device has stood for. */
typedef struct pd_path_history {
    pd_inode latest;
    uint32_t version; /* of that */
} pd_path_history;

typedef struct pd_images {
    PD_VECTOR(pd_image) all;
    uint32_t kernel; /* the image of the latest map of the host's kernel */
    pd_interner keys;
    pd_buffer key;
    PD_VECTOR(pd_path_history) histories;
    pd_interner history_keys;
} pd_images;

#define PD_KERNEL_NAME "[kernel.kallsyms]"

bool pd_is_executable_map(const pd_record *record);

/* Whether the name or the flags show memory that no file backs. */
bool pd_has_no_file(const pd_mmap *mmap);

/* These give the map that a record describes. Its image is PD_NONE if there is no memory. */
pd_map pd_map_of_mmap(pd_context *cx, pd_images *images, const pd_record *record);
pd_map pd_map_of_ksymbol(pd_context *cx, pd_images *images, const pd_ksymbol *ksymbol);

/* These give the image of a process's JIT code: as its map names it, and as the dump does whose
 * file it has mapped at `path`. PD_NONE if there is no memory. */
uint32_t pd_jit_image(pd_context *cx, pd_images *images, int32_t pid);
uint32_t pd_jitdump_image(pd_context *cx, pd_images *images, int32_t pid, pd_bytes path);

/* Call it for each map, in time order. */
void pd_image_note_mapped(pd_context *cx, pd_images *images, uint32_t number);

/* Whether another file took its path later in the recording. perf stores only the last build id. */
static inline bool pd_image_was_replaced(const pd_images *images, const pd_image *image) {
    return image->history && image->version < PD_AT(&images->histories, image->history - 1).version;
}

/* Whether a JIT may have made its code. Some map it from a file that exists only in memory. */
bool pd_image_may_hold_jit(const pd_image *image);

/* The kernel of a recording that does not say where its kernel was. The map is empty. */
pd_map pd_map_of_any_kernel(pd_context *cx, pd_images *images);

#endif
