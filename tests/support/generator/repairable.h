/* Generates recordings that give `repair` work to do. Half are those of generator.h, in any layout.
 * The others have few fields, but events whose ids are missing or shared, deferred callchains, and
 * records and paths at the largest size. Some are then cut, left unfinished or joined. */
#ifndef TESTS_SUPPORT_REPAIRABLE_H
#define TESTS_SUPPORT_REPAIRABLE_H

#include "support/writer/writer.h"

tw_image tw_generate_repairable(tw_choices *choices);

#endif
