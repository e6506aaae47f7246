#include "report/model/metrics/metrics.h"

#include "base/spelling.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* If the event was counted and has this name, its modifiers, such as ":u" or "". Else NULL. */
static const char *modifiers_of(const struct profile_event *event, const char *name) {
    if (!name || event->status != EVENT_OK || strncmp(event->name, name, strlen(name)) != 0)
        return NULL;
    const char *rest = event->name + strlen(name);
    return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "ukhGHIDepPSW")]) ? rest : NULL;
}

static void add_rate(definition_list *definitions, struct pool *pool, const struct profile *profile,
                     const struct metric_recipe *recipe, const struct profile_event *numerator) {
    const char *wanted = modifiers_of(numerator, recipe->numerator);
    for (size_t i = 0; wanted && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        const char *modifiers = modifiers_of(event, recipe->denominators[0]);
        modifiers = modifiers ? modifiers : modifiers_of(event, recipe->denominators[1]);
        if (modifiers && strcmp(modifiers, wanted) == 0) {
            definitions_add_ratio(definitions, pool, recipe, wanted, numerator->name, event->name,
                                  NULL);
            return;
        }
    }
}

static const char *explain_missing(struct pool *pool, const column_list *columns,
                                   const struct metric_definition *definition, const char *name) {
    struct spelling spelling = {.word = name};
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].name)
            spelling_consider(&spelling, columns->items[i].name);
    char hint[160] = "'perfregion run -M' counts the events that a metric needs";
    if (!definition->recipe)
        snprintf(hint, sizeof hint, "it is no event that was counted, and no unit of work");
    if (*spelling.nearest && !definition->recipe)
        snprintf(hint, sizeof hint, "the nearest name is '%s'", spelling.nearest);
    for (const char *dash = name; (dash = strchr(dash + 1, '-'));)
        if (column_named(columns, dash + 1) || (dash[1] >= '0' && dash[1] <= '9'))
            snprintf(hint, sizeof hint, "a '-' that subtracts has spaces round it");
    return pool_printf(pool, "%s needs '%.60s', which this profile does not have; %s",
                       definition->name, name, hint);
}

static void bind(struct metric *metric, struct pool *pool, const column_list *columns) {
    const struct formula *formula = &metric->definition.formula;
    metric->inputs = pool_alloc(pool, formula->names.count * sizeof *metric->inputs);
    if (column_named(columns, metric->definition.name))
        metric->problem = pool_printf(pool, "%s is an event; give the formula another name",
                                      metric->definition.name);
    for (size_t i = 0; !metric->problem && i < formula->names.count; i++) {
        const char *name = formula->names.items[i].text;
        const struct column *input = column_named(columns, name);
        if (input)
            metric->inputs[i] = *input;
        else
            metric->problem = explain_missing(pool, columns, &metric->definition, name);
    }
}

static bool is_of_set(const struct metric *metric, const char *set) {
    const struct metric_recipe *recipe = metric->definition.recipe;
    return recipe && recipe->set && strcmp(recipe->set, set) == 0;
}

/* A set gives the metrics that the profile allows, and is a problem only if there is none. */
static void drop_missing_members(metric_list *metrics) {
    for (size_t i = metrics->count; i-- > 0;) {
        struct metric *metric = &metrics->items[i];
        bool spare = false;
        for (size_t k = 0; metric->problem && metric->definition.recipe && k < metrics->count; k++)
            spare |= k != i && is_of_set(&metrics->items[k], metric->definition.recipe->set);
        if (spare)
            memmove(metric, metric + 1, (--metrics->count - i) * sizeof *metric);
    }
}

/* A formula replaces a metric of its name. A set does not: the rate may be from an alias. */
static void add_metrics(metric_list *metrics, struct pool *pool, const column_list *columns,
                        const definition_list *definitions, bool asked) {
    for (size_t i = 0; i < definitions->count; i++) {
        struct metric metric = {definitions->items[i], .asked = asked};
        size_t place = 0;
        while (place < metrics->count &&
               strcmp(metrics->items[place].definition.name, metric.definition.name) != 0)
            place++;
        bind(&metric, pool, columns);
        if (place == metrics->count)
            ARRAY_PUSH(pool, *metrics, metric);
        metrics->items[place].asked |= asked;
        if (!metric.definition.recipe)
            metrics->items[place] = metric;
    }
}

/* `run` stored only lists that it could read, so an error means damage or a later version. */
static void add_list(metric_list *metrics, struct pool *pool, const column_list *columns,
                     const char *list, bool asked) {
    definition_list definitions = {0};
    if (list && definitions_parse(&definitions, pool, list, NULL))
        add_metrics(metrics, pool, columns, &definitions, asked);
}

static const char *remembered_list(const struct profile *profile) {
    for (size_t i = profile->runs.count; i-- > 0;)
        if (profile->runs.items[i]->launches.count)
            return profile->runs.items[i]->launches.items[0].metrics;
    return NULL;
}

/* `formula` has two names, which then stand for these columns: a unit can have any name. */
static void add_work_metric(metric_list *metrics, struct pool *pool, const char *name,
                            const char *formula, const struct column *input,
                            const struct column *unit) {
    const struct column inputs[] = {*input, *unit};
    struct metric metric = {{.name = name, .text = formula},
                            .inputs = pool_copy(pool, inputs, sizeof inputs)};
    formula_parse(&metric.definition.formula, pool, formula, NULL);
    metric.definition.formula.names.items[0].text = input->name;
    ARRAY_PUSH(pool, *metrics, metric);
}

static void add_work_metrics(metric_list *metrics, struct pool *pool, const column_list *columns,
                             const struct column *unit) {
    const struct column *time = builtin_column("time");
    add_work_metric(metrics, pool, pool_printf(pool, "%s/s", unit->name),
                    "1000000000 / time * unit", time, unit);
    add_work_metric(metrics, pool, pool_printf(pool, "ns/%s", unit->name), "time / unit", time,
                    unit);
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *event = &columns->items[i];
        if (event->source == FROM_EVENT && event->title)
            add_work_metric(metrics, pool, pool_printf(pool, "%s/%s", event->name, unit->name),
                            "event / unit", event, unit);
    }
}

static enum figure_unit unit_of(const struct metric *metric) {
    const struct metric_recipe *recipe = metric->definition.recipe;
    if (!recipe || recipe->style == STYLE_NUMBER)
        return UNIT_NUMBER;
    return recipe->style == STYLE_SHARE ? UNIT_RATE : UNIT_RATIO;
}

static struct cell read_metric(const struct column *column, const struct row *row) {
    return metric_read(column->metric, row);
}

static void add_columns(column_list *columns, struct pool *pool, const metric_list *metrics) {
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        const char *name = metric->definition.name;
        if (metric_is_bare_event(metric))
            continue;
        ARRAY_PUSH(pool, *columns,
                   (struct column){name, name, name, unit_of(metric), SUM_NONE, read_metric,
                                   .metric = metric, .source = FROM_FORMULA, .set = SET_METRICS});
    }
}

void metrics_find(metric_list *metrics, struct pool *pool, const struct profile *profile,
                  column_list *columns) {
    definition_list rates = {0};
    for (size_t i = 0; i < profile->events.count; i++)
        for (const struct metric_recipe *recipe = metric_recipes; recipe->name; recipe++)
            if (recipe->is_rate)
                add_rate(&rates, pool, profile, recipe, &profile->events.items[i]);
    /* With no region, nothing says which events there were. */
    if (!profile->regions.count)
        return;
    add_metrics(metrics, pool, columns, &rates, false);
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].source == FROM_WORK)
            add_work_metrics(metrics, pool, columns, &columns->items[i]);
    add_list(metrics, pool, columns, remembered_list(profile), false);
    add_list(metrics, pool, columns, profile->asked_metrics, true);
    drop_missing_members(metrics);
    add_columns(columns, pool, metrics);
}

static bool has_event(const struct metric *metric) {
    for (size_t i = 0; i < metric->definition.formula.names.count; i++)
        if (metric->inputs[i].source == FROM_EVENT)
            return true;
    return false;
}

/* Such a figure can lack some of the calls. */
static bool is_measured_sum(const struct column *column) {
    return column->source == FROM_EVENT || (column->sum == SUM_ADDS && column->unit == UNIT_TIME);
}

/* A call that never closed has a time but no counts, so beside a count its time is left out. Of any
 * part of that time, it is taken to have its share. */
static struct cell without_open_calls(struct cell cell, const struct row *row) {
    if (!row->timed_open_calls)
        return cell;
    cell.calls = subtract_capped(cell.calls, row->timed_open_calls);
    cell.estimated |= cell.exact != row->net_ns;
    if (row->net_ns)
        cell.value *= (double)subtract_capped(row->net_ns, row->open_ns) / (double)row->net_ns;
    return cell;
}

struct cell metric_read(const struct metric *metric, const struct row *row) {
    if (metric->problem)
        return (struct cell){.value = NAN};
    const size_t count = metric->definition.formula.names.count;
    double values[FORMULA_MAX_STEPS];
    uint64_t covered = UINT64_MAX; /* the calls in all its sums; 0 if they differ */
    bool known = true, absent = false, estimated = false;
    for (size_t i = 0; i < count; i++) {
        const struct column *input = &metric->inputs[i];
        struct cell cell = column_read(input, row);
        if (is_measured_sum(input) && input->source == FROM_ROW && has_event(metric))
            cell = without_open_calls(cell, row);
        if (is_measured_sum(input))
            covered = covered == UINT64_MAX || covered == cell.calls ? cell.calls : 0;
        values[i] = cell.value;
        known &= !isnan(cell.value);
        absent |= cell.absent;
        estimated |= cell.estimated;
    }
    if (!covered || !known)
        return (struct cell){NAN, .absent = covered && absent};
    for (size_t i = 0; covered < row->outermost_calls && i < count; i++) {
        if (is_measured_sum(&metric->inputs[i]))
            values[i] *= (double)row->outermost_calls / (double)covered;
        estimated |= !metric_is_rate(metric);
    }
    const double value = formula_value(&metric->definition.formula, values);
    return (struct cell){value, .estimated = estimated && !isnan(value), .undefined = isnan(value)};
}

struct number_text metric_text(const struct metric *metric, double value) {
    return cell_text(unit_of(metric), (struct cell){.value = value});
}
