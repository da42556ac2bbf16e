/* perf refuses a tracepoint that has no format, and formats are lost with the features. A stand-in
 * lets it read the samples, though not their fields. */
#include <inttypes.h>
#include <stdio.h>

#include "repair/plan.h"

static void put_text_block(pd_encoder *e, const char *text) {
    pd_put_u64(e, strlen(text));
    pd_put_bytes(e, pd_string(text));
}

static void put_format(pd_encoder *e, uint64_t id) {
    char text[256];
    (void)snprintf(text, sizeof text,
                   "name: id_%" PRIu64 "\nID: %" PRIu64 "\nformat:\n"
                   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n\n"
                   "print fmt: \"format lost\"\n",
                   id, id);
    put_text_block(e, text);
}

bool pd_encode_tracing_stub(const pd_repair_plan *plan, pd_encoder *e) {
    const pd_metadata *meta = &plan->output;
    if (!meta->event_of_tracepoint.count) return false;
    pd_report_each(plan->cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
                   "the tracepoint formats are lost, so stand-ins with no fields were written");
    pd_put_string(e, pd_string("\027\010Dtracing0.5"));
    pd_put_uint(e, e->big_endian, 1);
    pd_put_uint(e, sizeof(uint64_t), 1);
    pd_put_u32(e, 4096);
    pd_put_string(e, pd_string("header_page"));
    put_text_block(e, "\n"); /* perf takes an empty one for a failed read */
    pd_put_string(e, pd_string("header_event"));
    put_text_block(e, "\n");
    pd_put_u32(e, 0); /* ftrace's own formats */
    pd_put_u32(e, 1); /* other systems */
    pd_put_string(e, pd_string("unknown"));
    pd_put_u32(e, meta->event_of_tracepoint.count);
    for (size_t i = 0; i < meta->events.count; i++) {
        const pd_event *event = PD_AT(&meta->events, i);
        if (event->attr.type == PD_TYPE_TRACEPOINT &&
            pd_info_of(event)->previous_of_tracepoint == PD_NONE)
            put_format(e, event->attr.config);
    }
    pd_put_u32(e, 0); /* kallsyms */
    pd_put_u32(e, 0); /* printk formats */
    return true;
}
