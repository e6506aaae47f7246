/* The process's regions: a number for each name, and the sites that lead to it. */
#ifndef PERFREGION_CORE_REGIONS_H
#define PERFREGION_CORE_REGIONS_H

#include "format/records.h"
#include "perfregion/site.h"

#include <stdbool.h>

/* What a site's runtime_word holds, besides a region's id. */
enum {
    REGION_UNKNOWN = 0,
    REGION_UNRECORDED = FORMAT_MAX_REGIONS + 1, /* no room for it: it only holds the gate */
    REGION_SKIPPED                              /* by PERFREGION_ONLY or PERFREGION_SKIP */
};

/* With no lock and no system call. REGION_UNKNOWN means that the name has to be added. */
uint32_t regions_find_name(const char *name);

bool regions_are_full(void);

/* On a slow path. */
uint32_t regions_add_name(const char *name);
uint32_t regions_add_site(struct perfregion_site *site);

/* Under the lock: puts the region and its sites in this process's profile, if they are not there.
 */
bool regions_publish(uint32_t id);

/* Under the lock: gives every region and site to `sink`, as a record and the strings of its tail.
 */
typedef bool record_sink(void *context, const struct record_header *record,
                         const char *const *strings);
bool regions_describe_all(record_sink *sink, void *context);

#endif
