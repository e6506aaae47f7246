/* Two processes of two threads with one name. Each makes nested calls, some left by longjmp. */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 500 };

static void jump_out(jmp_buf landing) {
    perfregion_begin("left");
    perfregion_begin("left too");
    longjmp(landing, 1);
}

static void round_of_calls(void) {
    PERFREGION_SCOPE("outer");
    for (int i = 0; i < 2; i++) {
        PERFREGION_SCOPE("inner");
    }
    jmp_buf landing;
    if (!setjmp(landing))
        jump_out(landing);
}

static void *work(void *unused) {
    perfregion_name_thread("worker");
    for (int i = 0; i < ROUNDS; i++)
        round_of_calls();
    return unused;
}

int main(void) {
    pid_t child = fork();
    pthread_t thread;
    if (child < 0 || pthread_create(&thread, NULL, work, NULL) != 0)
        return 1;
    work(NULL);
    pthread_join(thread, NULL);
    return child && waitpid(child, NULL, 0) != child;
}
