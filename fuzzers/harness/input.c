#include "harness/input.h"

#include <string.h>

#include "common/compiler.h"

bool fuzz_is_tiny(void) {
    return PD_OR_TINY(false, true);
}

fuzz_input fuzz_split(const uint8_t *data, size_t size) {
    pd_bytes mark = TW_BYTES(FUZZ_SETTINGS_MARK);
    if (size < FUZZ_SETTINGS_SIZE + mark.size ||
        memcmp(data + size - mark.size, mark.data, mark.size) != 0)
        return (fuzz_input){{data, size}, {.state = size}};
    size -= FUZZ_SETTINGS_SIZE + mark.size;
    return (fuzz_input){{data, size}, {.script = {data + size, FUZZ_SETTINGS_SIZE}}};
}

bool fuzz_selects(const fuzz_input *input, size_t which, size_t count) {
    pd_bytes settings = input->choices.script;
    return !settings.size || settings.data[settings.size - 1] % count == which;
}

size_t fuzz_cut(tw_choices *choices, size_t size) {
    static const size_t reaches[] = {SIZE_MAX, 8, 64, 512};
    return size ? size - 1 - tw_below(choices, tw_least(TW_ANY(choices, reaches), size)) : 0;
}

bool fuzz_is_small_number(pd_bytes bytes, size_t at) {
    return at < bytes.size && bytes.data[at] && bytes.data[at] <= 64 &&
           ((at && !bytes.data[at - 1]) || (at + 1 < bytes.size && !bytes.data[at + 1]));
}

size_t fuzz_find_small_number(tw_choices *choices, pd_bytes bytes) {
    size_t at = 0;
    for (int tries = 0; tries < 64; tries++)
        if (fuzz_is_small_number(bytes, at = tw_below(choices, bytes.size))) break;
    return at;
}

tw_choices fuzz_script(const uint8_t *data, size_t size) {
    tw_choices choices = {.script = {data, size}};
    choices.state = tw_below(&choices, 1 << 16);
    return choices;
}

tw_choices fuzz_take_script(pd_bytes *rest, size_t most) {
    size_t size = tw_least(rest->size, most);
    tw_choices choices = fuzz_script(rest->data, size);
    if (size) *rest = (pd_bytes){rest->data + size, rest->size - size};
    return choices;
}

pd_bytes fuzz_take_until(pd_bytes *rest, pd_bytes mark) {
    const uint8_t *found = rest->size ? memmem(rest->data, rest->size, mark.data, mark.size) : NULL;
    pd_bytes taken = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = found ? (pd_bytes){found + mark.size, rest->size - taken.size - mark.size}
                  : (pd_bytes){NULL, 0};
    return taken;
}

test_source fuzz_directory(pd_bytes bytes) {
    test_source source = test_source_over(fuzz_take_until(&bytes, TW_BYTES(FUZZ_PART_MARK)));
    source.is_directory = true;
    for (uint32_t number = 0; bytes.data && source.part_count < TW_MAX_PARTS; number++) {
        pd_bytes part = fuzz_take_until(&bytes, TW_BYTES(FUZZ_PART_MARK));
        if (!part.size && bytes.data) continue;
        source.part_numbers[source.part_count - 1] = number;
        source.parts[source.part_count++] = part;
    }
    return source;
}

void fuzz_join_parts(tw_buffer *out, const tw_image *image) {
    for (size_t i = 0; i < image->part_count; i++) {
        if (i) tw_append(out, FUZZ_PART_MARK, strlen(FUZZ_PART_MARK));
        tw_append(out, image->parts[i].data, image->parts[i].size);
    }
}

void fuzz_add_settings(tw_buffer *out, tw_choices *choices) {
    for (size_t i = 0; i < FUZZ_SETTINGS_SIZE; i++) tw_uint(out, 1, tw_noise(choices));
    tw_append(out, FUZZ_SETTINGS_MARK, strlen(FUZZ_SETTINGS_MARK));
}
