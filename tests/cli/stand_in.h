#ifndef TESTS_CLI_STAND_IN_H
#define TESTS_CLI_STAND_IN_H

#include <stdbool.h>

/* Makes the one system call that `act` names. False if there is no such act. */
bool probe(const char *act);

#endif
