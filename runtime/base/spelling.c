#include "base/spelling.h"

#include "base/listing.h"

#include <stdbool.h>
#include <string.h>

/* Case, and the choice between - and _, are the commonest slips and cost nothing. */
static int fold(char letter) {
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '_' ? '-' : letter;
}

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static unsigned edit_distance(const char *word, const char *name) {
    unsigned rows[3][SPELLING_MAX_NAME] = {{0}};
    size_t height = strlen(word), width = strlen(name);
    for (size_t i = 0; i <= height; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= width; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            bool differs = fold(word[i - 1]) != fold(name[j - 1]);
            row[j] = least(above[j - 1] + differs, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

void spelling_consider(struct spelling *spelling, const char *name) {
    size_t length = strlen(name), word_length = strlen(spelling->word), most = (length + 1) / 3;
    if (length >= sizeof spelling->nearest || word_length > length + most ||
        length > word_length + most)
        return;
    unsigned distance = edit_distance(spelling->word, name);
    if (distance > most || (spelling->nearest[0] && distance >= spelling->distance))
        return;
    memcpy(spelling->nearest, name, length + 1);
    spelling->distance = distance;
}

void spelling_consider_directory(struct spelling *spelling, const char *path) {
    struct listing listing;
    if (listing_open(&listing, path))
        for (const char *name; (name = listing_next(&listing));)
            spelling_consider(spelling, name);
}
