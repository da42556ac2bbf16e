/* The checked writer never leaves its buffer, and our assertions really stop the process. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vector.h"
#include "common/byte_writer.h"
#include "support/unit.h"

static void assert_written(const pd_byte_writer *w, const char *expected, size_t size) {
    assert_int_equal(w->used, size);
    assert_memory_equal(w->buffer, expected, size);
}

TEST(numbers_follow_the_byte_order) {
    uint8_t buffer[16];
    pd_byte_writer w = pd_byte_writer_over(buffer, sizeof buffer);
    pd_write_uint(&w, 0x010203, 4);
    w.big_endian = true;
    pd_write_uint(&w, 0x010203, 2);
    pd_write_uleb128(&w, 300);
    pd_write_zeros(&w, 1);
    pd_write_format(&w, "%d", 42);
    assert_false(w.failed);
    assert_written(&w,
                   "\3\2\1\0\2\3\xac\2\0"
                   "42",
                   11);
}

static void write_four_bytes(pd_byte_writer *w, int kind) {
    switch (kind) {
    case 0: pd_write_string(w, "abcd"); break;
    case 1: pd_write_uint(w, UINT32_MAX, 4); break;
    case 2: pd_write_zeros(w, 4); break;
    case 3: pd_write_uleb128(w, 1 << 21); break;
    default: pd_write_format(w, "%d", 123); /* and its NUL */
    }
}

TEST(a_write_fits_exactly_or_fails_for_good) {
    for (int kind = 0; kind < 5; kind++)
        for (size_t capacity = 0; capacity <= 4; capacity++) {
            uint8_t buffer[8];
            memset(buffer, '#', sizeof buffer);
            pd_byte_writer w = pd_byte_writer_over(buffer, capacity);
            write_four_bytes(&w, kind);
            assert_int_equal(w.failed, capacity < 4);
            assert_int_equal(buffer[capacity], '#');
            size_t used = w.used;
            if (w.failed) pd_write_u8(&w, 1);
            assert_int_equal(w.used, used);
        }
}

static volatile int sink;

static void read_item(size_t index) {
    int items[4] = {0};
    PD_VECTOR(int) vector = {items, 2, 4};
    sink = PD_AT(&vector, index);
}

static void copy_bytes(size_t size) {
    char buffer[8];
    pd_copy_into(buffer, 1, pd_bytes_at("ab", size));
}

static bool is_trapped(void (*act)(size_t), size_t argument) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        (void)signal(SIGILL, SIG_DFL); /* cmocka catches it */
        act(argument);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status != 0; /* qemu turns a SPARC trap into an exit code, not a signal */
}

TEST(one_past_the_end_stops_the_process) {
    assert_false(is_trapped(read_item, 1));
    assert_true(is_trapped(read_item, 2));
    assert_false(is_trapped(copy_bytes, 1));
    assert_true(is_trapped(copy_bytes, 2));
}
