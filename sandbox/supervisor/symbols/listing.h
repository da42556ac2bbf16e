/* Writes an index of symbol files that lie on disk, in the form that a bundle has. With it the
 * worker can find one at any depth and under any name. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_LISTING_H
#define SANDBOX_SUPERVISOR_SYMBOLS_LISTING_H

#include "common/compiler.h"

/* These return a file in memory, or -1. */
PD_MUST_USE int listing_of_directory(int root);
PD_MUST_USE int listing_of_file(int fd, const char *name);

/* Opens a file that the first would list, or returns -1. */
PD_MUST_USE int listing_open_member(int root, const char *path);

#endif
