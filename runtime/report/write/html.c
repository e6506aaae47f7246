/* One page that needs nothing else: the profile as JSON, and a script that draws it. */
#include "report/util/text.h"
#include "report/write/formats.h"
#include "report/write/page_data.h"

extern const char asset_page_css[], asset_page_elements_js[], asset_page_state_js[],
    asset_page_table_js[], asset_page_histogram_js[], asset_page_history_js[],
    asset_page_causes_js[], asset_page_details_js[], asset_page_js[], asset_flamegraph_fit_css[],
    asset_flamegraph_fit_js[];

static bool write_flame_section(const struct report_request *request) {
    if (!(request->profile->flags & PROCESS_SAMPLED))
        return true;
    fputs("<section id=\"flame\">\n<h2>Flame graph</h2>\n<div>", request->out);
    bool written = write_page_flamegraph(request);
    fputs("</div></section>\n", request->out);
    return written;
}

bool write_html(const struct report_request *request) {
    FILE *out = request->out;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>perfregion: ",
          out);
    text_write(out, profile_command(request->profile), TEXT_XML);
    fprintf(out,
            "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n"
            "<noscript>This report is drawn by its own script: allow JavaScript.</noscript>\n"
            "<script id=\"profile\" type=\"application/json\">\n",
            asset_page_css, asset_flamegraph_fit_css);
    if (!write_page_data(request))
        return false;
    fputs("</script>\n", out);
    if (!write_flame_section(request))
        return false;
    const char *const scripts[] = {
        asset_page_elements_js,  asset_page_state_js,     asset_page_table_js,
        asset_page_histogram_js, asset_page_history_js,   asset_page_causes_js,
        asset_page_details_js,   asset_flamegraph_fit_js, asset_page_js};
    fputs("<script>\n'use strict';\n", out);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        fputs(scripts[i], out);
    fputs("</script>\n</body>\n</html>\n", out);
    return true;
}
