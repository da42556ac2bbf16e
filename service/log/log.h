/* Writes one line of JSON to standard error for each request, and for events such as starting and
 * stopping. It never waits for the reader. What the reader has not taken is kept in a backlog, and
 * what does not fit there is dropped and counted. */
#ifndef SERVICE_LOG_LOG_H
#define SERVICE_LOG_LOG_H

#include "common/byte_writer.h"
#include "service/base/reply_kind.h"
#include "service/base/route.h"
#include "service/clients/address.h"

/* What the log and the metrics record of a request. None of it is text that the client chose. */
typedef struct request_record {
    char id[17];
    address_text client;
    unsigned token; /* its number, if there are several */
    const char *method;
    unsigned route;
    reply_kind result;
    const char *code; /* of the decoder's fatal problem, or "" */
    uint64_t received, sent, microseconds;
    bool is_cut_off; /* the reply was begun but not finished */
} request_record;

/* Call it before giving up root, who may be the only one that can open standard error. */
void log_open(void);

/* Gives the reader a last moment to take the backlog. */
void log_close(void);

void log_request(const request_record *record);

/* `key` may be NULL. */
void log_event(const char *event, const char *key, const char *value);

/* Writes what the reader was too slow for, and then how many lines were lost. */
void log_catch_up(void);

bool log_has_backlog(void);
uint64_t log_lines_dropped(void);

/* Writes `,"key":"value"`, so the object must already have a member. */
void write_json_member(pd_byte_writer *w, const char *key, const char *value);

#endif
