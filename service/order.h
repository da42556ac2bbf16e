/* What a client asks for: a command, and its query parameters as words.
 *
 * The HTTP process turns an order into settings to refuse a bad one early. The spawner's child
 * does so again for itself, so that even a taken-over HTTP process cannot lift a limit. */
#ifndef SERVICE_ORDER_H
#define SERVICE_ORDER_H

#include "service/config.h"
#include "service/text.h"

enum { MAX_ORDER_WORDS = 4096 };

typedef struct decode_order {
    uint32_t command;
    uint32_t size;
    char words[MAX_ORDER_WORDS]; /* name, NUL, value, NUL, and so on */
} decode_order;

/* False if it does not fit, or holds a NUL. */
bool order_add(decode_order *order, pd_bytes name, pd_bytes value);

/* Takes any bytes for an order. On failure, `complaint` gets a sentence in ASCII. */
bool order_settle(const decode_order *order, const service_config *config,
                  sandbox_settings *settings, text *complaint);

#endif
