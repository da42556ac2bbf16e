#include "support/writer/writer_tracing.h"

#include <string.h>

static void put_lines(tw_buffer *out, size_t width, const char *lines) {
    tw_uint(out, width, strlen(lines));
    tw_append(out, lines, strlen(lines));
}

void tw_set_tracing_data(tw_recording *r, size_t long_size, const char *kallsyms,
                         const char *kernel_strings, const char *thread_names) {
    enum { LONG_SIZE_AT = 15 };
    tw_buffer *out = tw_feature(r, PD_FEATURE_TRACING_DATA);
    tw_put_tracing_data(out, r, false);
    tw_set(out, LONG_SIZE_AT, 1, long_size);
    /* The writer's usual three lists give way. */
    out->size -= 4 + 4 + strlen("0xffffffff81000000 : \"text\"\n") + 8 + strlen("1 init\n");
    put_lines(out, 4, kallsyms);
    put_lines(out, 4, kernel_strings);
    put_lines(out, 8, thread_names);
}
