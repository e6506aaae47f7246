/* perfregion.so, the one file that users name to GCC and Clang alike. A plugin fits one compiler
 * version only and crashes any other, so this uses no compiler's headers: it finds out who loaded
 * it, and loads the build for that compiler from the directory perfregion/ beside itself. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { TRIPLE_SIZE = 63 };

struct compiler {
    const char *title;  /* as in messages */
    const char *family; /* as in file names */
    char version[32];
    char cross[TRIPLE_SIZE + 1]; /* "-TARGET" for a GCC that makes code for another system */
    char packages[128];          /* Debian's, with the headers that a build needs */
};

static long major_of(const struct compiler *compiler) {
    return strtol(compiler->version, NULL, 10);
}

static void refuse(const struct compiler *compiler, const char *reason) {
    fprintf(stderr,
            "perfregion: error: no plugin for %s %s: %s\n"
            "perfregion: note: install this compiler's plugin headers (on Debian and Ubuntu, %s), "
            "then build perfregion in a new directory and install it again\n",
            compiler->title, compiler->version, reason, compiler->packages);
}

static bool find_own_directory(char directory[PATH_MAX]) {
    Dl_info self;
    if (!dladdr((void *)find_own_directory, &self) || !realpath(self.dli_fname, directory))
        return false;
    *strrchr(directory, '/') = '\0';
    return true;
}

static void *open_build(const struct compiler *compiler) {
    char directory[PATH_MAX], path[PATH_MAX + 128];
    if (!find_own_directory(directory)) {
        refuse(compiler, "perfregion.so cannot find its own directory");
        return NULL;
    }
    snprintf(path, sizeof path, "%s/perfregion/%s-%ld%s.so", directory, compiler->family,
             major_of(compiler), compiler->cross);
    void *build = dlopen(path, RTLD_NOW);
    if (!build)
        refuse(compiler, dlerror());
    return build;
}

/* GCC calls plugin_init, and passes its version in a record that has never changed. */

struct gcc_version {
    const char *basever, *datestamp, *devphase, *revision, *configuration_arguments;
};

EXPORTED int plugin_is_GPL_compatible;

/* The value of an option with which GCC was configured, or "". */
static void find_option(char *value, size_t size, const struct gcc_version *gcc, const char *name) {
    const char *option = strstr(gcc->configuration_arguments, name);
    const char *text = option ? option + strlen(name) : "";
    snprintf(value, size, "%.*s", (int)strcspn(text, " "), text);
}

/* What must agree between GCC and its plugin. GCC's own check compares all the configuration,
 * whose paths change when a compiler is relocated. */
static void describe_gcc(char *text, size_t size, const struct gcc_version *gcc) {
    char target[TRIPLE_SIZE];
    find_option(target, sizeof target, gcc, "--target=");
    snprintf(text, size, "%s (%s, %s)", gcc->basever, gcc->datestamp, *target ? target : "native");
}

static bool build_fits_gcc(void *build, const struct compiler *compiler,
                           const struct gcc_version *gcc) {
    const struct gcc_version *(*built_for)(void) = dlsym(build, "perfregion_built_for");
    char wanted[128], found[128] = "of an unknown version", reason[320];
    describe_gcc(wanted, sizeof wanted, gcc);
    if (built_for)
        describe_gcc(found, sizeof found, built_for());
    if (strcmp(wanted, found) == 0)
        return true;
    snprintf(reason, sizeof reason, "the installed one is for GCC %s, not %s", found, wanted);
    refuse(compiler, reason);
    return false;
}

EXPORTED int plugin_init(void *arguments, const struct gcc_version *gcc) {
    struct compiler compiler = {.title = "GCC", .family = "gcc"};
    snprintf(compiler.version, sizeof compiler.version, "%s", gcc->basever);
    char host[TRIPLE_SIZE], target[TRIPLE_SIZE];
    find_option(host, sizeof host, gcc, "--host=");
    find_option(target, sizeof target, gcc, "--target=");
    if (*target && strcmp(target, host) != 0)
        snprintf(compiler.cross, sizeof compiler.cross, "-%s", target);
    snprintf(compiler.packages, sizeof compiler.packages, "gcc-%ld-plugin-dev%s",
             major_of(&compiler), compiler.cross);
    for (char *underscore; (underscore = strchr(compiler.packages, '_'));)
        *underscore = '-';
    void *build = open_build(&compiler);
    if (!build || !build_fits_gcc(build, &compiler, gcc))
        return 1;
    int (*initialise)(void *, const struct gcc_version *) = dlsym(build, "plugin_init");
    return initialise ? initialise(arguments, gcc) : 1;
}

/* Clang calls nothing: a plugin registers itself from its constructors. */

/* clang::getClangFullCPPVersion(), as built with libstdc++ and with libc++. */
#define CLANG_VERSION_LIBSTDCXX "_ZN5clang22getClangFullCPPVersionB5cxx11Ev"
#define CLANG_VERSION_LIBCXX "_ZN5clang22getClangFullCPPVersionEv"

struct libstdcxx_string {
    char *long_text;
    size_t length;
    char short_text[16];
};

/* LLVMGetVersion came with LLVM 16. Before that, the version is in "Debian Clang 14.0.6". */
static void find_clang_version(char *version, size_t size) {
    void (*numbers)(unsigned *, unsigned *, unsigned *) = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
    struct libstdcxx_string (*banner)(void) = dlsym(RTLD_DEFAULT, CLANG_VERSION_LIBSTDCXX);
    if (numbers) {
        unsigned major, minor, patch;
        numbers(&major, &minor, &patch);
        snprintf(version, size, "%u.%u.%u", major, minor, patch);
    } else if (banner) {
        struct libstdcxx_string string = banner();
        bool is_short = string.length < sizeof string.short_text;
        const char *word = strstr(is_short ? string.short_text : string.long_text, "Clang ");
        const char *digits = word ? word + strlen("Clang ") : "";
        snprintf(version, size, "%.*s", (int)strcspn(digits, " "), digits);
    }
}

/* Clang's static analyser takes every plugin for one of its own, and complains unless this holds
 * its version. It then finds no checkers here, which it does not mind. */
EXPORTED char clang_analyzerAPIVersionString[32];

/* clang-tidy loads plugins only for that analyser, and emits no code that could lose a region. */
static bool is_clang_tidy(void) {
    return strstr(program_invocation_short_name, "clang-tidy");
}

__attribute__((constructor)) static void load_into_clang(void) {
    if (!dlsym(RTLD_DEFAULT, CLANG_VERSION_LIBSTDCXX) && !dlsym(RTLD_DEFAULT, CLANG_VERSION_LIBCXX))
        return;
    struct compiler compiler = {
        .title = "Clang", .family = "clang", .version = "(unknown version)"};
    find_clang_version(compiler.version, sizeof compiler.version);
    memcpy(clang_analyzerAPIVersionString, compiler.version, sizeof compiler.version);
    if (is_clang_tidy())
        return;
    snprintf(compiler.packages, sizeof compiler.packages, "libclang-%ld-dev and llvm-%ld-dev",
             major_of(&compiler), major_of(&compiler));
    /* There is no way to tell Clang of a failure, and going on would drop every annotation. */
    if (!open_build(&compiler))
        _exit(1);
}
