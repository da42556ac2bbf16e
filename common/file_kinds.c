#include "common/file_kinds.h"

#include <perfdecode/record.h>
#include <perfdecode/recording.h>

#include "common/cursor.h"
#include "common/paths.h"

bool pd_is_tar(pd_bytes start) {
    pd_cursor c = pd_after(pd_cursor_over(start, false), 257);
    return pd_accept(&c, "ustar");
}

bool pd_is_zip(pd_bytes start) {
    return pd_starts_with(start, "PK\3\4") || pd_starts_with(start, "PK\5\6");
}

pd_codec pd_codec_of(pd_bytes start) {
    if (pd_starts_with(start, "\x1f\x8b")) return PD_CODEC_GZIP;
    if (pd_starts_with(start, "BZh")) return PD_CODEC_BZIP2;
    if (pd_starts_with(start, "\3757zXZ")) return PD_CODEC_XZ;
    /* pzstd begins with a skippable frame. */
    pd_cursor c = pd_cursor_over(start, false);
    bool is_skippable = pd_u32(&c) >> 4 == 0x184d2a5;
    return is_skippable || pd_starts_with(start, "\x28\xb5\x2f\xfd") ? PD_CODEC_ZSTD
                                                                     : PD_CODEC_NONE;
}

/* A file's header has a bit for each feature. A pipe stream has a record for each near its start,
 * whose body begins with the feature's number; for this one, version 0 and type 1, zstd, follow. */
bool pd_announces_compression(pd_bytes start) {
    enum { PIPE_HEADER_SIZE = 16, FEATURE_BITS_AT = 72 };
    pd_cursor c = pd_cursor_over(start, pd_starts_with(start, "2ELIFREP"));
    if (!pd_accept(&c, c.big_endian ? "2ELIFREP" : "PERFILE2")) return false;
    if (pd_u64(&c) != PIPE_HEADER_SIZE) {
        pd_skip(&c, FEATURE_BITS_AT - PIPE_HEADER_SIZE);
        return pd_u64(&c) >> PD_FEATURE_COMPRESSED & 1;
    }
    for (; c.left; pd_skip(&c, 1)) {
        pd_cursor body = c;
        if (pd_u64(&body) == PD_FEATURE_COMPRESSED && !pd_u32(&body) && pd_u32(&body) == 1)
            return true;
    }
    return false;
}

/* A part holds what the kernel wrote, in multiples of 8 bytes, or else compressed records. */
static bool is_run_of_records(pd_cursor c) {
    enum { HEADER = 8, KERNEL_TYPES = 32 };
    do {
        uint32_t type = pd_u32(&c);
        pd_skip(&c, 2);
        uint16_t size = pd_u16(&c);
        if (type == PD_RECORD_COMPRESSED || type == PD_RECORD_COMPRESSED2) {
            if (type == PD_RECORD_COMPRESSED2) pd_skip(&c, 8);
            return pd_codec_of(pd_rest(&c)) == PD_CODEC_ZSTD;
        }
        if (!type || type >= KERNEL_TYPES || size <= HEADER || size % 8) return false;
        pd_skip(&c, pd_min(size - HEADER, c.left));
    } while (c.left >= HEADER);
    return true;
}

bool pd_is_bare_records(pd_bytes start) {
    return is_run_of_records(pd_cursor_over(start, false)) ||
           is_run_of_records(pd_cursor_over(start, true));
}

static bool names_packed_module(pd_bytes name) {
    return pd_ends_with(name, ".ko.xz") || pd_ends_with(name, ".ko.zst") ||
           pd_ends_with(name, ".ko.gz");
}

pd_content pd_content_of(pd_bytes path, pd_bytes start) {
    pd_bytes name = pd_base_name(path);
    uint32_t pid;
    if (pd_starts_with(start, "PERFILE2") || pd_starts_with(start, "2ELIFREP") ||
        pd_starts_with(start, "PERFFILE"))
        return PD_CONTENT_RECORDING;
    if (pd_starts_with(start, "\177ELF")) return PD_CONTENT_ELF;
    if (pd_starts_with(start, "DTiJ") || pd_starts_with(start, "JiTD")) return PD_CONTENT_JITDUMP;
    if (pd_is_zip(start)) return PD_CONTENT_APK;
    if (pd_is_compressed(start))
        return names_packed_module(name) ? PD_CONTENT_PACKED_MODULE : PD_CONTENT_OTHER;
    if (pd_is_numbered(name, "perf-", ".map", &pid)) return PD_CONTENT_JIT_MAP;
    (void)pd_drop_suffix(&name, ".txt");
    return pd_starts_with(name, "kallsyms") || pd_ends_with(name, "kallsyms") ? PD_CONTENT_KALLSYMS
                                                                              : PD_CONTENT_OTHER;
}
