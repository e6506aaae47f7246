/* Writes JSON as it goes, placing the commas. `key` is NULL inside an array and at the top. */
#ifndef PERFREGION_REPORT_UTIL_JSON_H
#define PERFREGION_REPORT_UTIL_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts as {.out = ...}. */
struct json {
    FILE *out;
    unsigned depth;
    uint32_t one_per_line; /* a bit for each open depth */
    bool needs_comma;
};

enum json_layout { JSON_INLINE, JSON_LINES };

void json_begin_object(struct json *json, const char *key, enum json_layout layout);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key, enum json_layout layout);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_uint(struct json *json, const char *key, uint64_t value);

/* These write null for an unknown value, a NULL string, and a number that is not finite. */
void json_uint_if(struct json *json, const char *key, bool known, uint64_t value);
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, double value, unsigned decimals);
void json_real(struct json *json, const char *key, double value); /* of any size */

#endif
