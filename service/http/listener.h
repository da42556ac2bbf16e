/* The listening socket. */
#ifndef SERVICE_HTTP_LISTENER_H
#define SERVICE_HTTP_LISTENER_H

#include "common/byte_writer.h"

/* Takes HOST:PORT, [IPV6]:PORT, or :PORT for every address. `url` gets the port that was really
 * bound. Returns -1 if the address has no such form, and exits on any other failure. */
int listener_open(const char *address, pd_byte_writer *url);

#endif
