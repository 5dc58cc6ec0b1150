/* Steps through the outermost fields of a protobuf message. Decoding one field at a time lets an error name
 * its position, and avoids holding a decoded copy of the whole file. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "input/reader/reader.h"

struct field {
    uint64_t number;
    uint64_t value;       /* of a varint */
    const uint8_t *bytes; /* of a string, a message or a packed list; otherwise NULL */
    size_t length;
};

/* Calls visit for each field, with reader->position at its start, until a call returns false. */
bool fields_visit(struct reader *reader, bool (*visit)(void *context, const struct field *field),
                  void *context);

/* Decodes the field's message. Free it with field_free. NULL, with err set, on failure. */
void *field_unpack(struct reader *reader, const struct field *field, const ProtobufCMessageDescriptor *type);
void field_free(void *message); /* accepts NULL */

/* Reads a varint and moves *at past it. False if the varint does not end before end, or within 10 bytes. */
bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *value);
