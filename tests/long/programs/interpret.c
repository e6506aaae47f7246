/* Runs the JavaScript in a file, or else on standard input, with Duktape, and prints its value. */
#include <stdio.h>

#if __has_include(<duktape.h>)
#include <duktape.h>

int main(int argc, char **argv) {
    static char script[1 << 16];
    if (argc > 1 && !freopen(argv[1], "r", stdin))
        return 2;
    size_t length = fread(script, 1, sizeof script, stdin);
    duk_context *context = duk_create_heap_default();
    int failed = duk_peval_lstring(context, script, length);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
#endif
