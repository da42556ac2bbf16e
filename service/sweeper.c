#include "service/sweeper.h"

#include <unistd.h>

/* To close it is not enough, since the sender may be the last to do so. */
static void empty_file(int file, int channel) {
    (void)channel;
    PD_IGNORE(ftruncate(file, 0));
}

errand sweeper_start(void) {
    return errand_start("perfdecode-free", SCMP_SYS(ftruncate), empty_file);
}

void sweeper_empty(errand sweeper, int file) {
    PD_IGNORE(errand_send(sweeper, file));
}
