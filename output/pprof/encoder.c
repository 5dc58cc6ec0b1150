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

bool pprof_put_extension_message(struct pprof_writer *writer, Pprof__WallprofExtension *message)
{
    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_extensions = 1;
    outer.extensions = &message;
    return pprof_put(writer, &outer);
}

int64_t pprof_text(struct pprof_writer *writer, const char *text)
{
    uint32_t id = strings_intern(&writer->strings, text, NO_BUDGET);
    writer->lost_a_string |= id == NO_ID;
    return id;
}

int64_t pprof_optional_text(struct pprof_writer *writer, const char *text)
{
    return text ? pprof_text(writer, text) : 0;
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
        pprof_labels_add(labels, writer->label_keys[i], values[i]);
    }
}

void pprof_labels_add(struct pprof_labels *labels, int64_t key_text, int64_t value_text)
{
    Pprof__Label *label = &labels->all[labels->count];
    *label = (Pprof__Label)PPROF__LABEL__INIT;
    label->key_text = key_text;
    label->value_text = value_text;
    labels->present[labels->count++] = label;
}

bool pprof_put_label_set(struct pprof_writer *writer, struct intern_table *label_sets,
                         const struct profile_labels *labels, uint32_t *number)
{
    uint32_t values[LABEL_COUNT];
    pprof_label_values(writer, labels, values);
    uint32_t known = label_sets->count;
    *number = table_intern(label_sets, values, NO_BUDGET);
    if (*number == NO_ID)
        return no_memory();
    if (*number != known)
        return true;
    struct pprof_labels encoded;
    pprof_labels_fill(writer, values, &encoded);
    Pprof__LabelSet set = PPROF__LABEL_SET__INIT;
    set.n_labels = encoded.count;
    set.labels = encoded.present;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.label_set = &set;
    return pprof_put_extension_message(writer, &message);
}
