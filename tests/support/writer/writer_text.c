#include "support/writer/writer_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *tw_format(tw_recording *r, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return tw_keep(r, text, strlen(text));
}
