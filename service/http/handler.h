/* Takes a request from its first line to its log line: admit, spool, decode, reply. */
#ifndef SERVICE_HTTP_HANDLER_H
#define SERVICE_HTTP_HANDLER_H

#include "service/http/connection.h"

/* libmicrohttpd's callbacks. `request_advance` comes once for the headers, once for each piece of
 * the body, once at its end, and again after a suspension. */
void *request_begin(void *server, const char *uri, struct MHD_Connection *http);
enum MHD_Result request_advance(void *unused, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **context);
void request_end(void *unused, struct MHD_Connection *http, void **context,
                 enum MHD_RequestTerminationCode code);

/* Lets uploads that wait for an upload slot or a spool file go on, as far as there are any. */
void requests_stop_waiting(connection_list *connections);

#endif
