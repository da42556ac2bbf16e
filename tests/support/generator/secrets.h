/* Generates a recording with secrets in every place that can hold one: a marker in its strings and
 * its memory, and randomised addresses. The same choices give the same recording for either of two
 * senders, but for the secrets. */
#ifndef TESTS_SUPPORT_SECRETS_H
#define TESTS_SUPPORT_SECRETS_H

#include "support/host/memory_files.h"

enum { TW_MOST_SECRET_MAPS = 24 };

typedef struct tw_secrets {
    tw_recording *recording; /* the caller frees it */
    const char *marker;
    const char *home; /* the sender's folder, which is named after the marker */
    /* The true addresses. The kernel, its module and a BPF program come first. */
    struct tw_secret_map {
        int32_t pid;
        uint64_t start, size;
    } maps[TW_MOST_SECRET_MAPS];
    size_t map_count;
    bool hides_kernel; /* the kernel's map has no address */
    test_files files;  /* kallsyms, a JIT's map and dump, and a program */
} tw_secrets;

/* `sender` is 0 or 1. */
tw_secrets tw_generate_secrets(tw_choices choices, unsigned sender);

#endif
