/* Runs the JavaScript on standard input with Duktape, and prints its value. The time that
 * took goes to standard error. */
#include <stdio.h>
#include <time.h>

#if __has_include(<duktape.h>)
#include <duktape.h>

int main(void) {
    static char script[1 << 16];
    size_t length = fread(script, 1, sizeof script, stdin);
    duk_context *context = duk_create_heap_default();
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    int failed = duk_peval_lstring(context, script, length);
    clock_gettime(CLOCK_MONOTONIC, &end);
    fprintf(stderr, "job %.0f\n",
            (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec));
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
#endif
