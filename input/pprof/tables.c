#include "input/pprof/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/generated_name.h"
#include "base/text.h"
#include "input/reader/foreign_frame.h"
#include "profile/request/context.h"

enum { WORK_PER_BYTE = 1024, FREE_WORK = 256 << 20, WORK_PER_FRAME = 64 };

struct pprof_text {
    uint32_t index;
    uint32_t string; /* in pprof_file.strings */
};

struct pprof_function {
    uint64_t id;
    int64_t name_text, file_text;
};

/* One frame of a location. Each location has at least one. */
struct pprof_line {
    uint64_t location;
    uint32_t index; /* within the location; 0 is the outermost */
    bool is_last;
    int32_t number;
    uint64_t function; /* 0 if there is only an address */
    uint64_t address;
    uint32_t frame; /* for reader_push */
};

static bool add_row(struct pprof_file *file, struct intern_table *table, const void *row)
{
    uint32_t known = table->count;
    uint32_t id = table_intern(table, row, reader_budget(file->reader));
    if (id == NO_ID)
        return reader_fail_full(file->reader);
    if (id != known)
        return reader_fail(file->reader, "an id is used twice; the file is corrupt, or is two joined");
    return true;
}

static bool index_string(struct pprof_file *file, const struct field *field)
{
    if (!field->bytes)
        return reader_fail(file->reader, "a string is corrupt");
    char *text = text_from_java((const char *)field->bytes, field->length);
    uint32_t string = text ? strings_intern(&file->strings, text, reader_budget(file->reader)) : NO_ID;
    free(text);
    if (string == NO_ID)
        return reader_fail_full(file->reader);
    return add_row(file, &file->texts, &(struct pprof_text){file->texts.count, string});
}

static bool index_function(struct pprof_file *file, const struct field *field)
{
    Pprof__Function *function = field_unpack(file->reader, field, &pprof__function__descriptor);
    if (!function)
        return false;
    struct pprof_function row = {function->id, function->name_text, function->file_text};
    bool ok = add_row(file, &file->functions, &row);
    field_free(function);
    return ok;
}

static bool index_location(struct pprof_file *file, const struct field *field)
{
    Pprof__Location *location = field_unpack(file->reader, field, &pprof__location__descriptor);
    if (!location)
        return false;
    struct pprof_line row = {
        .location = location->id, .is_last = true, .address = location->address, .frame = NO_ID};
    bool ok = true;
    if (location->n_lines == 0)
        ok = add_row(file, &file->lines, &row);
    for (size_t i = location->n_lines; ok && i-- > 0; row.index++) {
        const Pprof__Line *line = location->lines[i];
        row.is_last = i == 0;
        row.number = line->number > 0 && line->number <= INT32_MAX ? (int32_t)line->number : 0;
        row.function = line->function_id;
        ok = add_row(file, &file->lines, &row);
    }
    field_free(location);
    return ok;
}

static bool index_field(void *file, const struct field *field)
{
    switch (field->number) {
    case FIELD_STRING:
        return index_string(file, field);
    case FIELD_FUNCTION:
        return index_function(file, field);
    case FIELD_LOCATION:
        return index_location(file, field);
    default:
        return true;
    }
}

bool pprof_index(struct pprof_file *file, struct reader *reader)
{
    *file = (struct pprof_file){
        .reader = reader,
        .strings = strings_empty(),
        .texts = EMPTY_TABLE(struct pprof_text, 1),
        .functions = EMPTY_TABLE(struct pprof_function, 2),
        .lines = EMPTY_TABLE(struct pprof_line, 3),
        .spare_work = reader->is_from_agent ? UINT64_MAX : FREE_WORK + WORK_PER_BYTE * reader->length,
    };
    return fields_visit(reader, index_field, file);
}

void pprof_clear(struct pprof_file *file)
{
    strings_clear(&file->strings);
    table_clear(&file->texts);
    table_clear(&file->functions);
    table_clear(&file->lines);
}

bool pprof_charge(struct pprof_file *file, uint64_t bytes)
{
    if (bytes > file->spare_work)
        return reader_fail(file->reader, "its stacks spell out to more than %d times its size",
                           WORK_PER_BYTE);
    file->spare_work -= bytes;
    return true;
}

static bool fail_missing(struct pprof_file *file, const char *kind, uint64_t id)
{
    return reader_fail(file->reader, "%s %" PRIu64 " is missing; the file is cut short or corrupt", kind, id);
}

const char *pprof_string(struct pprof_file *file, int64_t index)
{
    if (index < 0 || index >= file->texts.count) {
        fail_missing(file, "string", (uint64_t)index);
        return NULL;
    }
    uint32_t string = ((const struct pprof_text *)table_row(&file->texts, (uint32_t)index))->string;
    if (!pprof_charge(file, strings_length(&file->strings, string)))
        return NULL;
    return strings_text(&file->strings, string);
}

/* name is a copy of the frame's function, and is changed. The frame then points into it. */
static void normalize_frame(const struct pprof_file *file, struct profile_frame *frame, char *name)
{
    if (file->is_ours) {
        if (frame_is_java(name))
            generated_name_stabilize(name); /* earlier releases knew only lambdas and hidden classes */
        frame->function = name;
        return;
    }
    struct profile_frame parsed = foreign_frame_parse(name, file->reader->native_stacks != NULL);
    frame->function = parsed.function;
    if (!*frame->file)
        frame->file = parsed.file;
    if (frame->line == 0)
        frame->line = parsed.line;
}

static bool push_line(struct pprof_file *file, uint32_t *stack, struct pprof_line *line)
{
    if (line->frame != NO_ID)
        return reader_push(file->reader, stack, NULL, &line->frame);
    if (line->function == 0) {
        char address[24];
        snprintf(address, sizeof address, "0x%" PRIx64, line->address);
        return reader_push(file->reader, stack, &(struct profile_frame){address, "", 0}, &line->frame);
    }
    uint32_t id = table_find(&file->functions, &(struct pprof_function){.id = line->function});
    if (id == NO_ID)
        return fail_missing(file, "function", line->function);
    const struct pprof_function *function = table_row(&file->functions, id);
    struct profile_frame frame = {pprof_string(file, function->name_text),
                                  pprof_string(file, function->file_text), line->number};
    if (!frame.function || !frame.file)
        return false;
    char *name = strdup(frame.function);
    if (!name)
        return reader_fail_full(file->reader);
    normalize_frame(file, &frame, name);
    bool pushed = reader_push(file->reader, stack, &frame, &line->frame);
    free(name);
    return pushed;
}

bool pprof_push(struct pprof_file *file, uint32_t *stack, uint64_t location)
{
    /* Most files list locations in the order of their ids, with one line each, so try that row first. */
    uint32_t id = (uint32_t)location - 1;
    const struct pprof_line *guess = id < file->lines.count ? table_row(&file->lines, id) : NULL;
    if (!guess || guess->location != location || guess->index != 0)
        id = table_find(&file->lines, &(struct pprof_line){.location = location});
    if (id == NO_ID)
        return fail_missing(file, "location", location);
    for (struct pprof_line *line = table_row(&file->lines, id);; line++) {
        if (!pprof_charge(file, WORK_PER_FRAME) || !push_line(file, stack, line))
            return false;
        if (line->is_last)
            return true;
    }
}

bool pprof_read_labels(struct pprof_file *file, Pprof__Label *const *list, size_t count,
                       struct profile_labels *labels)
{
    /* Go's pprof drops a label whose value is empty, so in our files a missing pool had the name "". */
    const char *values[LABEL_COUNT] = {[LABEL_POOL] = file->is_ours ? "" : UNNAMED_POOL};
    *file->context = '\0';
    for (size_t i = 0; i < count; i++) {
        const char *key = pprof_string(file, list[i]->key_text);
        const char *value = pprof_string(file, list[i]->value_text);
        if (!key || !value)
            return false;
        enum label label = label_with_key(key);
        if (!file->is_ours && (strcmp(key, "thread") == 0 || strcmp(key, "thread name") == 0) && *value)
            label = LABEL_THREAD; /* async-profiler's and Datadog's keys */
        if (label != LABEL_COUNT)
            values[label] = value;
        else if (file->is_ours && strcmp(key, "trace_id") != 0 && strcmp(key, "span_id") != 0)
            context_append(file->context, sizeof file->context, key, value);
    }
    if (*file->context)
        values[LABEL_CONTEXT] = file->context;
    *labels = labels_parse(values);
    return true;
}
