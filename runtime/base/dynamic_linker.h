/* How a program ends when it cannot find a shared library, and what the tools then say. */
#ifndef PERFREGION_BASE_DYNAMIC_LINKER_H
#define PERFREGION_BASE_DYNAMIC_LINKER_H

enum { MISSING_LIBRARY_STATUS = 127 };

#define MISSING_LIBRARY_ADVICE                                                                     \
    "the program ended with status 127 before it loaded libperfregion, as when a shared library "  \
    "is not found. If the error above names libperfregion.so.1, put its directory in "             \
    "LD_LIBRARY_PATH or in the program's RPATH, or link libperfregion.a"

#endif
