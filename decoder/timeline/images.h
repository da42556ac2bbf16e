/* An image is what a map shows: a file, the kernel or generated code. Processes that map the same
 * thing share one image. */
#ifndef PD_TIMELINE_IMAGES_H
#define PD_TIMELINE_IMAGES_H

#include <perfdecode/record.h>

#include "base/interner.h"
#include "base/table.h"
#include "timeline/maps.h"

/* A position is a file offset in the first three kinds, and a run-time address in the others. */
typedef enum pd_image_kind {
    PD_IMAGE_FILE,
    PD_IMAGE_VDSO,
    PD_IMAGE_KSYMBOL, /* one function that the kernel made, such as a BPF program */
    PD_IMAGE_JIT,     /* executable memory with no file */
    PD_IMAGE_DATA,    /* other memory with no file */
    PD_IMAGE_KERNEL,
    PD_IMAGE_KERNEL_MODULE,
    PD_IMAGE_GUEST /* a guest's kernel, or one of its modules */
} pd_image_kind;

/* Members that a kind does not use are zero. */
typedef struct pd_image {
    pd_image_kind kind;
    pd_bytes path;        /* as perf script shows it */
    pd_build_id build_id; /* if the map itself had one */
    int32_t pid;          /* JIT */
    pd_bytes reference;   /* KERNEL: the symbol that was at `address` */
    uint64_t address;     /* KERNEL; KERNEL_MODULE: where it starts */
} pd_image;

typedef struct pd_images {
    PD_VECTOR(pd_image) all;
    uint32_t kernel; /* the image of the latest map of the host's kernel */
    pd_interner keys;
    pd_buffer key;
} pd_images;

#define PD_KERNEL_NAME "[kernel.kallsyms]"

/* These give the map that a record describes. Its image is PD_NONE if there is no memory. */
pd_map pd_map_of_mmap(pd_context *cx, pd_images *images, const pd_record *record);
pd_map pd_map_of_ksymbol(pd_context *cx, pd_images *images, const pd_ksymbol *ksymbol);

/* The kernel of a recording that does not say where its kernel was. The map is empty. */
pd_map pd_map_of_any_kernel(pd_context *cx, pd_images *images);

#endif
