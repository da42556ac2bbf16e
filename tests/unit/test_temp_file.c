#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/os/temp_file.h"

static void assert_works_and_has_no_name(int fd) {
    struct stat status;
    assert_int_equal(write(fd, "x", 1), 1);
    assert_int_equal(fstat(fd, &status), 0);
    assert_int_equal(status.st_nlink, 0);
    close(fd);
}

TEST(a_file_in_memory) {
    assert_works_and_has_no_name(temp_file_nameless(-1));
}

TEST(a_file_where_the_file_system_lacks_tmpfile) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SCMP_SYS(openat), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, O_TMPFILE, O_TMPFILE));
    assert_int_equal(seccomp_load(filter), 0);
    seccomp_release(filter);

    char path[] = "/tmp/perfdecode-test-XXXXXX";
    assert_non_null(mkdtemp(path));
    assert_int_equal(open(path, O_TMPFILE | O_RDWR, 0600), -1);
    int directory = open(path, O_PATH);
    assert_true(directory >= 0);
    assert_works_and_has_no_name(temp_file_nameless(directory));
    close(directory);
    assert_int_equal(rmdir(path), 0);
}
