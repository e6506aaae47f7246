#include "attach/launcher/family.h"

#include "attach/arrival.h"
#include "base/environment.h"
#include "base/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool pid_list_has(const struct pid_list *list, pid_t pid) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == pid)
            return true;
    return false;
}

static void append(struct pid_list *list, pid_t pid) {
    pid_t *items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (items)
        (list->items = items)[list->count++] = pid;
}

void pid_list_add(struct pid_list *list, pid_t pid) {
    if (!pid_list_has(list, pid))
        append(list, pid);
}

void pid_list_remove(struct pid_list *list, pid_t pid) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != pid)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void add_numbers_in(const char *directory, struct pid_list *list) {
    struct listing listing;
    int number;
    if (listing_open(&listing, directory))
        for (const char *name; (name = listing_next(&listing));)
            if (parse_count(name, &number))
                append(list, number);
}

static int in_order(const void *left, const void *right) {
    return *(const pid_t *)left - *(const pid_t *)right;
}

static bool is_in_sorted(const struct pid_list *list, pid_t pid) {
    return list->count && bsearch(&pid, list->items, list->count, sizeof pid, in_order);
}

/* Not every kernel has the files that list a task's children. */
void family_update(struct family *family) {
    struct pid_list all = {0}, newcomers = {0}, parents = {0}, *members = &family->members;
    add_numbers_in("/proc", &all);
    if (!all.count)
        return;
    qsort(all.items, all.count, sizeof *all.items, in_order);
    for (size_t i = 0; i < all.count; i++)
        if (!is_in_sorted(&family->seen, all.items[i]) && all.items[i] != getpid()) {
            append(&newcomers, all.items[i]);
            append(&parents, parent_of_process(all.items[i]));
        }
    for (size_t known = 0; known < members->count; known++)
        for (size_t i = 0; i < parents.count && i < newcomers.count; i++)
            if (parents.items[i] == members->items[known])
                pid_list_add(members, newcomers.items[i]);
    for (size_t i = members->count; i-- > 0;)
        if (!is_in_sorted(&all, members->items[i]))
            pid_list_remove(members, members->items[i]);
    free(family->seen.items);
    family->seen = all;
    free(newcomers.items);
    free(parents.items);
}

void family_clear(struct family *family) {
    free(family->members.items);
    free(family->seen.items);
    *family = (struct family){0};
}

void family_list_threads(pid_t pid, struct pid_list *threads) {
    struct family family = {0};
    pid_list_add(&family.members, pid);
    family_update(&family);
    for (size_t i = 0; i < family.members.count; i++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/task", family.members.items[i]);
        add_numbers_in(path, threads);
    }
    family_clear(&family);
}
