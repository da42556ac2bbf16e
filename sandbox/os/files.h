/* Small operations on file descriptors. */
#ifndef SANDBOX_OS_FILES_H
#define SANDBOX_OS_FILES_H

#include <stdbool.h>
#include <sys/stat.h>

#include <perfdecode/bytes.h>

#include "common/compiler.h"

/* Also waits for a descriptor that does not block. Returns false and sets errno on failure. */
PD_MUST_USE bool file_write_all(int fd, pd_bytes bytes);

bool file_is_same(const struct stat *a, const struct stat *b);
bool file_is_same_as(int fd, int other);

/* 0 if it cannot be learned. */
uint64_t file_size(int fd);

/* The number that follows `label` near the start of a file of /proc, or -1. */
int64_t file_number_after(const char *path, const char *label);

/* Unlike a comparison of devices, this tells a bind mount from the file system that it shows. */
bool file_is_on_same_mount(int a, int b);

/* Closes the descriptor unless it is -1, and sets it to -1. It leaves errno alone. */
void file_close(int *fd);

/* Occupies those of descriptors 0 to 2 that are closed, so that no file of ours can take their
 * numbers. Reading or writing them still fails. */
PD_MUST_USE bool file_reserve_standard_descriptors(void);

#endif
