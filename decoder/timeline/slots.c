#include "timeline/slots.h"

bool pd_slots_grow(pd_context *cx, pd_slots *slots) {
    pd_slots grown = {.used = slots->used,
                      .capacity = slots->capacity ? slots->capacity * 2 : 4 * PD_BATCH};
    /* Hashes and numbers are 32 bits wide, which bounds the table. */
    uint64_t count = grown.used < PD_NONE / 4 ? grown.capacity : UINT64_MAX;
    grown.all = pd_resize(cx, NULL, count, sizeof *grown.all);
    if (!grown.all) return false;
    memset(grown.all, 0xff, grown.capacity * sizeof *grown.all);
    for (size_t i = 0; i < slots->capacity; i++) {
        if (slots->all[i].number == PD_NONE) continue;
        size_t at = slots->all[i].hash;
        while (pd_slot_at(&grown, at)->number != PD_NONE) at++;
        *pd_slot_at(&grown, at) = slots->all[i];
    }
    pd_release(cx, slots->all);
    *slots = grown;
    return true;
}
