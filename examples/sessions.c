/* The slow program of docs/investigation.md. It counts session ids in a hash table, and was fast
 * until HASHED_BYTES came in. */
#include <stdio.h>
#include <string.h>

#ifndef HASHED_BYTES
#define HASHED_BYTES 9
#endif

enum { SLOTS = 1 << 14, SESSIONS = 4000, REQUESTS = 3000000 };

static struct slot {
    char id[16];
    long count;
} table[SLOTS];

static unsigned hash(const char *id) {
    unsigned sum = 0;
    for (int i = 0; i < HASHED_BYTES && id[i]; i++) sum = sum * 1000003 + (unsigned char)id[i];
    return sum * 2654435761U >> 18;
}

static int is_taken_by_another(const struct slot *slot, const char *id) {
    return slot->count && memcmp(slot->id, id, sizeof slot->id) != 0;
}

static struct slot *find_slot(const char *id) {
    unsigned at = hash(id);
    while (is_taken_by_another(&table[at], id)) at = (at + 1) % SLOTS;
    return &table[at];
}

__attribute__((noinline)) static void count_request(const char *id) {
    struct slot *slot = find_slot(id);
    memcpy(slot->id, id, sizeof slot->id);
    slot->count++;
}

int main(void) {
    static char ids[SESSIONS][16];
    for (int i = 0; i < SESSIONS; i++) (void)snprintf(ids[i], sizeof ids[i], "session-%04d", i);
    for (int i = 0; i < REQUESTS; i++) count_request(ids[i % SESSIONS]);
    return table[0].count > REQUESTS;
}
