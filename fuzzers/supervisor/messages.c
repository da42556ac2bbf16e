/* The supervisor's parser of what a worker says: all that it accepts is in range, and reads the
 * same when it has been encoded again. */
#include <string.h>

#include "sandbox/protocol/messages.h"
#include "supervisor/parts.h"

static bool ends_within(const char *text, size_t space) {
    return memchr(text, 0, space) != NULL;
}

static void require_sound_problem(const owned_problem *owned) {
    const char *text = owned->problem.message;
    REQUIRE(ends_within(owned->code, sizeof owned->code) && ends_within(text, PD_MAX_MESSAGE),
            "a problem's strings end");
    REQUIRE(!owned->code[strspn(owned->code, "abcdefghijklmnopqrstuvwxyz0123456789-")],
            "a code is a plain word");
    REQUIRE(test_is_clean_text((pd_bytes){(const uint8_t *)text, strlen(text)}) &&
                !strchr(text, '\n') && owned->problem.severity <= PD_FATAL,
            "a problem is one line of clean text");
}

static void require_in_range(const worker_message *message, pd_bytes packet) {
    switch (message->kind) {
    case MESSAGE_SETUP_FAILED:
        REQUIRE(message->setup.step < SETUP_STEP_COUNT, "a step has a name");
        break;
    case MESSAGE_SPOOL_BYTES:
        REQUIRE(message->bytes.data + message->bytes.size <= packet.data + packet.size,
                "bytes lie within the packet");
        break;
    case MESSAGE_FILE:
        REQUIRE(ends_within(message->file.path, PD_MAX_PATH) &&
                    message->file.kind <= PD_FILE_MEMBER &&
                    message->file.place <= PD_PLACE_SERVER &&
                    message->file.build_id.size <= PD_MAX_BUILD_ID,
                "a request for a file is in range");
        break;
    case MESSAGE_PROBLEM: require_sound_problem(&message->problem); break;
    case MESSAGE_DONE:
        REQUIRE(message->status <= PD_LIMIT && message->status != 2, "a status is an exit code");
        break;
    case MESSAGE_UNPACK:
    case MESSAGE_NEXT_INPUT: break;
    default: REQUIRE(message->kind && message->kind < MESSAGE_DONE, "a message has a known kind");
    }
}

void fuzz_messages(const uint8_t *data, size_t size) {
    worker_message message, again;
    if (!message_parse(&message, (pd_bytes){data, size})) return;
    require_in_range(&message, (pd_bytes){data, size});

    uint8_t first[MESSAGE_MAX_SIZE], second[MESSAGE_MAX_SIZE];
    size_t first_size = message_encode(first, &message);
    REQUIRE(message_parse(&again, (pd_bytes){first, first_size}), "what was parsed parses again");
    REQUIRE(message_encode(second, &again) == first_size && !memcmp(first, second, first_size),
            "parsing and encoding undo each other");
}
