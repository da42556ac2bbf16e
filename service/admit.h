/* Decides all that a request's headers can decide, before any of its body is taken. */
#ifndef SERVICE_ADMIT_H
#define SERVICE_ADMIT_H

#include "service/headers.h"
#include "service/request.h"

/* Learns who is asking. Sets the request's result, or leaves OUTCOME_NONE for an upload. */
body_headers admit_request(request *self, const char *path, const char *method);

/* Gets an upload its seat and its spool file, or sets its result. False if it has to wait. */
bool admit_to_seat(request *self);

/* OUTCOME_NONE if an upload may be this large. */
http_outcome admit_size(request *self, uint64_t size);

#endif
