/* Steps through the outermost fields of a protobuf message. Decoding each by itself gives an error its place,
 * and keeps the file from being held a second time. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "input/reader/reader.h"

struct field {
    uint64_t number;
    uint64_t value;       /* of a varint */
    const uint8_t *bytes; /* of a string, a message or a packed list; otherwise NULL */
    size_t length;
};

/* Calls visit for each field, with reader->place at its start, until one is false. */
bool fields_visit(struct reader *reader, bool (*visit)(void *context, const struct field *field),
                  void *context);

/* The caller gives it to field_free. NULL, with err set, on failure. */
void *field_unpack(struct reader *reader, const struct field *field, const ProtobufCMessageDescriptor *type);
void field_free(void *message); /* accepts NULL */

/* Moves *at past it. False if it does not end before end, or within 10 bytes. */
bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *value);
