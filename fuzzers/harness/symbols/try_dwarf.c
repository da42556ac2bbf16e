/* A program or a kernel with DWARF. Each address has the frames that the model gives its slot. */
#include "harness/symbols/dwarf.h"
#include "harness/symbols/generators.h"

struct subject {
    const fuzz_dwarf_model *m;
    pd_module_key key;
    uint64_t first_position;
};

static void ask(fuzz_lookup *l, const void *model) {
    const struct subject *s = model;
    const fuzz_dwarf_model *m = s->m;
    pd_module_symbols *module = fuzz_module(l, s->key);
    fuzz_frame frames[FUZZ_MOST_FRAMES];
    size_t first = tw_below(&l->choices, FUZZ_SLOTS), stride = 1 + 2 * tw_below(&l->choices, 16);
    for (size_t i = 0; i < FUZZ_SLOTS; i++) {
        size_t slot = (first + i * stride) % FUZZ_SLOTS;
        uint64_t position = s->first_position + slot * m->slot_size;
        size_t count = fuzz_frames_of_slot(m, slot, frames);
        fuzz_require_frames(l, module, position + tw_below(&l->choices, 2) * (m->slot_size - 1),
                            frames, count);
    }
    fuzz_require_frames(l, module, s->first_position - 1, NULL, 0);
    fuzz_require_frames(l, module, s->first_position + m->text->size, NULL, 0);
}

void fuzz_try_dwarf(fuzz_case *c) {
    fuzz_dwarf_model *m = fuzz_draw_dwarf_model(c, false);
    struct subject s = {m, {.path = pd_string("/app")}, m->text->offset};
    if (FUZZ_ONE_IN(c, 2)) s.key.build_id = fuzz_recorded_id(c, m->elf->build_id);
    if (FUZZ_ONE_IN(c, 8)) {
        s.key.kind = PD_MODULE_KERNEL;
        s.key.reference = pd_string("_text");
        s.key.address = UINT64_C(0xffffffff9a000000);
        s.first_position = s.key.address + 4;
    }
    fuzz_offer_dwarf(m, "/app");
    if (m->is_too_deep && c->condition == FUZZ_SOUND) c->condition = FUZZ_LOSSY;
    fuzz_ask(c, ask, &s);
}
