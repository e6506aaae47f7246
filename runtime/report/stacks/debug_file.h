/* Finding a binary's separate debug file. libdw's own search ends by asking debuginfod servers;
 * this one never leaves the machine. */
#ifndef PERFREGION_REPORT_STACKS_DEBUG_FILE_H
#define PERFREGION_REPORT_STACKS_DEBUG_FILE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* Never waits, as opening a FIFO would. Returns -1 for all but a regular file. */
int open_regular_file(const char *path);

bool has_build_id(Elf *elf, const void *build_id, size_t size);

/* For Dwfl_Callbacks: by build id under /usr/lib/debug, then by .gnu_debuglink. */
int find_local_debug_file(Dwfl_Module *module, void **user_data, const char *module_name,
                          Dwarf_Addr base, const char *path, const char *link, GElf_Word link_crc,
                          char **found_path);

#endif
