/* Escapes text from a file, so that it cannot control a terminal or reorder a line. Control
 * characters and invalid UTF-8 are written like \x1b, and bidi marks like \u202e. */
#ifndef PD_COMMON_ESCAPE_H
#define PD_COMMON_ESCAPE_H

#include "common/cursor.h"

/* Stands for a byte that is not part of valid UTF-8: PD_STRAY_BYTE + that byte. */
enum { PD_STRAY_BYTE = 0x200000, PD_MAX_ESCAPE = 8 };

/* Takes one character from a cursor that is not at its end. */
uint32_t pd_take_character(pd_cursor *text);

/* False for controls (newline and tab too), bidi marks, line separators and stray bytes. */
bool pd_is_harmless(uint32_t character);

/* Takes one character. Returns it unchanged, or else an escape, which it writes to `buffer`. */
pd_bytes pd_take_escaped(pd_cursor *text, char buffer[PD_MAX_ESCAPE]);

/* Escapes as many whole characters as fit, and ends them with a NUL. */
void pd_escape_into(char *buffer, size_t size, pd_bytes text);

#endif
