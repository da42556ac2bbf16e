/* The reader of build ids with which the service indexes its --symbols folders.
 *
 * fuzz: max_len=12000 seeds=elf sources=service/spawner/elf_build_id.c */
#include "common/cursor.h"
#include "harness/fuzz.h"
#include "service/spawner/elf_build_id.h"

typedef struct counted_file {
    pd_cursor bytes;
    unsigned reads;
} counted_file;

static size_t read_at(void *owner, uint64_t offset, uint8_t *buffer, size_t size) {
    counted_file *file = owner;
    pd_bytes rest = pd_rest((pd_cursor[]){pd_after(file->bytes, offset)});
    rest.size = pd_clamp(rest.size, size);
    pd_copy_into(buffer, size, rest);
    file->reads++;
    return rest.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The inputs that it shares with the `elf` target have a prefix. */
    const uint8_t *start = size ? memmem(data, size, "\177ELF", 4) : NULL;
    pd_bytes bytes =
        start ? pd_bytes_at(start, size - (size_t)(start - data)) : (pd_bytes){data, size};
    counted_file file = {pd_cursor_over(bytes, false), 0};
    pd_build_id id = elf_build_id(read_at, &file);
    REQUIRE(file.reads <= 1 + 4 * ELF_ID_MOST_HEADERS, "reading is bounded");
    REQUIRE(id.size <= PD_MAX_BUILD_ID && (!id.size || memmem(data, size, id.bytes, id.size)),
            "the id comes from the file");
    return 0;
}
