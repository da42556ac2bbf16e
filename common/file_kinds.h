/* Tells kinds of files apart by their first bytes and their names. It parses nothing, so both sides
 * of the sandbox use it. */
#ifndef PD_COMMON_FILE_KINDS_H
#define PD_COMMON_FILE_KINDS_H

#include "common/bytes.h"

typedef enum pd_content {
    PD_CONTENT_OTHER,
    PD_CONTENT_RECORDING,
    PD_CONTENT_ELF,
    PD_CONTENT_PACKED_MODULE, /* a kernel module in gzip, xz or zstd */
    PD_CONTENT_APK,           /* a zip file, from which a library may have been mapped */
    PD_CONTENT_JITDUMP,
    PD_CONTENT_JIT_MAP,
    PD_CONTENT_KALLSYMS
} pd_content;

/* Text has no magic, so the last two kinds go by the name. */
pd_content pd_content_of(pd_bytes path, pd_bytes start);

enum { PD_ARCHIVE_MAGIC_END = 262 }; /* so many bytes show that a file is an archive */

bool pd_is_tar(pd_bytes start);
bool pd_is_zip(pd_bytes start);

typedef enum pd_codec {
    PD_CODEC_NONE,
    PD_CODEC_GZIP,
    PD_CODEC_BZIP2,
    PD_CODEC_XZ,
    PD_CODEC_ZSTD
} pd_codec;

pd_codec pd_codec_of(pd_bytes start);

static inline bool pd_is_compressed(pd_bytes start) {
    return pd_codec_of(start) != PD_CODEC_NONE;
}

static inline bool pd_may_be_archive(pd_bytes start) {
    return pd_is_tar(start) || pd_is_zip(start) || pd_is_compressed(start);
}

/* Whether `start` is that of a recording from `perf record -z`. Only speed may depend on it. */
bool pd_announces_compression(pd_bytes start);

/* Whether `start` is a run of perf's records with no file header before them, as a part of a
 * `perf record --threads` directory is. The last record may be cut. */
bool pd_is_bare_records(pd_bytes start);

#endif
