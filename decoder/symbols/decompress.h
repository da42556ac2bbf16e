/* Decompresses symbol files and their sections, into memory from the budget. */
#ifndef PD_SYMBOLS_DECOMPRESS_H
#define PD_SYMBOLS_DECOMPRESS_H

#include "bundle/symbol_file.h"
#include "common/file_kinds.h"

/* So many bytes of a file tell its codec. */
enum { PD_COMPRESSION_MAGIC = 6 };

/* The caller releases the result. It is empty unless the stream is whole, and gives no more than
 * `most` bytes. The expansion limit applies. PD_CODEC_GZIP takes a zlib header too, and
 * PD_CODEC_BZIP2 gives nothing. */
pd_bytes pd_decompress(pd_context *cx, pd_codec method, pd_bytes stored, uint64_t most);

/* The same for a file, or the start of one. It may stop once it has `enough` bytes. A stream that
 * is cut gives what it holds, but a corrupt one nothing. A file that does not fit in memory gives
 * nothing and a warning, and the run goes on. */
pd_bytes pd_decompress_file(pd_context *cx, pd_bytes stored, uint64_t enough, bool *is_cut);

/* As pd_symbol_file_read_all, but it treats a file that does not fit in the same way. */
pd_bytes pd_read_compressed_file(const pd_symbol_file *file);

#endif
