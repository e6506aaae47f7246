/* One page that needs nothing else: the profile as JSON, and a script that draws it. */
#include "report/util/failure.h"
#include "report/util/text.h"
#include "report/write/formats.h"
#include "report/write/json.h"

#include <stdio.h>

extern const char asset_page_css[], asset_page_parts_js[], asset_page_details_js[],
    asset_page_table_js[], asset_page_js[];

/* A stream that writes to another, escaped for an attribute. */
static ssize_t write_in_attribute(void *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '&' || bytes[i] == '\'')
            fputs(bytes[i] == '&' ? "&amp;" : "&#39;", out);
        else
            putc(bytes[i], out);
    }
    return (ssize_t)size;
}

/* It stays a document of its own, with its own script and styles. */
static bool write_flame_graph(const struct report_request *request) {
    const struct report_format *format = report_format_named("flamegraph");
    if (!format || !(request->profile->flags & PROCESS_SAMPLED))
        return true;
    struct report_request inner = *request;
    inner.out =
        fopencookie(request->out, "w", (cookie_io_functions_t){.write = write_in_attribute});
    if (!inner.out)
        return fail_for_memory(request->error, &request->profile->budget);
    fputs("<div id=\"flame-source\" hidden data-svg='", request->out);
    bool written = format->write(&inner);
    fclose(inner.out);
    fputs("'></div>\n", request->out);
    return written;
}

bool write_html(const struct report_request *request) {
    FILE *out = request->out;
    fputs(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; frame-src blob:\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>perfregion: ",
        out);
    text_write(out, profile_command(request->profile), TEXT_XML);
    fprintf(out,
            "</title>\n<style>\n%s</style>\n</head>\n<body>\n"
            "<noscript>This report is drawn by its own script: allow JavaScript.</noscript>\n"
            "<script id=\"profile\" type=\"application/json\">\n",
            asset_page_css);
    if (!write_json_document(out, request->overview, JSON_FOR_PAGE))
        return fail_for_memory(request->error, &request->profile->budget);
    fputs("</script>\n", out);
    if (!write_flame_graph(request))
        return false;
    fprintf(out, "<script>\n'use strict';\n%s\n%s\n%s\n%s</script>\n</body>\n</html>\n",
            asset_page_parts_js, asset_page_details_js, asset_page_table_js, asset_page_js);
    return true;
}
