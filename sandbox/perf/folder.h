/* Fills the private folder from a worker's output, which common/perf_files.h describes.
 *
 * The recording becomes perf.data, and the symbol files are laid out as perf's build-id cache, in
 * .debug. Every name is made of fixed words and hex digits, and no file is looked into. */
#ifndef SANDBOX_PERF_FOLDER_H
#define SANDBOX_PERF_FOLDER_H

#include "sandbox/supervisor/outcome.h"

/* Reads `from` to its end, or until it aborts the outcome. Returns the bytes that it stored. If the
 * output is cut short, the worker's own result says why. */
uint64_t folder_fill(int folder, int from, uint64_t max_size, outcome *o);

#endif
