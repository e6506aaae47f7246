#include "report/util/json.h"

#include "report/util/text.h"
#include "report/util/units.h"

#include <inttypes.h>
#include <math.h>

static bool in_lines(const struct json *json) {
    return json->one_per_line >> json->depth & 1;
}

static void write_quoted(FILE *out, const char *text) {
    putc('"', out);
    text_write(out, text, TEXT_JSON);
    putc('"', out);
}

static void new_line(const struct json *json) {
    fprintf(json->out, "\n%*s", (int)json->depth, "");
}

static void begin_value(struct json *json, const char *key) {
    if (json->needs_comma)
        fputs(in_lines(json) ? "," : ", ", json->out);
    if (in_lines(json))
        new_line(json);
    if (key) {
        write_quoted(json->out, key);
        fputs(": ", json->out);
    }
    json->needs_comma = true;
}

static void begin_group(struct json *json, const char *key, enum json_layout layout, char bracket) {
    begin_value(json, key);
    putc(bracket, json->out);
    json->depth++;
    json->one_per_line |= (uint32_t)(layout == JSON_LINES) << json->depth;
    json->needs_comma = false;
}

static void end_group(struct json *json, char bracket) {
    bool had_lines = in_lines(json) && json->needs_comma;
    json->one_per_line &= ~(UINT32_C(1) << json->depth);
    json->depth--;
    if (had_lines)
        new_line(json);
    putc(bracket, json->out);
    if (!json->depth)
        putc('\n', json->out);
    json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key, enum json_layout layout) {
    begin_group(json, key, layout, '{');
}

void json_end_object(struct json *json) {
    end_group(json, '}');
}

void json_begin_array(struct json *json, const char *key, enum json_layout layout) {
    begin_group(json, key, layout, '[');
}

void json_end_array(struct json *json) {
    end_group(json, ']');
}

static void write_literal(struct json *json, const char *key, const char *literal) {
    begin_value(json, key);
    fputs(literal, json->out);
}

void json_null(struct json *json, const char *key) {
    write_literal(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value) {
    write_literal(json, key, value ? "true" : "false");
}

void json_uint(struct json *json, const char *key, uint64_t value) {
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void json_uint_if(struct json *json, const char *key, bool known, uint64_t value) {
    if (known)
        json_uint(json, key, value);
    else
        json_null(json, key);
}

void json_string(struct json *json, const char *key, const char *text) {
    begin_value(json, key);
    if (text)
        write_quoted(json->out, text);
    else
        fputs("null", json->out);
}

void json_number(struct json *json, const char *key, double value, unsigned decimals) {
    write_literal(json, key, isfinite(value) ? units_fixed(value, decimals).text : "null");
}

void json_real(struct json *json, const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, REAL_FORMAT, value);
    write_literal(json, key, isfinite(value) ? text : "null");
}
