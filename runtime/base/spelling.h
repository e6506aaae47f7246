/* Finds the name that a misspelt word was meant to be. */
#ifndef PERFREGION_BASE_SPELLING_H
#define PERFREGION_BASE_SPELLING_H

enum { SPELLING_MAX_NAME = 96 };

/* Starts with `word` set and the rest zeroed. */
struct spelling {
    const char *word;
    char nearest[SPELLING_MAX_NAME]; /* empty until a name comes close enough */
    unsigned distance;
};

void spelling_consider(struct spelling *spelling, const char *name);

/* Considers the name of each file there. */
void spelling_consider_directory(struct spelling *spelling, const char *path);

#endif
