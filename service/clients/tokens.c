#include "service/clients/tokens.h"

#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/cursor.h"

/* False if the line is neither blank nor a token that there is room for. */
static bool add_line(token_list *tokens, pd_bytes line) {
    while (line.size > 0 && isspace(line.data[line.size - 1])) line.size--;
    if (line.size == 0) return true;
    if (line.size >= MAX_TOKEN || tokens->count == MAX_TOKENS) return false;
    for (size_t i = 0; i < line.size; i++) {
        if (!isgraph(line.data[i])) return false;
    }
    bearer_token *token = &tokens->all[tokens->count++];
    token->size = line.size;
    pd_copy_into(token->bytes, sizeof token->bytes, line);
    return true;
}

void tokens_read(const char *path, token_list *tokens) {
    static char text[MAX_TOKENS * (MAX_TOKEN + 2)];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    for (ssize_t count = 1; count > 0; size += (size_t)count) {
        count = fd < 0 ? -1 : read(fd, text + size, sizeof text - size);
        if (count < 0) err(EXIT_FAILURE, "cannot read the token in %s", path);
    }
    close(fd);
    bool fine = size < sizeof text;
    for (pd_cursor lines = pd_cursor_over(pd_bytes_at(text, size), false); fine && lines.left;) {
        fine = add_line(tokens, pd_take_until(&lines, '\n'));
    }
    explicit_bzero(text, size);
    if (!fine || tokens->count == 0) {
        errx(EXIT_FAILURE,
             "%s must hold 1 to %d tokens, one on each line: ASCII, with no spaces, under %d bytes",
             path, MAX_TOKENS, MAX_TOKEN);
    }
}

bool token_matches(const bearer_token *token, const char *authorization) {
    if (!authorization || strncasecmp(authorization, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    const char *offered = authorization + strlen("Bearer ");
    offered += strspn(offered, " ");
    size_t size = strlen(offered);
    volatile size_t difference = size ^ token->size;
    for (size_t i = 0; i < size && i < MAX_TOKEN; i++) {
        difference |= (unsigned char)(offered[i] ^ token->bytes[i]);
    }
    return difference == 0;
}

unsigned tokens_find(const token_list *tokens, const char *authorization) {
    unsigned found = 0;
    for (unsigned i = 0; i < tokens->count; i++) {
        if (token_matches(&tokens->all[i], authorization)) found = i + 1;
    }
    return found;
}

void tokens_forget(token_list *tokens) {
    explicit_bzero(tokens->all, tokens->count * sizeof *tokens->all);
}
