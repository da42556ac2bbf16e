/* Takes the place of unpack(), as an unpacker that an archive has taken over would. It performs the
 * act that follows the word "unpacker" in the script, and leaves its answer in the spool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox/unpacker/unpack.h"
#include "stand_in.h"

static const char *hoard(void) {
    static char text[24];
    static void *volatile last;
    unsigned got = 0;
    while (got < 1000 && (last = malloc(1 << 20))) got++;
    (void)snprintf(text, sizeof text, "%u", got);
    return text;
}

int unpack(const unpack_request *request) {
    static char script[4096];
    if (pread(request->input, script, sizeof script - 1, 0) < 0) return 1;
    char *act = strstr(script, "unpacker ") + strlen("unpacker ");
    act[strcspn(act, "\n")] = 0;

    const char *answer = "";
    if (strcmp(act, "crash") == 0) __builtin_trap();
    if (strcmp(act, "spin") == 0) spin(act);
    if (strcmp(act, "hoard") == 0) answer = hoard();
    if (strncmp(act, "send ", 5) == 0) send_hex(act + 5);
    if (strncmp(act, "probe ", 6) == 0) answer = probe(act + 6);
    if (strcmp(act, "overfill") == 0)
        answer = pwrite(request->spool, "x", 1, 1 << 26) < 0 ? "refused" : "written";
    return pwrite(request->spool, answer, strlen(answer), 0) < 0;
}
