#include "base/cursor.h"
#include "common/escape.h"
