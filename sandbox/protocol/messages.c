/* A packet is the kind in one byte, then little-endian numbers, then strings that end in a NUL. */
#include "sandbox/protocol/messages.h"

#include "common/byte_writer.h"
#include "common/escape.h"

enum { MAX_ERRNO = 4095 };

static void write_terminated(pd_byte_writer *w, const char *string) {
    pd_write_string(w, string);
    pd_write_u8(w, 0);
}

static void write_file_request(pd_byte_writer *w, const pd_file_request *file) {
    pd_write_uint(w, file->kind, 1);
    pd_write_uint(w, file->place, 1);
    pd_write_uint(w, file->candidate, 4);
    pd_write_uint(w, (uint32_t)file->pid, 4);
    pd_write_u8(w, file->build_id.padded);
    pd_write_u8(w, file->build_id.size);
    pd_write_bytes(w, pd_bytes_at(file->build_id.bytes, file->build_id.size));
    write_terminated(w, file->path);
}

static void write_problem(pd_byte_writer *w, const owned_problem *owned) {
    const pd_problem *problem = &owned->problem;
    pd_write_uint(w, problem->severity, 1);
    pd_write_uint(w, problem->part, 4);
    pd_write_uint(w, problem->offset, 8);
    pd_write_uint(w, problem->length, 8);
    pd_write_uint(w, problem->count, 8);
    write_terminated(w, owned->code);
    write_terminated(w, problem->message);
}

size_t message_encode(uint8_t packet[MESSAGE_MAX_SIZE], const worker_message *message) {
    pd_byte_writer w = pd_byte_writer_over(packet, MESSAGE_MAX_SIZE);
    pd_write_uint(&w, message->kind, 1);
    switch (message->kind) {
    case MESSAGE_SETUP_FAILED:
        pd_write_uint(&w, message->setup.step, 1);
        pd_write_uint(&w, (uint64_t)message->setup.error, 2);
        break;
    case MESSAGE_PROGRESS: pd_write_uint(&w, message->progress, 8); break;
    case MESSAGE_SPOOL_BYTES: pd_write_bytes(&w, message->bytes); break;
    case MESSAGE_PART: pd_write_uint(&w, message->part, 4); break;
    case MESSAGE_FILE: write_file_request(&w, &message->file); break;
    case MESSAGE_PROBLEM: write_problem(&w, &message->problem); break;
    case MESSAGE_DONE: pd_write_uint(&w, message->status, 1); break;
    default: break;
    }
    PD_ASSERT(!w.failed);
    return w.used;
}

static uint64_t take_at_most(pd_cursor *c, size_t width, uint64_t most) {
    uint64_t number = pd_uint(c, width);
    if (number <= most) return number;
    pd_fail(c);
    return 0;
}

static void take_string(pd_cursor *c, char *string, size_t capacity) {
    /*@ loop invariant READABLE(*c);
        loop assigns MOVED(c), i, string[0 .. capacity - 1]; */
    for (size_t i = 0; i < capacity; i++) {
        string[i] = (char)pd_u8(c);
        if (!string[i]) return;
    }
    string[0] = 0;
    pd_fail(c);
}

static void take_file(pd_cursor *c, pd_file_request *file) {
    file->kind = (pd_file_kind)take_at_most(c, 1, PD_FILE_MEMBER);
    file->place = (pd_file_place)take_at_most(c, 1, PD_PLACE_SERVER);
    file->candidate = pd_u32(c);
    file->pid = pd_s32(c);
    file->build_id = (pd_build_id){.padded = take_at_most(c, 1, true)};
    file->build_id.size = (uint8_t)take_at_most(c, 1, PD_MAX_BUILD_ID);
    pd_copy_into(file->build_id.bytes, PD_MAX_BUILD_ID, pd_take_bytes(c, file->build_id.size));
    take_string(c, file->path, sizeof file->path);
}

static void take_problem(pd_cursor *c, owned_problem *owned) {
    pd_problem *problem = &owned->problem;
    problem->code = NULL;
    problem->severity = (pd_severity)take_at_most(c, 1, PD_FATAL);
    problem->part = pd_u32(c);
    problem->offset = pd_u64(c);
    problem->length = pd_u64(c);
    problem->count = pd_u64(c);

    take_string(c, owned->code, sizeof owned->code);
    size_t plain = strspn(owned->code, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (plain == 0 || owned->code[plain]) pd_fail(c);

    char text[PD_MAX_MESSAGE];
    take_string(c, text, sizeof text);
    pd_escape_into(problem->message, sizeof problem->message, pd_string(text));
}

static pd_status take_status(pd_cursor *c) {
    uint8_t status = pd_u8(c);
    if (status == PD_COMPLETE || status == PD_INVALID || status == PD_DAMAGED || status == PD_LIMIT)
        return (pd_status)status;
    pd_fail(c);
    return PD_FAILED;
}

bool message_parse(worker_message *message, pd_bytes packet) {
    if (packet.size > MESSAGE_MAX_SIZE) return false;
    pd_cursor c = pd_cursor_over(packet, false);
    message->kind = (message_kind)pd_u8(&c);
    switch (message->kind) {
    case MESSAGE_READY:
    case MESSAGE_WAIT:
    case MESSAGE_UNPACK:
    case MESSAGE_NEXT_INPUT:
    case MESSAGE_SPOOL: break;
    case MESSAGE_SETUP_FAILED:
        message->setup.step = (setup_step)take_at_most(&c, 1, SETUP_STEP_COUNT - 1);
        message->setup.error = (int)take_at_most(&c, 2, MAX_ERRNO);
        break;
    case MESSAGE_PROGRESS: message->progress = pd_u64(&c); break;
    case MESSAGE_SPOOL_BYTES: message->bytes = pd_take_bytes(&c, c.left); break;
    case MESSAGE_PART: message->part = (uint32_t)take_at_most(&c, 4, PD_MAX_PARTS); break;
    case MESSAGE_FILE: take_file(&c, &message->file); break;
    case MESSAGE_PROBLEM: take_problem(&c, &message->problem); break;
    case MESSAGE_DONE: message->status = take_status(&c); break;
    default: return false;
    }
    return !c.failed && c.left == 0;
}
