/* Empty spool files, which the spawner makes in advance so that nobody has to wait for it. */
#ifndef SERVICE_FILE_STOCK_H
#define SERVICE_FILE_STOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

enum { STOCK_SIZE = 32 };

/* Start from zeros and `spawner`. Orders are numbered from 1, and answered in turn. */
typedef struct file_stock {
    int spawner;
    int files[STOCK_SIZE];
    unsigned count;
    uint64_t ordered, answered;
    uint64_t last_failure; /* the number of that order */
    uint64_t next_retry;
} file_stock;

enum { STOCK_FAILED = -1, STOCK_PENDING = -2 };

/* A descriptor, or one of the above. `*order` starts as 0, and is kept between tries, so that only
 * a failure that comes after the first try counts. */
PD_MUST_USE int stock_take(file_stock *stock, uint64_t *order);

/* Orders what is missing. While that fails, it only tries now and then. */
void stock_replenish(file_stock *stock);

/* Takes in the answers that have come. False if the spawner has gone. */
PD_MUST_USE bool stock_receive(file_stock *stock);

/* Whether the latest answer was a failure. */
bool stock_is_failing(const file_stock *stock);

#endif
