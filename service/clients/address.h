/* IP addresses and networks, and whom a proxy says that it speaks for. */
#ifndef SERVICE_CLIENTS_ADDRESS_H
#define SERVICE_CLIENTS_ADDRESS_H

#include <netinet/in.h>

#include "common/bytes.h"

/* An IPv4 address is held as ::ffff:A.B.C.D, which is how an IPv6 socket reports it too. */
typedef struct ip_address {
    uint8_t bytes[16];
} ip_address;

ip_address address_of_socket(const struct sockaddr *socket_address);

typedef struct address_text {
    char text[INET6_ADDRSTRLEN];
} address_text;

address_text address_show(ip_address address);

/* What all addresses of one subscriber have in common: the whole of IPv4, and the /64 of IPv6. */
ip_address address_of_subscriber(ip_address address);

enum { MAX_NETWORKS = 64 };

typedef struct network_list {
    unsigned count;
    struct {
        ip_address first;
        unsigned bits;
    } all[MAX_NETWORKS];
} network_list;

/* Takes ADDRESS or ADDRESS/BITS, with commas between. */
PD_MUST_USE bool networks_parse(const char *text, network_list *networks);
bool networks_contain(const network_list *networks, ip_address address);

/* Follows the X-Forwarded-For headers of a request. Start with `peer` and `origin` the same. */
typedef struct forwarding {
    const network_list *proxies;
    ip_address peer;
    ip_address origin; /* the last address that is no trusted proxy's; earlier ones may be forged */
} forwarding;

void forwarding_add(forwarding *chain, const char *header_value);

#endif
