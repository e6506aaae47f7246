/* Prints the commonest words in the files under a directory. It has no marks, and one flaw:
 * docs/tutorial.md adds the marks and finds the flaw.
 *
 *     cc -O2 -g freq.c -o freq
 *     ./freq /usr/include/linux */
#define _GNU_SOURCE
#include <ctype.h>
#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 16, SHOWN = 3 };

struct entry {
    struct entry *next;
    long count;
    char word[];
};

static struct entry *table[BUCKETS];
static size_t entry_count;

static void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        err(1, "calloc");
    return memory;
}

static unsigned hash(const char *word) {
    unsigned sum = 0;
    for (; *word; word++)
        sum += (unsigned char)*word;
    return sum % BUCKETS;
}

static struct entry *look_up(const char *word) {
    struct entry **link = &table[hash(word)];
    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    if (!*link) {
        size_t size = strlen(word) + 1;
        *link = allocate(sizeof **link + size);
        memcpy((*link)->word, word, size);
        entry_count++;
    }
    return *link;
}

static void count_words(char *text) {
    while (*text) {
        char *word = text;
        while (isalnum((unsigned char)*text) || *text == '_')
            text++;
        if (*text)
            *text++ = '\0';
        if (isalpha((unsigned char)*word))
            look_up(word)->count++;
    }
}

static void read_text(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "%s", path);
    text[fread(text, 1, size, file)] = '\0';
    fclose(file);
}

static int add_file(const char *path, const struct stat *status, int type) {
    if (type != FTW_F)
        return 0;
    char *text = allocate((size_t)status->st_size + 1);
    read_text(path, text, (size_t)status->st_size);
    count_words(text);
    free(text);
    return 0;
}

struct score {
    long count;
    const char *word;
};

static int by_count(const void *a, const void *b) {
    long left = ((const struct score *)a)->count, right = ((const struct score *)b)->count;
    return (left < right) - (left > right);
}

static void print_commonest(void) {
    struct score *scores = allocate((entry_count + 1) * sizeof *scores), *end = scores;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (const struct entry *entry = table[bucket]; entry; entry = entry->next)
            *end++ = (struct score){entry->count, entry->word};
    qsort(scores, entry_count, sizeof *scores, by_count);
    for (size_t i = 0; i < entry_count && i < SHOWN; i++)
        printf("%ld %s\n", scores[i].count, scores[i].word);
    free(scores);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: freq DIRECTORY");
    if (ftw(argv[1], add_file, 16) != 0)
        err(1, "%s", argv[1]);
    print_commonest();
}
