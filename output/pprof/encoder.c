#include "output/pprof/encoder.h"

#include <stdlib.h>

enum { BUFFER_BYTES = 65536 };

bool pprof_flush(struct pprof_writer *writer)
{
    size_t length = writer->buffered;
    if (length == 0)
        return true;
    writer->buffered = 0;
    writer->checksum = (uint32_t)crc32_z(writer->checksum, writer->buffer, length);
    return put_bytes(writer->out, writer->buffer, length);
}

bool pprof_put(struct pprof_writer *writer, const Pprof__Profile *message)
{
    if (writer->lost_a_string)
        return no_memory();
    size_t size = pprof__profile__get_packed_size(message);
    writer->bytes += size;
    if (size > writer->capacity - writer->buffered && !pprof_flush(writer))
        return false;
    if (size > writer->capacity) {
        free(writer->buffer);
        writer->capacity = size + BUFFER_BYTES;
        writer->buffer = malloc(writer->capacity);
    }
    if (!writer->buffer)
        return no_memory();
    writer->buffered += pprof__profile__pack(message, writer->buffer + writer->buffered);
    return true;
}

int64_t pprof_text(struct pprof_writer *writer, const char *text)
{
    uint32_t id = strings_intern(&writer->strings, text, NO_BUDGET);
    writer->lost_a_string |= id == NO_ID;
    return id;
}

uint32_t pprof_location(struct pprof_writer *writer, uint32_t frame)
{
    if (writer->location_of_frame[frame] == 0) {
        writer->location_of_frame[frame] = ++writer->location_count;
        writer->frame_of_location[writer->location_count] = frame;
    }
    return writer->location_of_frame[frame];
}

void pprof_label_values(struct pprof_writer *writer, const struct profile_labels *labels,
                        uint32_t values[LABEL_COUNT])
{
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        const char *value = label_get(labels, label);
        values[label] = value ? (uint32_t)pprof_text(writer, value) : NO_ID;
    }
}

void pprof_labels_fill(struct pprof_writer *writer, const uint32_t values[LABEL_COUNT],
                       struct pprof_labels *labels)
{
    labels->count = 0;
    for (int i = 0; i < LABEL_COUNT; i++) {
        if (values[i] == NO_ID)
            continue;
        if (writer->label_keys[i] == 0)
            writer->label_keys[i] = (uint32_t)pprof_text(writer, label_table[i].key);
        labels->all[i] = (Pprof__Label)PPROF__LABEL__INIT;
        labels->all[i].key_text = writer->label_keys[i];
        labels->all[i].value_text = values[i];
        labels->present[labels->count++] = &labels->all[i];
    }
}
