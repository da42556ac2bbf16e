/* The operator's settings, from flags and from PERFDECODE_* variables. */
#ifndef SERVICE_BASE_CONFIG_H
#define SERVICE_BASE_CONFIG_H

#include "job/settings.h"

/* Exits after --help, and with 2 after wrong usage. */
service_config config_read(char **words);

/* Exits with 2. */
_Noreturn void config_refuse(const char *subject, const char *complaint);

#endif
