/* Orders that begin on one thread and end on another, with tags, work, a wait and a known number of
 * page faults: the source of the stored profile of format 1.1. */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ORDERS = 12, PAGE = 4096 };

static struct order {
    perfregion_task *task;
    perfregion_token token;
} orders[ORDERS];

__attribute__((noinline)) static void chop(size_t pages) {
    char *memory = mmap(NULL, pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    {
        PERFREGION_SCOPE("chop");
        for (size_t page = 0; page < pages; page++)
            ((volatile char *)memory)[page * PAGE] = 1;
        perfregion_work("pages", pages);
    }
    munmap(memory, pages * PAGE);
}

__attribute__((noinline)) static void simmer(void) {
    PERFREGION_SCOPE("simmer");
    usleep(10000);
}

static void *cook(void *name) {
    perfregion_name_thread(name);
    for (size_t i = 0; i < ORDERS; i++) {
        perfregion_task_enter(orders[i].task);
        chop(100 * (i + 1));
        simmer();
        perfregion_end(orders[i].token);
        perfregion_task_leave(orders[i].task);
        perfregion_task_destroy(orders[i].task);
    }
    return NULL;
}

int main(void) {
    perfregion_name_thread("waiter");
    PERFREGION_SCOPE("dinner");
    for (int i = 0; i < ORDERS; i++) {
        char tag[32];
        snprintf(tag, sizeof tag, "table %d", i + 1);
        orders[i].task = perfregion_task_create();
        perfregion_task_enter(orders[i].task);
        orders[i].token = perfregion_begin("order");
        perfregion_tag(tag);
        perfregion_task_leave(orders[i].task);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, cook, "cook") || pthread_join(thread, NULL);
}
