#include "common/json_string.h"

pd_bytes pd_take_json_escaped(pd_cursor *text, char buffer[PD_MAX_ESCAPE]) {
    pd_cursor start = *text;
    uint32_t character = pd_take_character(text);
    pd_byte_writer escape = pd_byte_writer_over(buffer, PD_MAX_ESCAPE);
    if (character == '"' || character == '\\')
        pd_write_format(&escape, "\\%c", (char)character);
    else if (pd_is_harmless(character))
        return pd_take_bytes(&start, start.left - text->left);
    else if (character >= PD_STRAY_BYTE)
        pd_write_format(&escape, "\\\\x%02x", pd_peek(&start));
    else
        pd_write_format(&escape, "\\u%04x", (unsigned)character);
    PD_ASSERT(!escape.failed);
    return pd_written(&escape);
}

void pd_write_json_string(pd_byte_writer *w, const char *string) {
    char buffer[PD_MAX_ESCAPE];
    pd_write_u8(w, '"');
    for (pd_cursor text = pd_cursor_over(pd_string(string), false); text.left;)
        pd_write_bytes(w, pd_take_json_escaped(&text, buffer));
    pd_write_u8(w, '"');
}
