/* Copies into the profile what the search for each module's symbols came to. */
#ifndef PD_PROFILE_FINDINGS_H
#define PD_PROFILE_FINDINGS_H

#include "profile/modules.h"

void pd_note_findings(const pd_module_finder *finder);

#endif
