#include "cli/sample_service.h"

struct sample_service *sample_service_open(int directory) {
    (void)directory;
    return NULL;
}
void sample_service_receive(struct sample_service *service, const void *message, size_t size,
                            const int *fds, size_t fd_count) {
    (void)service, (void)message, (void)size, (void)fds, (void)fd_count;
}
int sample_service_fd(const struct sample_service *service) {
    (void)service;
    return -1;
}
void sample_service_work(struct sample_service *service) {
    (void)service;
}
bool sample_service_finish(struct sample_service *service) {
    (void)service;
    return true;
}
