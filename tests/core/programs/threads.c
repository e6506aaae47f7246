/* Threads that come, go and are torn down. */
#include "scenario.h"

#include <dirent.h>
#include <semaphore.h>

static sem_t entered;

static void *exit_in_region(void *unused) {
    PERFREGION_SCOPE("exits");
    inside();
    pthread_exit(unused);
}

static void *wait_in_region(void *unused) {
    PERFREGION_SCOPE("cancelled");
    inside();
    sem_post(&entered);
    for (;;)
        pause();
    return unused;
}

/* The runtime's own system calls must not act on the pending cancellation. */
static void *cancel_self(void *unused) {
    pthread_cancel(pthread_self());
    CALL_REGION("doomed", 3000);
    pthread_testcancel();
    return unused;
}

static void end_inside_regions(void) {
    join_thread(start_thread(exit_in_region, NULL));
    outside();
    sem_init(&entered, 0, 0);
    pthread_t waiting = start_thread(wait_in_region, NULL);
    sem_wait(&entered);
    pthread_cancel(waiting);
    CHECK(join_thread(waiting) == PTHREAD_CANCELED);
    outside();
    CHECK(join_thread(start_thread(cancel_self, NULL)) == PTHREAD_CANCELED);
    CALL_REGION("after", 1);
}

static void key_destructor(void *unused) {
    (void)unused;
    CALL_REGION("key destructor", 1);
}

static void *set_key(void *key) {
    CALL_REGION("body", 1);
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void regions_in_key_destructors(void) {
    pthread_key_t key;
    CHECK(pthread_key_create(&key, key_destructor) == 0);
    join_thread(start_thread(set_key, &key));
}

static void *one_call(void *unused) {
    CALL_REGION("short", 1);
    return unused;
}

static int count_descriptors(void) {
    DIR *listing = opendir("/proc/self/fd");
    CHECK(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static int count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int count = 0;
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

static void many_short_threads(void) {
    enum { WARM_UP = 100, SLACK = 16 };
    int descriptors = 0, mappings = 0;
    for (int i = 0, count = atoi(*arguments); i < count; i++) {
        join_thread(start_thread(one_call, NULL));
        if (i == WARM_UP) {
            descriptors = count_descriptors();
            mappings = count_mappings();
        }
    }
    CHECK(count_descriptors() <= descriptors + SLACK);
    CHECK(count_mappings() <= mappings + SLACK);
}

static void *thousand_calls(void *name) {
    if (name)
        perfregion_name_thread(name);
    CALL_REGION("work", 1000);
    if (!name)
        pthread_setname_np(pthread_self(), "renamed late");
    return NULL;
}

static void eight_threads(void) {
    char *names[] = {"twin", "twin", "a name longer than the kernel's", NULL, "e", "f", "g", "h"};
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = start_thread(thousand_calls, names[i]);
    for (int i = 0; i < 8; i++)
        join_thread(threads[i]);
}

static void smallest_stack(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)sysconf(_SC_THREAD_STACK_MIN)) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, one_call, NULL) == 0);
    join_thread(thread);
}

static void *outlive_main(void *main_thread) {
    join_thread(*(pthread_t *)main_thread);
    outside();
    CALL_REGION("last", 2);
    puts("done");
    return NULL;
}

static void main_thread_leaves_first(void) {
    static pthread_t main_thread;
    main_thread = pthread_self();
    start_thread(outlive_main, &main_thread);
    exit_in_region(NULL);
}

SCENARIO_MAIN(SCENARIO(end_inside_regions), SCENARIO(regions_in_key_destructors),
              SCENARIO(many_short_threads), SCENARIO(eight_threads), SCENARIO(smallest_stack),
              SCENARIO(main_thread_leaves_first))
