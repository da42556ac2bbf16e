#include "common/checked.h"
