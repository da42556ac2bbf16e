/* The program that corpus/recordings were made from: it builds and searches a table of words. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define STEP static __attribute__((noinline))

enum { WORDS = 4096, LETTERS = 16 };

typedef struct {
    char words[WORDS][LETTERS];
    uint32_t random, found;
} table;

static long rounds;

STEP uint32_t next_random(table *t) {
    return t->random = t->random * 1664525 + 1013904223;
}

STEP void make_word(table *t, char *word) {
    for (int i = 0; i < LETTERS - 1; i++) word[i] = (char)('a' + (next_random(t) >> 24) % 26);
    word[LETTERS - 1] = 0;
}

STEP int compare_words(const void *a, const void *b) {
    const char *left = a, *right = b;
    while (*left && *left == *right) left++, right++;
    return *left - *right;
}

STEP void sort_words(table *t) {
    char word[LETTERS];
    for (int gap = WORDS / 2; gap; gap /= 2)
        for (int i = gap, k; i < WORDS; i++) {
            memcpy(word, t->words[i], LETTERS);
            for (k = i; k >= gap && compare_words(t->words[k - gap], word) > 0; k -= gap)
                memcpy(t->words[k], t->words[k - gap], LETTERS);
            memcpy(t->words[k], word, LETTERS);
        }
}

STEP void build_table(table *t) {
    for (int i = 0; i < WORDS; i++) make_word(t, t->words[i]);
    sort_words(t);
}

STEP void search_table(table *t) {
    char word[LETTERS];
    for (int i = 0; i < WORDS; i++) {
        make_word(t, word);
        t->found += bsearch(word, t->words, WORDS, LETTERS, compare_words) != NULL;
    }
}

STEP void *work(void *t) {
    for (long i = 0; i < rounds; i++) {
        build_table(t);
        search_table(t);
    }
    return NULL;
}

int main(int argc, char **argv) {
    static table tables[2];
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    pthread_t helper;
    if (pthread_create(&helper, NULL, work, &tables[1]) != 0) return 1;
    work(&tables[0]);
    return pthread_join(helper, NULL);
}
