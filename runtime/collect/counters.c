#include "collect/counters.h"

const struct counted_events *counters_init(const char *list) {
    (void)list;
    static const struct counted_events none;
    return &none;
}
void counters_start_thread(struct thread_counters *counters, struct thread_record *record) {
    counters->record = record;
}
void counters_stop_thread(struct thread_counters *counters) {
    (void)counters;
}
void counters_forget_thread(struct thread_counters *counters) {
    (void)counters;
}
