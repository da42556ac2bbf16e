/* Tests of one fault each: a small recording with something wrong in it, the problem code that must
 * name it, and the number of samples that must survive it.
 *
 *     FAULT(comm_without_nul, "bad-record", ALL) {
 *         TW_RECORD(between(f), PD_RECORD_COMM, "448", 1, 1, UINT64_MAX);
 *     }
 *
 * With FAULT_INPUTS naming a directory, each recording is also saved there, to seed a fuzzer. */
#ifndef TESTS_SUPPORT_FAULTS_H
#define TESTS_SUPPORT_FAULTS_H

#include "support/memory_host.h"

/* HALF of the sound samples come before the fault, and HALF after it. */
enum { HALF = 4, ALL = 2 * HALF, ANY_NUMBER = -1, FAULT_ATTR_SIZE = 136 };

/* For input that other readers have tripped over, and that is no problem at all. */
#define SOUND NULL

typedef struct fault {
    tw_recording *r; /* with one event of TW_USUAL_FIELDS */
    tw_layout layout;
    pd_options options;
    tw_image image;
    size_t chunk, fail_at; /* as in test_source */
    uint64_t occurrences;  /* of the problem, if they are to be counted */
    size_t mark;           /* where the records between the sound samples start */
    bool begun;
} fault;

/* Adds the first sound samples, unless it has done so. Records added now lie between the halves. */
tw_recording *between(fault *f);

/* Adds the other samples and writes the recording, unless it has done so. Gives its bytes. */
tw_buffer *written(fault *f);

/* Where the first record between the halves lies in an uncompressed recording. */
size_t middle(fault *f);

typedef struct fault_case {
    const char *name, *code;
    int samples;
    void (*build)(fault *f);
} fault_case;

void add_fault(int line, const fault_case *added);

#define FAULT(name, code, samples)                                                                 \
    static void name(fault *f);                                                                    \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        static const fault_case added = {#name, code, samples, name};                              \
        add_fault(__LINE__, &added);                                                               \
    }                                                                                              \
    static void name(__attribute__((unused)) fault *f)

#endif
