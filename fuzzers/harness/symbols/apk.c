/* An APK: a zip file in which a library is stored at the start of a page. */
#include "harness/symbols/program.h"

enum { STORED = 0, DEFLATED = 8, LOCAL_HEADER = 30, PAGE = 4096 };

/* Returns where the content starts. Only the member's own header tells how much padding it has. */
static size_t put_member(fuzz_case *c, tw_buffer *apk, tw_buffer *directory, pd_bytes content,
                         uint16_t method, bool is_aligned) {
    const char *name = fuzz_name(c, "lib/a", 0, 64);
    size_t header = apk->size, length = strlen(name);
    size_t padding = is_aligned ? (0 - header - LOCAL_HEADER - length) % PAGE : 1;
    TW_PUT(apk, "4222444422", 0x04034b50, 20, 0, method, 0, 0, content.size, content.size, length,
           padding);
    tw_append(apk, name, length);
    tw_fill(apk, 0, padding);
    tw_append(apk, content.data, content.size);

    size_t extra = FUZZ_BELOW(c, 9), comment = FUZZ_BELOW(c, 9);
    TW_PUT(directory, "4222244442222244", 0x02014b50, 20, 20, 0, method, 0, 0, content.size,
           content.size, length, extra, comment, 0, 0, 0, header);
    tw_append(directory, name, length);
    tw_fill(directory, 'x', extra + comment);
    return apk->size - content.size;
}

tw_buffer *fuzz_put_in_apk(fuzz_case *c, const tw_buffer *library, fuzz_apk_places *places) {
    tw_buffer *apk = fuzz_buffer(c, false), *directory = fuzz_buffer(c, false);
    size_t count = 1 + FUZZ_BELOW(c, 3), ours = FUZZ_BELOW(c, count);
    for (size_t i = 0; i < count; i++) {
        uint16_t method = FUZZ_PICK(c, STORED, DEFLATED);
        bool is_aligned = FUZZ_ONE_IN(c, 2);
        if (i == ours) {
            places->start = put_member(c, apk, directory, tw_view(library), STORED, true);
        } else if (places->other_start || FUZZ_ONE_IN(c, 2)) {
            put_member(c, apk, directory, TW_BYTES("a resource"), method, is_aligned);
        } else {
            places->other_start =
                put_member(c, apk, directory, tw_view(library), method, is_aligned);
            places->is_other_mappable = method == STORED && places->other_start % PAGE == 0;
        }
    }
    size_t comment = FUZZ_ONE_IN(c, 2) ? fuzz_swept(c, 40) : 0;
    TW_PUT(directory, "42222442", 0x06054b50, 0, 0, count, count, directory->size, apk->size,
           comment);
    tw_fill(directory, 'c', comment);
    fuzz_maybe_damage(c, directory, 2);
    fuzz_maybe_damage(c, apk, 4);
    fuzz_put_bytes(apk, directory);
    return apk;
}
