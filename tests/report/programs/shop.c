/* A small program with nested regions on two threads: the source of the stored profile. */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <stdlib.h>

enum { ITEMS = 4000, ORDERS = 40 };

static int by_price(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) static void price_items(int *prices) {
    PERFREGION_SCOPE("price");
    unsigned seed = 1;
    for (int i = 0; i < 20 * ITEMS; i++)
        prices[i % ITEMS] = rand_r(&seed) % 1000;
}

__attribute__((noinline)) static void sort_items(int *prices) {
    PERFREGION_SCOPE("sort");
    qsort(prices, ITEMS, sizeof *prices, by_price);
}

static void *take_orders(void *name) {
    perfregion_name_thread(name);
    int prices[ITEMS];
    for (int i = 0; i < ORDERS; i++) {
        PERFREGION_SCOPE("order");
        price_items(prices);
        sort_items(prices);
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_orders, "clerk") != 0)
        return 1;
    take_orders("owner");
    return pthread_join(thread, NULL);
}
