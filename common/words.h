#ifndef PD_COMMON_WORDS_H
#define PD_COMMON_WORDS_H

#include "common/bytes.h"

/* `words` are separated by spaces. */
bool pd_is_word_in(pd_bytes word, const char *words);

#endif
