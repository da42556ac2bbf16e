/* The part of the perfdecode executable that unpacks one archive, in a confined process of its own.
 */
#ifndef SANDBOX_UNPACKER_UNPACKER_H
#define SANDBOX_UNPACKER_UNPACKER_H

/* For main to call, before anything else, when argv[0] is SANDBOX_UNPACKER_NAME. */
_Noreturn void unpacker_main(void);

#endif
