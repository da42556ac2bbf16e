/* Closing a socket that has unread bytes resets it, and the client may then never see our reply.
 * So after a refusal we drop what still arrives, for a few seconds, before we close. */
#ifndef SERVICE_HTTP_LINGER_H
#define SERVICE_HTTP_LINGER_H

#include <stdbool.h>

enum { MAX_LINGERING = 128, LINGER_MS = 5000 };

/* Keeps a copy of the descriptor. */
void linger_on(int socket);

void linger_check_deadlines(void);
bool linger_is_busy(void);

#endif
