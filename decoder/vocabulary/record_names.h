/* The names of record types. perfdecode/record.h declares the public functions. */
#ifndef PD_VOCABULARY_RECORD_NAMES_H
#define PD_VOCABULARY_RECORD_NAMES_H

#include <perfdecode/record.h>

enum { PD_TYPE_LABEL_SIZE = 16 };

/* The type's name, or else a label such as "TYPE_200", which it puts in `buffer`. */
const char *pd_type_label(uint32_t type, char buffer[PD_TYPE_LABEL_SIZE]);

#endif
