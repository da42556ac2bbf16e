/* A program or a kernel with DWARF, and at times a library. Each address has the frames that the
 * model gives its slot. A unit that cannot be read costs no other unit anything. */
#include "base/problems.h"
#include "harness/symbols/dwarf.h"
#include "harness/symbols/generators.h"

struct subject {
    const fuzz_dwarf_model *m;
    pd_module_key key;
    uint64_t first_position;
    const struct subject *next;
};

/* Whether every file was read whole, and no memory was refused. */
static bool has_only_bad_units(const fuzz_lookup *l, const fuzz_dwarf_model *m) {
    return m->flawed && fuzz_condition_of(l) != FUZZ_DAMAGED &&
           !pd_reported(l->cx, PD_CODE_MISSING_DEBUG_INFO) &&
           !pd_reported(l->cx, PD_CODE_INCOMPLETE_SYMBOLS);
}

static void ask_about_slot(fuzz_lookup *l, const struct subject *s, size_t slot) {
    const fuzz_dwarf_model *m = s->m;
    pd_module_symbols *module = pd_module_symbols_for(l->symbols, &s->key);
    uint64_t position = s->first_position + slot * m->slot_size;
    position += tw_below(&l->choices, 2) * (m->slot_size - 1);
    fuzz_frame frames[FUZZ_MOST_FRAMES];
    bool had_loss = l->has_loss;
    l->has_loss = false;
    fuzz_require_frames(l, module, position, frames, fuzz_frames_of_slot(m, slot, frames));
    if (has_only_bad_units(l, m) && !(m->lost_slots >> slot & 1))
        REQUIRE(!l->has_loss, "a malformed unit costs the others nothing");
    else if (has_only_bad_units(l, m) && m->innermost[slot])
        REQUIRE(l->has_loss, "a malformed unit gives no function");
    l->has_loss |= had_loss;
}

static void ask_again(fuzz_lookup *l, const struct subject *s) {
    pd_module_symbols *module = fuzz_module(l, s->key);
    uint64_t held = l->cx->budget.held;
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++)
        (void)pd_source_frames_at(l->symbols, module, s->first_position + slot * s->m->slot_size);
    REQUIRE(l->cx->budget.held == held, "what has been parsed is not parsed again");
}

static void ask(fuzz_lookup *l, const void *model) {
    size_t first = tw_below(&l->choices, FUZZ_SLOTS), stride = 1 + 2 * tw_below(&l->choices, 16);
    for (const struct subject *s = model; s; s = s->next) fuzz_module(l, s->key);
    for (size_t i = 0; i < FUZZ_SLOTS; i++)
        for (const struct subject *s = model; s; s = s->next)
            ask_about_slot(l, s, (first + i * stride) % FUZZ_SLOTS);
    for (const struct subject *s = model; s; s = s->next) {
        pd_module_symbols *module = fuzz_module(l, s->key);
        fuzz_require_frames(l, module, s->first_position - 1, NULL, 0);
        fuzz_require_frames(l, module, s->first_position + s->m->text->size, NULL, 0);
    }
    if (fuzz_condition_of(l) == FUZZ_SOUND && tw_one_in(&l->choices, 4)) ask_again(l, model);
}

/* Its functions have the names of the program's, but are others. It needs no companion file but its
 * own package. */
static struct subject offer_library(fuzz_case *c) {
    fuzz_dwarf_model *m = fuzz_draw_dwarf_model(c, true);
    for (size_t i = 0; i < FUZZ_SOURCE_FUNCTIONS; i++)
        m->functions[i].expected.number += FUZZ_SOURCE_FUNCTIONS;
    fuzz_offer_dwarf(m, "/lib.so");
    return (struct subject){m, {.path = pd_string("/lib.so")}, m->text->offset, NULL};
}

void fuzz_try_dwarf(fuzz_case *c) {
    enum { UNIQUE_BUILD_ID = 8 };
    fuzz_dwarf_model *m = fuzz_draw_dwarf_model(c, false);
    struct subject library, s = {m, {.path = pd_string("/app")}, m->text->offset, NULL};
    if (FUZZ_ONE_IN(c, 2)) s.key.build_id = fuzz_recorded_id(c, m->elf->build_id);
    if (FUZZ_ONE_IN(c, 8)) {
        s.key.kind = PD_MODULE_KERNEL;
        s.key.reference = pd_string("_text");
        s.key.address = UINT64_C(0xffffffff9a000000);
        s.first_position = s.key.address + 4;
    }
    fuzz_offer_dwarf(m, "/app");
    if (m->elf->build_id.size >= UNIQUE_BUILD_ID && FUZZ_ONE_IN(c, 12)) {
        library = offer_library(c);
        s.next = &library;
    }
    if (c->condition == FUZZ_SOUND && (m->lost_slots || (s.next && library.m->lost_slots)))
        c->condition = FUZZ_LOSSY;
    fuzz_ask(c, ask, &s);
}
