/* Turns a request's result into headers and a body. */
#ifndef SERVICE_HTTP_REPLY_H
#define SERVICE_HTTP_REPLY_H

#include "service/http/request.h"

enum MHD_Result reply_queue(request *self);

/* libmicrohttpd takes no reply while headers or a body are still coming, which is when 408, 413
 * and 503 can fall due. This writes the error straight to a connection that is about to close. */
void reply_abruptly(request *self);

#endif
