#include "common/words.h"

#include "common/cursor.h"

bool pd_is_word_in(pd_bytes word, const char *words) {
    for (pd_cursor c = pd_cursor_over(pd_string(words), false); c.left;)
        if (pd_bytes_equal(pd_take_until(&c, ' '), word)) return true;
    return false;
}
