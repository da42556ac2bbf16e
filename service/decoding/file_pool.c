#include "service/decoding/file_pool.h"

#include <errno.h>

#include "service/base/loop.h"
#include "service/spawner/channel.h"

enum { RETRY_MS = 250 };

static uint64_t outstanding(const file_pool *pool) {
    return pool->ordered - pool->answered;
}

static bool order_one(file_pool *pool) {
    if (spawner_order_file(pool->spawner)) {
        pool->ordered++;
        return true;
    }
    if (errno != EAGAIN && !outstanding(pool)) {
        pool->last_failure = pool->answered = ++pool->ordered;
    }
    return false;
}

bool file_pool_is_failing(const file_pool *pool) {
    return pool->last_failure && pool->last_failure == pool->answered;
}

int file_pool_take(file_pool *pool, uint64_t *order) {
    if (pool->count > 0) return pool->files[--pool->count];
    if (!*order) *order = pool->ordered + 1;
    if (pool->last_failure < *order && !outstanding(pool)) order_one(pool);
    return pool->last_failure < *order ? FILE_POOL_PENDING : FILE_POOL_FAILED;
}

void file_pool_replenish(file_pool *pool) {
    if (!file_pool_is_failing(pool)) {
        while (pool->count + outstanding(pool) < FILE_POOL_SIZE && order_one(pool)) continue;
    } else if (!outstanding(pool) && clock_microseconds() >= pool->next_retry) {
        pool->next_retry = loop_deadline(RETRY_MS);
        order_one(pool);
    }
}

bool file_pool_receive(file_pool *pool) {
    do {
        int fd;
        if (!spawner_receive_file(pool->spawner, &fd)) {
            if (errno == EAGAIN) return true;
            pool->last_failure = pool->answered = pool->ordered;
            return false;
        }
        pool->answered++;
        if (fd >= 0) {
            pool->files[pool->count++] = fd;
        } else {
            pool->last_failure = pool->answered;
        }
    } while (outstanding(pool));
    return true;
}
