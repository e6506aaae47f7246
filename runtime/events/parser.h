/* What the parsers of each kind of event name share. Those that take a parser fail as event_parse
 * does. */
#ifndef PERFREGION_EVENTS_PARSER_H
#define PERFREGION_EVENTS_PARSER_H

#include "base/spelling.h"
#include "events/event.h"

struct event_parser {
    const char *text; /* the whole of it, for messages */
    struct event *event;
    perfregion_error *error;
};

/* Says "cannot read event 'TEXT': PROBLEM 'WORD'", then any suggestion. Returns false. */
bool parser_reject(const struct event_parser *parser, const char *problem, const char *word,
                   const struct spelling *suggestion);

/* Decimal, or hexadecimal after 0x, and nothing else. */
bool parse_event_number(const char *text, uint64_t *number);

/* `rNNN`, in hexadecimal. */
bool parse_raw_code(const char *text, uint64_t *code);

/* Fills in the type and config of a hardware, software or cache event. */
bool generic_event_find(const char *name, struct event_part *part);
void generic_event_suggest(struct spelling *spelling);

/* `terms` is what stands between the slashes, and is cut up. */
bool pmu_parse_terms(const struct event_parser *parser, const char *pmu, char *terms);

/* A name in some PMU's events directory. */
bool pmu_has_alias(const char *name);
bool pmu_parse_alias(const struct event_parser *parser, const char *name);
void pmu_suggest_aliases(struct spelling *spelling);

/* On a hybrid CPU, turns a hardware, cache or raw event into one part for each kind of core. */
bool pmu_spread_over_cores(const struct event_parser *parser);

/* Fills in the event if libpfm4 knows the name for this CPU. */
bool vendor_event_find(const char *name, struct event *event);
bool vendor_events_available(void);

#endif
