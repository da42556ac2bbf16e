/* Takes the place of the library's pd_run, as a worker that a recording has taken over would. Its
 * input is a script: one act to a line, each a word and perhaps an argument. A line "end" stops it,
 * and then, or at the end of the input, the worker says that all is well. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/child/channel.h"
#include "stand_in.h"

enum { LONGEST_LINE = 1 << 16, BLOCK = 1 << 16 };

static const pd_host *host;
static const pd_executor *executor;
static pd_status status;
static char script[1 << 20];
static size_t script_read;

static void put(pd_bytes bytes) {
    host->output.write(host->output.context, bytes);
}

static pd_bytes from_hex(const char *hex) {
    static uint8_t bytes[LONGEST_LINE / 2];
    size_t size = 0;
    for (; hex[0] && hex[1] && hex[0] != ' '; hex += 2)
        bytes[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return pd_bytes_at(bytes, size);
}

static void say(const char *line) {
    put(pd_string(line));
    put(pd_string("\n"));
}

static void say_number(unsigned long number) {
    char text[24];
    (void)snprintf(text, sizeof text, "%lu", number);
    say(text);
}

static void write_hex(const char *hex) {
    put(from_hex(hex));
}

void send_hex(const char *hex) {
    pd_bytes packet = from_hex(hex);
    if (write(WORKER_CONTROL, packet.data, packet.size) < 0) _exit(1);
}

static void send_forever(const char *hex) {
    for (;;) send_hex(hex);
}

static void flood(const char *blocks) {
    static char lines[BLOCK];
    for (size_t i = 0; i < BLOCK; i++) lines[i] = i % 64 == 63 ? '\n' : 'x';
    for (unsigned long left = *blocks ? strtoul(blocks, NULL, 10) : -1UL; left; left--)
        put(pd_bytes_at(lines, BLOCK));
}

void spin(const char *argument) {
    for (volatile const char *forever = argument;;) (void)*forever;
}

static void hang(const char *argument) {
    (void)argument;
    worker_job never;
    struct msghdr header = {.msg_iov = &(struct iovec){&never, sizeof never}, .msg_iovlen = 1};
    (void)recvmsg(WORKER_CONTROL, &header, 0);
}

static void crash(const char *argument) {
    (void)argument;
    __builtin_trap();
}

static void leave(const char *code) {
    _exit((int)strtol(code, NULL, 10));
}

static void set_status(const char *number) {
    status = (pd_status)strtol(number, NULL, 10);
}

static void report_problem(const char *hex) {
    pd_problem problem = {.code = "made-up", .severity = PD_DAMAGE, .part = PD_MAIN_PART};
    pd_copy_into(problem.message, sizeof problem.message, from_hex(hex));
    host->output.problem(host->output.context, &problem);
}

static void try_call(const char *act) {
    say(probe(act));
}

static const char *asked_of_second_thread, *_Atomic answer_of_second_thread;

static void answer_probe(pd_executor_task *task) {
    (void)task;
    answer_of_second_thread = probe(asked_of_second_thread);
}

/* It spins, because a thread that waits for a task may run that itself. */
static void try_call_on_second_thread(const char *act) {
    static pd_executor_task task = {.run = answer_probe};
    asked_of_second_thread = act;
    if (executor) executor->submit(executor->context, &task);
    while (executor && !answer_of_second_thread) continue;
    say(executor ? answer_of_second_thread : "no second thread");
}

/* Takes memory with no regard for the budget, and says how many MiB it got. */
static void hoard(const char *most) {
    unsigned long got = 0;
    while (got < strtoul(most, NULL, 10) &&
           host->memory.resize(host->memory.context, 0, 0, 1 << 20))
        got++;
    say_number(got);
}

static void copy_part(uint32_t part) {
    static uint8_t block[BLOCK];
    int64_t size;
    uint64_t at = 0;
    for (; (size = host->input.read(host->input.context, part, at, block, BLOCK)) > 0; at += size)
        put(pd_bytes_at(block, (size_t)size));
    if (size < 0) say("unreadable");
}

static void copy_parts(const char *argument) {
    (void)argument;
    for (uint32_t i = 0; i < host->input.part_count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%u:", host->input.part_numbers[i]);
        put(pd_string(number));
        copy_part(i + 1);
    }
}

static void spool_and_copy(const char *argument) {
    (void)argument;
    if (host->input.spool(host->input.context, pd_bytes_at(script, script_read))) copy_part(0);
}

static void ignore(const char *argument) {
    (void)argument;
}

/* The argument is for the unpacker. */
static void unpack_and_copy(const char *argument) {
    (void)argument;
    uint64_t size;
    if (host->input.unpack(host->input.context, &size)) copy_part(0);
}

/* Goes on to this machine's files, as the library does. */
static bool open_candidate(pd_file_request *request, pd_file *file) {
    const pd_files *files = &host->files;
    for (; files->open && request->place <= PD_PLACE_MACHINE; request->place++) {
        if (files->open(files->context, request, file)) return true;
        request->candidate = 0;
    }
    return false;
}

/* KIND PID BUILD_ID_OR_DASH PATH: gives each candidate's build id and first bytes, in hex. */
static void list_candidates(const char *argument) {
    pd_file_request request = {0};
    char *rest;
    request.kind = (pd_file_kind)strtol(argument, &rest, 10);
    request.pid = (int32_t)strtol(rest, &rest, 10);
    pd_bytes id = from_hex(rest[1] == '-' ? "" : rest + 1);
    request.build_id = (pd_build_id){.size = (uint8_t)id.size, .padded = id.size == 20};
    pd_copy_into(request.build_id.bytes, sizeof request.build_id.bytes, id);
    pd_copy_into(request.path, sizeof request.path, pd_string(strchr(rest + 1, ' ') + 1));

    const pd_files *files = &host->files;
    for (pd_file file; open_candidate(&request, &file);) {
        uint8_t start[64];
        int64_t size = files->read(files->context, file.handle, 0, start, sizeof start);
        char line[256] = "", *end = line;
        for (int i = 0; i < file.build_id.size; i++)
            end += sprintf(end, "%02x", file.build_id.bytes[i]);
        *end++ = ':';
        for (int i = 0; i < size; i++) end += sprintf(end, "%02x", start[i]);
        say(line);
        files->close(files->context, file.handle);
        request.candidate++;
    }
}

static void copy_kallsyms(const char *argument) {
    (void)argument;
    static uint8_t block[BLOCK];
    const pd_files *files = &host->files;
    pd_file file;
    if (!open_candidate(&(pd_file_request){.kind = PD_FILE_KALLSYMS}, &file)) return;
    int64_t size;
    for (uint64_t at = 0; (size = files->read(files->context, file.handle, at, block, BLOCK)) > 0;
         at += size)
        put(pd_bytes_at(block, (size_t)size));
}

/* TIMES [KIND PLACE PATH]: asks for a file, by default kallsyms, and says how often it came. */
static void ask_often(const char *argument) {
    pd_file_request request = {.kind = PD_FILE_KALLSYMS};
    char *rest;
    unsigned long given = 0, left = strtoul(argument, &rest, 10);
    if (*rest) {
        request.kind = (pd_file_kind)strtol(rest, &rest, 10);
        request.place = (pd_file_place)strtol(rest, &rest, 10);
        pd_copy_into(request.path, sizeof request.path, pd_string(rest + 1));
    }
    for (; left; left--) {
        pd_file file;
        if (!host->files.open(host->files.context, &request, &file)) continue;
        host->files.close(host->files.context, file.handle);
        given++;
    }
    say_number(given);
}

static void ask_for_first_part(const char *times) {
    for (unsigned long left = strtoul(times, NULL, 10); left; left--) {
        supervisor_reply reply;
        close(channel_request(&(worker_message){.kind = MESSAGE_PART, .part = 1}, &reply));
    }
}

static const struct {
    const char *word;
    void (*act)(const char *argument);
} acts[] = {{"say", say},
            {"write", write_hex},
            {"send", send_hex},
            {"send-forever", send_forever},
            {"flood", flood},
            {"spin", spin},
            {"hang", hang},
            {"crash", crash},
            {"exit", leave},
            {"status", set_status},
            {"probe", try_call},
            {"probe-on-second-thread", try_call_on_second_thread},
            {"problem", report_problem},
            {"hoard", hoard},
            {"parts", copy_parts},
            {"spool", spool_and_copy},
            {"BZh", ignore},       /* makes the script look like an archive */
            {"PERFILE2h", ignore}, /* or like a recording, whose header ends with a newline */
            {"unpacker", unpack_and_copy},
            {"ask", list_candidates},
            {"ask-often", ask_often},
            {"ask-for-part", ask_for_first_part},
            {"kallsyms", copy_kallsyms}};

/* A byte at a time, so that a test can feed it line by line. */
static bool read_line(char line[LONGEST_LINE]) {
    for (size_t size = 0; size < LONGEST_LINE && script_read < sizeof script; size++) {
        if (host->input.read(host->input.context, 0, script_read, &line[size], 1) != 1) break;
        script[script_read++] = line[size];
        if (line[size] != '\n') continue;
        line[size] = 0;
        return true;
    }
    return false;
}

pd_status pd_run(const pd_job *job, const pd_host *given_host) {
    static char line[LONGEST_LINE];
    executor = job->options.executor;
    host = given_host;
    while (read_line(line) && strcmp(line, "end") != 0) {
        char *argument = strchrnul(line, ' ');
        if (*argument) *argument++ = 0;
        size_t i = 0;
        while (i < PD_COUNT_OF(acts) && strcmp(line, acts[i].word) != 0) i++;
        if (i == PD_COUNT_OF(acts)) return PD_INVALID;
        acts[i].act(argument);
    }
    return status;
}
