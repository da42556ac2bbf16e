#include <perfdecode/record.h>

#include "common/cursor.h"

uint64_t pd_word_at(pd_words words, size_t index) {
    pd_cursor c = pd_cursor_over_words(words);
    pd_take_array(&c, index, 8);
    return pd_u64(&c);
}
