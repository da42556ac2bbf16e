#include "service/http/listener.h"

#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service/http/headers.h"

/* NULL if the address is malformed. */
static struct addrinfo *resolve(const char *address) {
    const char *colon = strrchr(address, ':');
    uint64_t port;
    if (!colon || !parse_decimal(colon + 1, &port) || port > UINT16_MAX) return NULL;
    int bracket = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    struct addrinfo *found;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    int error = getaddrinfo(*host ? host : NULL, colon + 1, &hints, &found);
    if (error) errx(EXIT_FAILURE, "cannot listen on %s: %s", address, gai_strerror(error));
    return found;
}

static int listen_at(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    /* Without this the kernel accepts megabytes of a reply at once, and a client that reads
     * steadily then seems to stall. */
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){128 * 1024}, sizeof(int));
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) {
        return fd;
    }
    close(fd);
    return -1;
}

static void describe(int fd, pd_byte_writer *url) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        errx(EXIT_FAILURE, "cannot learn the address of the socket");
    }
    pd_write_format(url, strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
}

int listener_open(const char *address, pd_byte_writer *url) {
    struct addrinfo *found = resolve(address);
    if (!found) return -1;
    int fd = -1;
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next) {
        fd = listen_at(each);
    }
    freeaddrinfo(found);
    if (fd < 0) err(EXIT_FAILURE, "cannot listen on %s", address);
    describe(fd, url);
    return fd;
}
