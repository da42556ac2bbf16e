#include <perfdecode/record.h>

#include "common/cursor.h"
