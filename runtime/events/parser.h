/* What the parsers of each kind of event name share. Each returns as event_parse does, or NO_MATCH
 * to leave the name to the next. */
#ifndef PERFREGION_EVENTS_PARSER_H
#define PERFREGION_EVENTS_PARSER_H

#include "base/spelling.h"
#include "events/event.h"

enum { NO_MATCH = -1 };

struct event_parser {
    const char *text; /* the whole of it, for messages */
    struct event *event;
    perfregion_error *error;
};

/* Says "cannot read event 'TEXT': PROBLEM 'WORD'", then the suggestion if there is one. */
int parser_reject(const struct event_parser *parser, const char *problem, const char *word,
                  const struct spelling *suggestion);

/* Decimal, or hexadecimal after 0x, and nothing else. */
bool parse_event_number(const char *text, uint64_t *number);

/* `rNNN`, in hexadecimal. */
bool parse_raw_code(const char *text, uint64_t *code);

/* Fills in the type and config of a hardware, software or cache event. */
bool generic_event_find(const char *name, struct event_part *part);
void generic_event_suggest(struct spelling *spelling);

/* `terms` is what stands between the slashes, and is cut up. */
int pmu_parse_terms(const struct event_parser *parser, const char *pmu, char *terms);

/* A name in some PMU's events directory. */
int pmu_parse_alias(const struct event_parser *parser, const char *name);
void pmu_suggest_aliases(struct spelling *spelling);

/* On a hybrid CPU, turns a hardware, cache or raw event into one part for each kind of core. */
int pmu_spread_over_cores(const struct event_parser *parser);

/* A name that libpfm4 knows for this CPU. */
int vendor_event_parse(const struct event_parser *parser, const char *name);
bool vendor_events_available(void);

#endif
