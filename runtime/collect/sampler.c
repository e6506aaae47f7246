#include "collect/sampler.h"

void sampler_init(bool has_launcher) {
    (void)has_launcher;
}
void sampler_start_process(const struct sampler_setup *setup) {
    (void)setup;
}
void sampler_finish_process(void) {}
void sampler_start_thread(struct thread_sampler *sampler, uint32_t index) {
    (void)sampler, (void)index;
}
void sampler_stop_thread(struct thread_sampler *sampler) {
    (void)sampler;
}
void sampler_forget_thread(struct thread_sampler *sampler) {
    (void)sampler;
}
void sampler_forget_process(void) {}
