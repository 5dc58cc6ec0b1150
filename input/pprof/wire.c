#include "input/pprof/wire.h"

#include <errno.h>

/* A decoded message can take 50 times its encoded size, so that size is limited. A sample with MAX_FRAMES
 * frames still fits. */
enum { MAX_MESSAGE_BYTES = 2 << 20 };

bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_field(struct reader *reader, const uint8_t **at, const uint8_t *end, struct field *field)
{
    uint64_t tag = 0;
    uint64_t length = 0;
    bool whole = take_varint(at, end, &tag);
    *field = (struct field){.number = tag >> 3};
    uint64_t type = tag & 7;
    if (type == PROTOBUF_C_WIRE_TYPE_VARINT && field->number > 0)
        whole = whole && take_varint(at, end, &field->value);
    else if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        whole = whole && take_varint(at, end, &length);
    else if (type == PROTOBUF_C_WIRE_TYPE_64BIT || type == PROTOBUF_C_WIRE_TYPE_32BIT)
        length = type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
    else if (whole)
        return reader_fail(reader, "no field begins here; the file is corrupt, or is not pprof");
    if (!whole || length > (size_t)(end - *at))
        return reader_fail(reader, "a field runs past the end; the file is cut short, or is not pprof");
    field->bytes = type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ? *at : NULL;
    field->length = length;
    *at += length;
    return true;
}

bool fields_visit(struct reader *reader, bool (*visit)(void *context, const struct field *field),
                  void *context)
{
    const uint8_t *start = (const uint8_t *)reader->bytes;
    const uint8_t *end = start + reader->length;
    for (const uint8_t *at = start; at < end;) {
        struct field field;
        reader->position = (size_t)(at - start);
        if (!take_field(reader, &at, end, &field) || !visit(context, &field))
            return false;
    }
    reader->position = reader->length;
    return true;
}

void *field_unpack(struct reader *reader, const struct field *field, const ProtobufCMessageDescriptor *type)
{
    if (field->length > MAX_MESSAGE_BYTES) {
        reader_fail(reader, "a %s has more than %d MiB", type->short_name, MAX_MESSAGE_BYTES >> 20);
        return NULL;
    }
    errno = 0;
    void *message = field->bytes ? protobuf_c_message_unpack(type, NULL, field->length, field->bytes) : NULL;
    if (!message && errno == ENOMEM)
        reader_fail_full(reader);
    else if (!message)
        reader_fail(reader, "a %s is corrupt", type->short_name);
    return message;
}

void field_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}
