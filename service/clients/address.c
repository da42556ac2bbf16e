#include "service/clients/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/cursor.h"
#include "job/quantities.h"

enum { IPV4_AT = 12, ALL_BITS = 128, IPV4_BITS = 32, SUBSCRIBER_BITS = 64 };

static const ip_address any_ipv4 = {{[10] = 0xff, [11] = 0xff}};

static bool is_ipv4(ip_address address) {
    return memcmp(address.bytes, any_ipv4.bytes, IPV4_AT) == 0;
}

static ip_address keep_bits(ip_address address, unsigned bits) {
    for (unsigned i = 0; i < sizeof address.bytes; i++) {
        unsigned kept = (unsigned)pd_min(bits, 8);
        address.bytes[i] &= (uint8_t)(0xff00 >> kept);
        bits -= kept;
    }
    return address;
}

ip_address address_of_socket(const struct sockaddr *socket_address) {
    const struct sockaddr_in *v4 = (const void *)socket_address;
    const struct sockaddr_in6 *v6 = (const void *)socket_address;
    ip_address address = any_ipv4;
    if (socket_address->sa_family == AF_INET) {
        memcpy(address.bytes + IPV4_AT, &v4->sin_addr, sizeof v4->sin_addr);
    } else {
        memcpy(address.bytes, &v6->sin6_addr, sizeof address.bytes);
    }
    return address;
}

address_text address_show(ip_address address) {
    address_text shown;
    bool is_short = is_ipv4(address);
    inet_ntop(is_short ? AF_INET : AF_INET6, address.bytes + (is_short ? IPV4_AT : 0), shown.text,
              sizeof shown.text);
    return shown;
}

ip_address address_of_subscriber(ip_address address) {
    return is_ipv4(address) ? address : keep_bits(address, SUBSCRIBER_BITS);
}

static bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t';
}

static pd_bytes take_list_item(pd_cursor *list) {
    pd_bytes item = pd_take_until(list, ',');
    while (item.size > 0 && is_blank(item.data[item.size - 1])) item.size--;
    while (item.size > 0 && is_blank(*item.data)) item = pd_bytes_at(item.data + 1, item.size - 1);
    return item;
}

/* Returns the number of bits that the text spells out, or 0 if it is no address. */
static unsigned parse_address(pd_bytes text, ip_address *address) {
    char copy[INET6_ADDRSTRLEN] = "";
    if (text.size >= sizeof copy) return 0;
    pd_copy_into(copy, sizeof copy, text);
    *address = any_ipv4;
    if (inet_pton(AF_INET, copy, address->bytes + IPV4_AT) == 1) return IPV4_BITS;
    return inet_pton(AF_INET6, copy, address->bytes) == 1 ? ALL_BITS : 0;
}

static bool add_network(network_list *networks, pd_bytes text) {
    pd_cursor rest = pd_cursor_over(text, false);
    pd_bytes address_part = pd_take_until(&rest, '/');
    ip_address address;
    unsigned width = parse_address(address_part, &address);
    uint64_t given = width;
    if (!width || networks->count == MAX_NETWORKS) return false;
    if (address_part.size < text.size &&
        (!quantity_take_whole(&rest, width, &given) || rest.left)) {
        return false;
    }
    unsigned bits = ALL_BITS - width + (unsigned)given;
    networks->all[networks->count].first = keep_bits(address, bits);
    networks->all[networks->count++].bits = bits;
    return true;
}

bool networks_parse(const char *text, network_list *networks) {
    networks->count = 0;
    for (pd_cursor list = pd_cursor_over(pd_string(text), false); list.left;) {
        if (!add_network(networks, take_list_item(&list))) return false;
    }
    return true;
}

bool networks_contain(const network_list *networks, ip_address address) {
    for (unsigned i = 0; i < networks->count; i++) {
        ip_address first = keep_bits(address, networks->all[i].bits);
        if (memcmp(&first, &networks->all[i].first, sizeof first) == 0) return true;
    }
    return false;
}

/* Some proxies add the port: 192.0.2.1:4711 or [2001:db8::1]:4711. */
static bool parse_hop(pd_bytes text, ip_address *address) {
    if (parse_address(text, address)) return true;
    pd_cursor rest = pd_cursor_over(text, false);
    if (!pd_starts_with(text, "[")) {
        return parse_address(pd_take_until(&rest, ':'), address) == IPV4_BITS;
    }
    (void)pd_u8(&rest);
    return parse_address(pd_take_until(&rest, ']'), address) == ALL_BITS;
}

void forwarding_add(forwarding *chain, const char *header_value) {
    if (!networks_contain(chain->proxies, chain->peer)) return;
    for (pd_cursor list = pd_cursor_over(pd_string(header_value), false); list.left;) {
        pd_bytes item = take_list_item(&list);
        ip_address hop;
        if (item.size == 0) continue;
        if (!parse_hop(item, &hop)) {
            chain->origin = chain->peer; /* nobody vouches for what came before it */
        } else if (!networks_contain(chain->proxies, hop) ||
                   memcmp(&chain->origin, &chain->peer, sizeof hop) == 0) {
            chain->origin = hop;
        }
    }
}
