/* The opener is the process that opens each input after the first, when its turn comes.
 *
 * A confined supervisor can neither open an input nor start an unpacker, and thousands of inputs
 * cannot all be made ready beforehand. So the opener is forked before the supervisor confines
 * itself, and keeps those rights. It reads nothing from a worker or an unpacker, and is never told
 * a name: it can only be asked for the next input of the command line, for a numbered part of that
 * input, and for the end of that input's unpacker. */
#ifndef SANDBOX_SUPERVISOR_INPUT_OPENER_H
#define SANDBOX_SUPERVISOR_INPUT_OPENER_H

#include "sandbox/supervisor/input/input.h"

/* Call it before anything else is opened, which the opener would hold open too. This and the next
 * end the run if they fail. */
void opener_start(const sandbox_request *request, outcome *o);

/* Replaces `in` with the next input, which is prepared for an archive. */
void opener_next(held_input *in);

/* As source_open_part, for the input that opener_next gave. */
PD_MUST_USE int opener_part(uint32_t number);

#endif
