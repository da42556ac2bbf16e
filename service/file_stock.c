#include "service/file_stock.h"

#include <errno.h>

#include "service/loop.h"
#include "service/spawner.h"

enum { RETRY_MS = 250 };

static uint64_t outstanding(const file_stock *stock) {
    return stock->ordered - stock->answered;
}

static bool order_one(file_stock *stock) {
    if (spawner_order_file(stock->spawner)) {
        stock->ordered++;
        return true;
    }
    if (errno != EAGAIN && !outstanding(stock)) {
        stock->last_failure = stock->answered = ++stock->ordered;
    }
    return false;
}

bool stock_is_failing(const file_stock *stock) {
    return stock->last_failure && stock->last_failure == stock->answered;
}

int stock_take(file_stock *stock, uint64_t *order) {
    if (stock->count > 0) return stock->files[--stock->count];
    if (!*order) *order = stock->ordered + 1;
    if (stock->last_failure < *order && !outstanding(stock)) order_one(stock);
    return stock->last_failure < *order ? STOCK_PENDING : STOCK_FAILED;
}

void stock_replenish(file_stock *stock) {
    if (!stock_is_failing(stock)) {
        while (stock->count + outstanding(stock) < STOCK_SIZE && order_one(stock)) continue;
    } else if (!outstanding(stock) && clock_microseconds() >= stock->next_retry) {
        stock->next_retry = loop_deadline(RETRY_MS);
        order_one(stock);
    }
}

bool stock_receive(file_stock *stock) {
    do {
        int fd;
        if (!spawner_receive_file(stock->spawner, &fd)) {
            if (errno == EAGAIN) return true;
            stock->last_failure = stock->answered = stock->ordered;
            return false;
        }
        stock->answered++;
        if (fd >= 0) {
            stock->files[stock->count++] = fd;
        } else {
            stock->last_failure = stock->answered;
        }
    } while (outstanding(stock));
    return true;
}
