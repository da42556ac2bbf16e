#include "base/message_list.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/byte_writer.h"

enum { MAX_ITEM = 96, MAX_ENDING = 32 };

/* Appends to the text, but leaves its last `reserved` bytes alone. */
static pd_byte_writer writer_at_end(pd_message_list *list, size_t reserved) {
    return pd_byte_writer_over(list->text + list->length,
                               sizeof list->text - reserved - list->length);
}

void pd_list_add(pd_message_list *list, const char *format, ...) {
    char item[MAX_ITEM];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    pd_byte_writer w = writer_at_end(list, MAX_ENDING);
    pd_write_format(&w, "%s%s", list->length ? ", " : "", item);
    list->length += w.used;
    list->left_out += w.failed;
}

const char *pd_list_text(pd_message_list *list) {
    pd_byte_writer w = writer_at_end(list, 0);
    if (list->left_out) pd_write_format(&w, " and %zu more", list->left_out);
    return list->text;
}
