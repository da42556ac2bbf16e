/* Decides all that a request's headers can decide, before any of its body is taken. */
#ifndef SERVICE_HTTP_ADMIT_H
#define SERVICE_HTTP_ADMIT_H

#include "service/http/headers.h"
#include "service/http/request.h"

/* Learns who is asking. Sets the request's result, or leaves REPLY_NONE for an upload. */
body_headers admit_request(request *self, const char *path, const char *method);

/* Gets an upload its upload slot and its spool file, or sets its result. False if it has to wait.
 */
bool admit_to_upload_slot(request *self);

/* REPLY_NONE if an upload may be this large. */
reply_kind admit_size(request *self, uint64_t size);

#endif
