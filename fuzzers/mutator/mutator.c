/* Chooses what to change in an input: its settings, its length, or one of its parts. */
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "harness/input.h"
#include "mutator/limits.h"
#include "mutator/mutator.h"

enum { MAX_UNWRAPPED = 1 << 16 };

static size_t gunzip(tw_buffer *out, pd_bytes in) {
    z_stream stream = {.next_in = in.data,
                       .avail_in = (uInt)in.size,
                       .next_out = out->data,
                       .avail_out = (uInt)out->size};
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) return 0;
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return stream.total_out;
}

/* Takes off a wrapper, and says which. */
static pd_wrapper unwrap(tw_buffer *file) {
    bool gzip = tw_get(file, 0, 2) == 0x8b1f;
    if (!gzip && tw_get(file, 0, 4) != ZSTD_MAGICNUMBER) return PD_WRAPPER_NONE;
    static tw_buffer plain; /* kept, since ASan takes long to map so large a block */
    if (!plain.size) tw_fill(&plain, 0, MAX_UNWRAPPED);
    size_t size = gzip ? gunzip(&plain, tw_view(file))
                       : ZSTD_decompress(plain.data, plain.size, file->data, file->size);
    bool undone = size && !ZSTD_isError(size);
    if (undone) tw_splice(file, 0, file->size, (pd_bytes){plain.data, size});
    return !undone ? PD_WRAPPER_NONE : gzip ? PD_WRAPPER_GZIP : PD_WRAPPER_ZSTD;
}

static bool edit_main_part(fuzz_mutator *m, tw_buffer *file) {
    pd_wrapper wrapper = unwrap(file);
    if (!fuzz_edit_container(m, file)) return false;
    if (tw_one_in(&m->choices, wrapper ? 4 : 64)) wrapper = (pd_wrapper)tw_below(&m->choices, 3);
    tw_wrap(file, wrapper);
    return true;
}

static bool edit_part(fuzz_mutator *m, tw_buffer *input) {
    test_source source = fuzz_directory(tw_view(input));
    size_t index = tw_below(&m->choices, source.part_count);
    pd_bytes old = source.parts[index];
    tw_buffer part = {.big_endian = index && input->data[0] == '2'};
    tw_append(&part, old.data, old.size);
    if (index) fuzz_edit_records(m, &part);
    bool edited = index || edit_main_part(m, &part);
    if (edited) tw_splice(input, (size_t)(old.data - input->data), old.size, tw_view(&part));
    tw_release(&part);
    return edited;
}

/* Any part, whether it is a recording or a symbol file. */
static void cut_part(fuzz_mutator *m, tw_buffer *input) {
    if (!input->size) return;
    test_source source = fuzz_directory(tw_view(input));
    pd_bytes part = source.parts[tw_below(&m->choices, source.part_count)];
    size_t cut = fuzz_cut(&m->choices, part.size);
    tw_splice(input, (size_t)(part.data - input->data) + cut, part.size - cut, TW_BYTES(""));
}

/* Engines favour inputs that fail early, and drift away from sound ones. Yet one fault in a sound
 * recording reaches the most code. */
static void start_afresh(fuzz_mutator *m, tw_buffer *input, bool directory) {
    tw_generator_options wanted = {.big_endian = tw_one_in(&m->choices, 2), .max_records = 12};
    wanted.few_features = !tw_one_in(&m->choices, 4);
    wanted.unusual = tw_one_in(&m->choices, 2);
    tw_model *model = tw_generate(&m->choices, wanted);
    tw_layout layout = tw_any_layout(&m->choices, model);
    if (directory)
        layout.container = PD_CONTAINER_DIRECTORY;
    else if (layout.container == PD_CONTAINER_DIRECTORY)
        layout.container = PD_CONTAINER_FILE;
    layout.unfinished = tw_one_in(&m->choices, 8);
    tw_image image = tw_write(model->recording, &layout);
    input->size = 0;
    fuzz_join_parts(input, &image);
    tw_image_free(&image);
    tw_model_free(model);
}

void fuzz_mutate(fuzz_mutator *m, tw_buffer *input) {
    size_t size = fuzz_split(input->data, input->size).bytes.size;
    tw_buffer settings = {0};
    if (size < input->size) tw_append(&settings, input->data + size, input->size - size);
    input->size = size;
    bool only_settings = settings.size && tw_one_in(&m->choices, 6);
    if (!only_settings && fuzz_is_container(input) && tw_one_in(&m->choices, 4))
        start_afresh(m, input, fuzz_directory(tw_view(input)).part_count > 1);
    if (!only_settings && !edit_part(m, input)) {
        if (tw_one_in(&m->choices, 6))
            fuzz_stretch(&m->choices, input);
        else
            fuzz_edit_range(m, input, 0, input->size);
    } else if (only_settings || !settings.size || tw_one_in(&m->choices, 3)) {
        settings.size = 0;
        fuzz_add_settings(&settings, &m->choices);
    }
    if (!only_settings && tw_one_in(&m->choices, 16)) cut_part(m, input);
    tw_append(input, settings.data, settings.size);
    tw_release(&settings);
}

bool fuzz_sweep(tw_choices *choices, tw_buffer *input) {
    enum { CALLS_BETWEEN_SWEEPS = 400 };
    static tw_buffer swept;
    static size_t at;
    if (swept.size && swept.data[at] < FUZZ_HIGHEST_SWEPT) {
        swept.data[at]++;
    } else {
        swept.size = 0;
        if (!input->size || !tw_one_in(choices, CALLS_BETWEEN_SWEEPS)) return false;
        tw_append(&swept, input->data, input->size);
        at = fuzz_find_small_number(choices, tw_view(&swept));
        swept.data[at] = 0;
    }
    tw_splice(input, 0, input->size, tw_view(&swept));
    return true;
}
