/* The CPU makers' names, through libpfm4 if it is installed. Its headers are not needed to build,
 * so the little that is used of its ABI is declared here. */
#include "events/parser.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

enum { PFM_KERNEL_AND_USER = 0x01 | 0x08, PFM_OS_PERF_EVENT = 1 };

struct pfm_encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

static int (*pfm_encode)(const char *name, int levels, int os, struct pfm_encoding *encoding);

static void load_libpfm(void) {
    /* Naming dlopen would make the linker warn every program linked with -static. */
    void *(*open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
    void *library = open_library ? open_library("libpfm.so.4", RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "pfm_initialize") : NULL;
    if (initialize && initialize() == 0)
        pfm_encode = dlsym(library, "pfm_get_os_event_encoding");
    dlerror(); /* or the program would find our failure there */
}

bool vendor_events_available(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libpfm);
    return pfm_encode != NULL;
}

bool vendor_event_find(const char *name, struct event *event) {
    /* libpfm4 may have been built for a larger struct than this kernel header's. */
    struct perf_event_attr attr[2] = {{.size = sizeof *attr}};
    struct pfm_encoding encoding = {.attr = attr, .size = sizeof encoding};
    if (!vendor_events_available() ||
        pfm_encode(name, PFM_KERNEL_AND_USER, PFM_OS_PERF_EVENT, &encoding) != 0)
        return false;
    event->parts[0] = (struct event_part){.type = attr->type,
                                          .config = {attr->config, attr->config1, attr->config2}};
    if (attr->exclude_kernel != attr->exclude_user)
        event->modifiers |= attr->exclude_kernel ? MODIFIER_USER : MODIFIER_KERNEL;
    return true;
}
