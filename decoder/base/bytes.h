#include <perfdecode/host.h>

#include "common/bytes.h"
