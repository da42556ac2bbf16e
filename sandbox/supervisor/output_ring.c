#include "sandbox/supervisor/output_ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/cursor.h"
#include "sandbox/os/files.h"

int output_ring_open(output_ring *ring) {
    int fd = memfd_create("output", MFD_CLOEXEC);
    void *memory = ftruncate(fd, OUTPUT_RING_SIZE) == 0
                       ? mmap(NULL, OUTPUT_RING_SIZE, PROT_READ, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        file_close(&fd);
    else
        ring->memory = memory;
    return fd;
}

void output_ring_relay(output_ring *ring, size_t size, relay *to,
                       uint8_t buffer[RELAY_PIECE_SIZE]) {
    PD_ASSERT(size <= OUTPUT_SLOT_SIZE);
    pd_cursor slot =
        pd_cursor_over(pd_bytes_at(ring->memory + ring->slot * OUTPUT_SLOT_SIZE, size), false);
    while (slot.left) {
        pd_bytes piece = pd_take_bytes(&slot, pd_min(slot.left, RELAY_PIECE_SIZE));
        pd_copy_into(buffer, RELAY_PIECE_SIZE, piece);
        relay_piece(to, pd_bytes_at(buffer, piece.size));
    }
    ring->slot = (ring->slot + 1) % OUTPUT_SLOTS;
}

void output_ring_close(output_ring *ring) {
    if (ring->memory) munmap(ring->memory, OUTPUT_RING_SIZE);
}
