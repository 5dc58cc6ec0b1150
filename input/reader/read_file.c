#include "input/reader/read_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "output/format.h"

enum {
    STEP_BYTES = 1 << 20,
    /* Refuses gzip bombs. Profiles compress 5 to 100 times, and a repeated byte compresses 1,000 times. */
    MAX_COMPRESSION_RATIO = 500,
    HARMLESS_BYTES = 16 << 20, /* up to this size, any ratio is accepted */
    GZIP_ONLY = MAX_WBITS + 16,
};

struct buffer {
    char *bytes;
    size_t length, capacity;
};

static bool fail_too_large(struct reader *reader)
{
    return reader_fail(reader, "the file goes past the limit of %zu GiB uncompressed",
                       reader->max_bytes >> 30);
}

/* Grows the buffer to hold STEP_BYTES more and a NUL. */
static bool reserve(struct reader *reader, struct buffer *buffer)
{
    if (buffer->length > reader->max_bytes)
        return fail_too_large(reader);
    if (buffer->capacity > buffer->length + STEP_BYTES)
        return true;
    size_t capacity = 2 * buffer->length + STEP_BYTES + 1;
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return reader_fail_full(reader);
    *buffer = (struct buffer){bytes, buffer->length, capacity};
    return true;
}

static bool read_all(struct reader *reader, int file, struct buffer *buffer)
{
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > reader->max_bytes) {
        reader->position = reader->max_bytes;
        return fail_too_large(reader);
    }
    while (reserve(reader, buffer)) {
        ssize_t count = read(file, buffer->bytes + buffer->length, STEP_BYTES);
        if (count < 0)
            return fail_errno(reader->err, "cannot read %.800s", reader->name);
        if (count == 0)
            return true;
        buffer->length += (size_t)count;
        reader->position = buffer->length;
    }
    return false;
}

/* gzread would be shorter, but it ignores whatever follows the gzip stream, and we report that as corrupt. */
static bool inflate_all(struct reader *reader, z_stream *stream, struct buffer *plain)
{
    size_t packed_bytes = stream->avail_in;
    while (reserve(reader, plain)) {
        stream->next_out = (Bytef *)plain->bytes + plain->length;
        stream->avail_out = STEP_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        plain->length += STEP_BYTES - stream->avail_out;
        reader->position = packed_bytes - stream->avail_in;
        if (result == Z_BUF_ERROR)
            return reader_fail(reader, "the file is cut short: its gzip stream does not end");
        if (result != Z_OK && result != Z_STREAM_END)
            return reader_fail(reader, "corrupt gzip: %s", stream->msg ? stream->msg : zError(result));
        if (plain->length > HARMLESS_BYTES && plain->length / MAX_COMPRESSION_RATIO > reader->position)
            return reader_fail(reader,
                               "it unpacks to more than %d times its size; if it is a profile, gunzip it",
                               MAX_COMPRESSION_RATIO);
        if (result == Z_STREAM_END && stream->avail_in == 0) {
            if (plain->length > reader->max_bytes)
                return fail_too_large(reader);
            return true;
        }
        if (result == Z_STREAM_END)
            inflateReset(stream); /* gzip files may be joined with cat */
    }
    return false;
}

static bool unpack(struct reader *reader, struct buffer *buffer)
{
    if (buffer->length > UINT_MAX)
        return reader_fail(reader, "the file goes past the limit of 4 GiB compressed");
    z_stream stream = {.next_in = (Bytef *)buffer->bytes, .avail_in = (uInt)buffer->length};
    if (inflateInit2(&stream, GZIP_ONLY) != Z_OK)
        return reader_fail_full(reader);
    struct buffer plain = {0};
    bool ok = inflate_all(reader, &stream, &plain);
    inflateEnd(&stream);
    free(buffer->bytes);
    *buffer = plain;
    reader->unit = "unpacked byte";
    return ok;
}

bool reader_load_file(struct reader *reader, int file)
{
    reader->unit = "byte";
    struct buffer buffer = {0};
    bool ok = read_all(reader, file, &buffer);
    if (ok && buffer.bytes && buffer.length >= 2 && memcmp(buffer.bytes, "\x1f\x8b", 2) == 0)
        ok = unpack(reader, &buffer);
    reader->bytes = buffer.bytes;
    reader->length = buffer.length;
    reader->position = 0;
    if (!ok || !buffer.bytes)
        return false;
    buffer.bytes[buffer.length] = '\0';
    return true;
}

bool reader_load(struct reader *reader, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    reader->name = is_stdin ? "stdin" : path;
    int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(reader->err, "cannot read %.800s", path);
    bool ok = reader_load_file(reader, file);
    if (!is_stdin)
        close(file);
    if (!ok)
        return false;
    enum format format; /* only collapsed stacks may be empty, since they have no header */
    if (reader->length == 0 && !(format_of_path(path, &format) && format == FORMAT_COLLAPSED))
        return reader_fail(reader, "the file is empty");
    return true;
}
