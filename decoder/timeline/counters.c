#include "timeline/counters.h"

uint64_t pd_counter_step(pd_context *cx, pd_counters *counters, pd_counter counter,
                         uint32_t thread) {
    uint32_t number = pd_table_number(cx, &counters->numbers, thread, counter.id);
    if (number == PD_NONE || !PD_EXTEND(cx, &counters->values, (size_t)number + 1)) return 0;
    uint64_t before = PD_AT(&counters->values, number);
    PD_AT(&counters->values, number) = counter.value;
    return counter.value >= before ? counter.value - before : counter.value;
}

void pd_counter_add_to_total(pd_context *cx, pd_counters *counters, uint32_t event, uint64_t step) {
    if (!PD_EXTEND(cx, &counters->totals, (size_t)event + 1)) return;
    pd_counter_total *total = &PD_AT(&counters->totals, event);
    total->samples++;
    total->count = pd_add_capped(total->count, step);
}

void pd_counters_rewind(pd_counters *counters) {
    for (size_t i = 0; i < counters->values.count; i++) PD_AT(&counters->values, i) = 0;
}
