/* The linker takes this file only for a program that has no main of its own. */
#include "support/unit.h"

int main(void) {
    return test_run_registered();
}
