#ifndef TESTS_CLI_STAND_IN_H
#define TESTS_CLI_STAND_IN_H

/* Makes the one system call that `act` names, and says how it went. */
const char *probe(const char *act);

void send_hex(const char *hex);
void spin(const char *argument);

#endif
