/* Handles the modules for which only one of two compared recordings has symbols. */
#ifndef PD_QUERIES_UNEVEN_SYMBOLS_H
#define PD_QUERIES_UNEVEN_SYMBOLS_H

#include "queries/noise.h"

/* Takes the names of such a module from the recording that has them, and warns of it. The module is
 * then compared as a whole, where its functions would all be new or gone. The profiles must have
 * been paired. False if there is no memory. */
PD_MUST_USE bool pd_even_out_symbols(pd_profile *const sides[PD_SIDES]);

#endif
