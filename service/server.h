/* The life of the HTTP process, from the first connection to the end of the drain. */
#ifndef SERVICE_SERVER_H
#define SERVICE_SERVER_H

#include "service/http/request.h"

/* Needs `config`, `tokens`, `proxies` and `storage` filled in, and zeros elsewhere. Returns the
 * exit code. */
int server_run(http_server *server, int listener, const char *url);

#endif
