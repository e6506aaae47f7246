#include "report/stacks/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

int open_regular_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool has_build_id(Elf *elf, const void *build_id, size_t size) {
    const void *own;
    return dwelf_elf_gnu_build_id(elf, &own) == (ssize_t)size && memcmp(own, build_id, size) == 0;
}

static uLong file_crc(int fd) {
    unsigned char buffer[16384];
    uLong crc = 0;
    for (ssize_t size; (size = read(fd, buffer, sizeof buffer)) > 0;)
        crc = crc32(crc, buffer, (uInt)size);
    return crc;
}

static int open_by_build_id(Dwfl_Module *module, char path[PATH_MAX]) {
    const unsigned char *build_id;
    GElf_Addr address;
    int size = dwfl_module_build_id(module, &build_id, &address);
    if (size < 2 || size > NAME_MAX)
        return -1;
    char *at = stpcpy(path, DEBUG_ROOT "/.build-id/");
    for (int i = 0; i < size; i++)
        at += sprintf(at, i ? "%02x" : "%02x/", build_id[i]);
    stpcpy(at, ".debug");
    return open_regular_file(path);
}

static int open_by_link(const char *binary, const char *link, GElf_Word crc, char path[PATH_MAX]) {
    static const char *const around_directory[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    const char *slash = strrchr(binary, '/');
    for (size_t i = 0; slash && i < sizeof around_directory / sizeof *around_directory; i++) {
        snprintf(path, PATH_MAX, "%s%.*s%s/%s", around_directory[i][0], (int)(slash - binary),
                 binary, around_directory[i][1], link);
        int fd = open_regular_file(path);
        if (fd >= 0 && file_crc(fd) == crc)
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

int find_local_debug_file(Dwfl_Module *module, void **user_data, const char *module_name,
                          Dwarf_Addr base, const char *path, const char *link, GElf_Word link_crc,
                          char **found_path) {
    (void)user_data, (void)module_name, (void)base;
    /* A link with no checksum is to dwz's shared file, which libdw then finds locally itself. */
    if (link && !link_crc)
        return -1;
    char found[PATH_MAX];
    int fd = open_by_build_id(module, found);
    if (fd < 0 && link && path)
        fd = open_by_link(path, link, link_crc, found);
    if (fd >= 0)
        *found_path = strdup(found);
    return fd;
}
