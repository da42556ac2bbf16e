/* Text for the names and paths of a recording. */
#ifndef TESTS_SUPPORT_WRITER_TEXT_H
#define TESTS_SUPPORT_WRITER_TEXT_H

#include "support/writer/writer.h"

/* As printf gives it, in up to 1,023 bytes. It lasts as long as the recording. */
__attribute__((format(printf, 2, 3))) const char *tw_format(tw_recording *r, const char *format,
                                                            ...);

#endif
