/* Gets lines to standard error without ever waiting for its reader. What the reader has not taken
 * is kept in a backlog, and what does not fit there is dropped and counted. */
#ifndef SERVICE_LOG_SINK_H
#define SERVICE_LOG_SINK_H

#include "common/bytes.h"

/* Call it before giving up root, who may be the only one that can open standard error. */
void log_sink_open(void);

/* The line ends in a newline. */
void log_sink_add(pd_bytes line);

/* The same for a line that can be tried again. Its loss is returned, and not counted. */
PD_MUST_USE bool log_sink_offer(pd_bytes line);

/* Writes as much of the backlog as the reader takes now. */
void log_sink_flush(void);

bool log_sink_has_backlog(void);
uint64_t log_sink_dropped(void);

/* Gives the reader a last moment to take the backlog. */
void log_sink_close(void);

#endif
