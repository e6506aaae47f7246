#include "format/samples.h"

#include "format/writer.h"

struct record_header sample_record_header(enum sample_record_type type, size_t fixed_size,
                                          size_t tail_size) {
    return record_header((enum record_type)type, fixed_size, tail_size);
}

void emit_sample_losses(struct record_sink sink, uint64_t losses[SAMPLE_LOSS_KINDS]) {
    for (uint32_t kind = 0; kind < SAMPLE_LOSS_KINDS; kind++) {
        struct sample_loss_record record = {
            sample_record_header(RECORD_SAMPLE_LOSS, sizeof record, 0), kind, 0, losses[kind]};
        if (record.count)
            sink.take(sink.context, &record.header);
        losses[kind] = 0;
    }
}
