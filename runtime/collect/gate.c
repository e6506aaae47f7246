#include "collect/gate.h"

bool gate_init(void) {
    return false;
}
void gate_enter(struct thread_gate *gate) {
    (void)gate;
}
void gate_leave(struct thread_gate *gate) {
    (void)gate;
}
void gate_pause(struct thread_gate *gate) {
    (void)gate;
}
void gate_resume(struct thread_gate *gate) {
    (void)gate;
}
void gate_recover(struct thread_gate *gate) {
    (void)gate;
}
void gate_note_skipped_site(void) {}
void gate_after_fork(void) {}
void gate_at_exit(void) {}
