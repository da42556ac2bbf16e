/* Memory that the worker writes its output into. It spares the kernel a copy of each byte, and the
 * allocation of a socket's pages. */
#ifndef SANDBOX_SUPERVISOR_OUTPUT_RING_H
#define SANDBOX_SUPERVISOR_OUTPUT_RING_H

#include "sandbox/supervisor/relay.h"

/* All zeros is no ring. */
typedef struct output_ring {
    uint8_t *memory;
    size_t slot; /* the next that the worker will hand over */
} output_ring;

/* Returns a descriptor of the memory, for the worker; or -1, and then there is no ring. */
PD_MUST_USE int output_ring_open(output_ring *ring);

/* Relays the first `size` bytes of the next slot. The worker could change them between the filter's
 * look and the write, so they are first copied into `buffer`. */
void output_ring_relay(output_ring *ring, size_t size, relay *to, uint8_t buffer[RELAY_PIECE_SIZE]);

void output_ring_close(output_ring *ring);

#endif
