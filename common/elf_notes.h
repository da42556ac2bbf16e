/* Finds the GNU build id among ELF notes. */
#ifndef PD_COMMON_ELF_NOTES_H
#define PD_COMMON_ELF_NOTES_H

#include "common/cursor.h"

/* The bytes of the first one; empty if there is none. */
pd_bytes pd_find_build_id_note(pd_cursor notes);

#endif
