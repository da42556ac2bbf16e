/* Talks to the spawner as a taken-over HTTP process might. */
#include "support/unit.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/os/packet.h"
#include "service/spawner/channel.h"
#include "service/spawner/spawner.h"

enum { WORKERS = 2, MOST_CHILDREN = 2 * WORKERS + 16, PATIENCE_MS = 60000 };

static pid_t start_spawner(int *channel) {
    static const service_config config = {.workers = WORKERS,
                                          .max_memory = 1 << 20,
                                          .max_time = JOB_NO_LIMIT,
                                          .max_output = JOB_NO_LIMIT,
                                          .max_unpacked = 1 << 20};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    pid_t spawner = fork();
    if (spawner == 0) {
        close(ends[0]);
        spawner_serve(ends[1], &(spawner_resources){&config, .program = -1, .spool_directory = -1});
    }
    close(ends[1]);
    *channel = ends[0];
    return spawner;
}

/* No worker can start here. The supervisor stays all the same, since its output is too full to take
 * the verdict that says so. */
static decode start_stuck_job(int channel) {
    static job_request job = {.command = PD_COMMAND_CHECK};
    static const char filler[4096];
    int output[2], control[2], input = open("/dev/null", O_RDONLY);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, output), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, control), 0);
    while (send(output[1], filler, sizeof filler, MSG_DONTWAIT) > 0) continue;
    socket_packet packet = {&job, sizeof job, 3, {input, output[1], control[1]}};
    assert_true(packet_send(channel, &packet, 0));
    packet_close_fds(&packet);
    return (decode){output[0], control[0]};
}

/* The spawner takes messages in turn, so it has dealt with the job once it has made a file. */
static bool is_refused(int channel, decode job) {
    int file;
    assert_true(spawner_order_file(channel));
    assert_int_equal(poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, PATIENCE_MS), 1);
    assert_true(spawner_receive_file(channel, &file));
    close(file);
    if (poll(&(struct pollfd){.fd = job.control, .events = POLLIN}, 1, 0) == 0) return false;
    decode_result result = decode_finish(&job);
    assert_string_equal(result.run.message, "the host allows no more processes");
    return true;
}

static void let_finish(decode job) {
    char bytes[4096];
    while (read(job.output, bytes, sizeof bytes) > 0) continue;
    decode_finish(&job);
}

TEST(it_has_only_so_many_children_at_a_time) {
    int channel;
    pid_t spawner = start_spawner(&channel);
    decode jobs[MOST_CHILDREN];
    for (int i = 0; i < MOST_CHILDREN; i++) {
        jobs[i] = start_stuck_job(channel);
        assert_false(is_refused(channel, jobs[i]));
    }
    assert_true(is_refused(channel, start_stuck_job(channel)));

    /* A supervisor lives on for a moment after it has answered. */
    let_finish(jobs[0]);
    for (int waited_ms = 0;; waited_ms += 10) {
        jobs[0] = start_stuck_job(channel);
        if (!is_refused(channel, jobs[0])) break;
        assert_in_range(waited_ms, 0, PATIENCE_MS);
        usleep(10000);
    }
    assert_true(is_refused(channel, start_stuck_job(channel)));

    for (int i = 0; i < MOST_CHILDREN; i++) let_finish(jobs[i]);
    close(channel);
    assert_int_equal(waitpid(spawner, NULL, 0), spawner);
}
