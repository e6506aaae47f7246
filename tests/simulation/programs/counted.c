/* Work of known length, beside every kind of call of the runtime. The argument is the steps of the
 * region "loop". */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, CHILDREN = 100, THREAD_STEPS = 200000 };

/* Two instructions a step. */
static inline void spin(long steps) {
    __asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(steps) : : "cc");
}

static __attribute__((noinline)) void empty(void) {
    PERFREGION_SCOPE("empty");
}

static void parent(void) {
    PERFREGION_SCOPE("parent");
    for (int i = 0; i < CHILDREN; i++)
        empty();
}

static void use_the_api(void) {
    PERFREGION_SCOPE("api");
    perfregion_name_thread("main");
    perfregion_tag("tag");
    perfregion_work("rows", 2);
    perfregion_pause();
    perfregion_resume();
    perfregion_end(perfregion_begin("named"));
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    empty();
    perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

/* How libc goes about this depends on where the stack is. */
static __attribute__((noinline)) void handle_strings(const char *argument) {
    char text[6000];
    PERFREGION_SCOPE("strings");
    for (size_t length = 100; length < sizeof text; length += 500) {
        memset(text, 'x', length);
        text[length] = '\0';
        volatile size_t sum = strlen(text) + strlen(argument) + (size_t)strcmp(text + 1, text + 70);
        (void)sum;
    }
}

static void *work(void *unused) {
    for (int call = 0; call < 3; call++) {
        PERFREGION_SCOPE("thread");
        spin(THREAD_STEPS);
        {
            PERFREGION_SCOPE("in thread");
            spin(THREAD_STEPS);
        }
    }
    return unused;
}

int main(int argc, char **argv) {
    long steps = strtol(argv[argc - 1], NULL, 10);
    {
        PERFREGION_SCOPE("loop");
        spin(steps);
    }
    parent();
    use_the_api();
    handle_strings(argv[argc - 1]);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        PERFREGION_SCOPE("forked");
        spin(THREAD_STEPS);
        return 0;
    }
    wait(NULL);
    return 0;
}
