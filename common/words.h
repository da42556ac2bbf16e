#ifndef PD_COMMON_WORDS_H
#define PD_COMMON_WORDS_H

#include "common/cursor.h"

/* `words` are separated by spaces. */
bool pd_is_word_in(pd_bytes word, const char *words);

/* Takes the bytes before the first of `separators`, and that separator. */
pd_bytes pd_take_word(pd_cursor *c, const char *separators);

/* Reads text such as "10", "2.5" or "10%". */
PD_MUST_USE bool pd_parse_percentage(pd_bytes text, double *percent);

/* Takes the letters, digits and underscores that come next. */
pd_bytes pd_take_identifier(pd_cursor *c);

#endif
