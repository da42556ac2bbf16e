/* Put in front of each source that has mutants in it. One program holds all the mutants, and a file
 * beside it says which of them is on. See fuzzers/driver/mutants.py. */
#ifndef FUZZERS_MUTANTS_SWITCH_H
#define FUZZERS_MUTANTS_SWITCH_H

/* No system header is included, since the source may have to define feature macros first. */
typedef __UINT64_TYPE__ mutant_value;

/* Notes that the mutant was reached, and whether it differs. Gives `mutated` if it is on. */
mutant_value mutant_choose(unsigned number, mutant_value original, mutant_value mutated);

#define MUTANT_DROP(number, condition) mutant_choose(number, !!(condition), 0)

/* Adding 0 promotes a bit field, which __auto_type refuses. */
#define MUTANT_COMPARE(number, left, original, mutated, right)                                     \
    ({                                                                                             \
        __auto_type first##number = (left) + 0;                                                    \
        __auto_type second##number = (right) + 0;                                                  \
        (int)mutant_choose(number, first##number original second##number,                          \
                           first##number mutated second##number);                                  \
    })

#define MUTANT_UNCHECKED(number, function, plain, left, right)                                     \
    ({                                                                                             \
        mutant_value first##number = (left), second##number = (right);                             \
        mutant_choose(number, function(first##number, second##number),                             \
                      first##number plain second##number);                                         \
    })

#define MUTANT_BOUND(number, function, left, right)                                                \
    ({                                                                                             \
        mutant_value first##number = (left), second##number = (right);                             \
        mutant_choose(number, function(first##number, second##number),                             \
                      function(first##number, second##number + 1));                                \
    })

#endif
