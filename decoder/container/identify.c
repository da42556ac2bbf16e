#include "container/identify.h"

#include "common/escape.h"
#include "common/file_kinds.h"
#include "container/zstd_stream.h"

static const struct signature {
    size_t offset;
    const char *magic;
    pd_code code;
    const char *what;
} signatures[] = {
#define ARCHIVE(offset, magic, name, tool)                                                         \
    { offset, magic, PD_CODE_UNSUPPORTED_ARCHIVE, name "; unpack it with " tool " first" }
    ARCHIVE(257, "ustar", "a tar archive", "tar"),
    ARCHIVE(0, "PK\3\4", "a zip archive", "unzip"),
    ARCHIVE(0, "\3757zXZ", "an xz file", "unxz"),
    ARCHIVE(0, "BZh", "a bzip2 file", "bunzip2"),
    ARCHIVE(0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "7z"),
    ARCHIVE(0, "Rar!\x1a\x07", "a RAR archive", "unrar"),
    ARCHIVE(0, "\x04\x22\x4d\x18", "an LZ4 file", "unlz4"),
    ARCHIVE(0, "\x1f\x8b", "a second wrapper, of gzip", "gunzip"),
    ARCHIVE(0, PD_ZSTD_MAGIC, "a second wrapper, of zstd", "unzstd"),
    ARCHIVE(0, "UEVSRklMRT", "a recording in base64", "base64 -d"),
    {0, "\177ELF", PD_CODE_NOT_PERF_DATA,
     "an ELF file (a program, library or core dump); give the recording instead"},
    {0, "DTiJ", PD_CODE_NOT_PERF_DATA, "a jitdump file; give the recording that goes with it"},
    {0, "SIMPLEPERF", PD_CODE_NOT_PERF_DATA,
     "the output of simpleperf report-sample; give the recording that it came from"},
    {0, "\027\010Dtracing", PD_CODE_NOT_PERF_DATA, "a trace.dat file from trace-cmd"},
};

static bool contains(pd_bytes bytes, const char *text) {
    for (pd_cursor c = pd_cursor_over(bytes, false); c.left; pd_skip(&c, 1))
        if (pd_starts_with(pd_rest(&c), text)) return true;
    return false;
}

/* A sample line has a time, such as " 468.771661: ". */
static bool has_sample_time(pd_bytes text) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        pd_take_until(&c, '.');
        pd_cursor fraction = c;
        pd_take_number(&fraction, 10);
        size_t digits = c.left - fraction.left;
        if ((digits == 6 || digits == 9) && pd_accept(&fraction, ": ")) return true;
    }
    return false;
}

static const char *describe_content(pd_bytes start) {
    bool text = true, zeros = true;
    for (pd_cursor c = pd_cursor_over(start, false); c.left;) {
        uint8_t byte = pd_u8(&c);
        text &= pd_is_text_byte(byte) || byte >= 0x80;
        zeros &= byte == 0;
    }
    if (zeros) return "zeros where the header should be; the start of the file was lost";
    if (pd_is_bare_records(start))
        return "records with no header, as one part (data.N) of a `perf record --threads` "
               "directory does; ask for the whole directory, packed with tar";
    if (!text) return "an unknown kind of data, with no PERFILE2 magic at byte 0";
    if (contains(start, "# Overhead") || contains(start, "# Samples:"))
        return "text from perf report; ask for the perf.data file that it was made from";
    if (pd_starts_with(start, "# ========") || has_sample_time(start))
        return "text from perf script; ask for the perf.data file that it was made from";
    if (contains(start, "<html") || contains(start, "<!DOCTYPE"))
        return "HTML text, as a failed download leaves";
    return "text, with no PERFILE2 magic at byte 0";
}

static void report_change(pd_context *cx, const char *change) {
    pd_report(cx, PD_CODE_TEXT_MODE_TRANSFER, pd_at(0),
              "a text-mode transfer has changed this recording (%s); copy it again as binary",
              change);
}

static bool is_utf16_magic(pd_bytes start) {
    static const char little[] = "\xff\xfeP\0E\0R\0F", big[] = "\xfe\xff\0P\0E\0R\0";
    pd_bytes first = pd_bytes_at(start.data, pd_clamp(start.size, sizeof little - 1));
    return pd_bytes_equal(first, pd_bytes_at(little, sizeof little - 1)) ||
           pd_bytes_equal(first, pd_bytes_at(big, sizeof big - 1));
}

void pd_refuse_foreign(pd_context *cx, pd_bytes start, bool wrapped) {
    const char *holder = wrapped ? "its wrapper holds" : "it holds";
    if (!start.size) {
        pd_report(cx, PD_CODE_EMPTY_INPUT, pd_at(0), "the input is empty: %s 0 bytes", holder);
        return;
    }
    if (is_utf16_magic(start) || pd_starts_with(start, "\xef\xbb\xbfPERF")) {
        report_change(cx, "it was saved as Unicode text, as PowerShell's > does");
    }
    struct signature found = {.code = PD_CODE_NOT_PERF_DATA, .what = describe_content(start)};
    for (size_t i = PD_COUNT_OF(signatures); i--;) {
        pd_cursor c = pd_after(pd_cursor_over(start, false), signatures[i].offset);
        if (pd_accept(&c, signatures[i].magic)) found = signatures[i];
    }
    pd_report(cx, found.code, pd_at(found.offset), "not a perf.data file: %s %s", holder,
              found.what);
}

/* Looks for the marks of a text-mode transfer. Records are full of bytes that text never has, so
 * only a tiny recording could show these marks by chance. */
static const char *describe_change(pd_bytes start) {
    size_t line_feeds = 0, pairs = 0, encoded = 0, strays = 0, zeros = 0;
    uint32_t previous = 0;
    for (pd_cursor c = pd_cursor_over(start, false); c.left;) {
        uint32_t character = pd_take_character(&c);
        line_feeds += character == '\n';
        pairs += character == '\n' && previous == '\r';
        encoded += character >= 0x80 && character < PD_STRAY_BYTE;
        strays += character >= PD_STRAY_BYTE && c.left >= 3; /* the last one may be cut */
        zeros += character == 0;
        previous = character;
        if (zeros && strays && pairs != line_feeds) return NULL;
    }
    if (pairs >= 2 && pairs == line_feeds) return "every LF byte has become CR LF";
    if (encoded >= 4 && !strays) return "bytes above 127 were recoded as UTF-8";
    return start.size >= 64 && !zeros ? "its zero bytes are gone" : NULL;
}

void pd_report_text_mode(pd_source *source) {
    pd_context *cx = source->raw.cx;
    pd_buffer start = {0};
    pd_source_load_up_to(source, 0, PD_SOURCE_START, &start);
    const char *change = describe_change(pd_buffer_bytes(&start));
    if (change) report_change(cx, change);
    PD_VECTOR_RELEASE(cx, &start);
}
