/* What the libFuzzer targets share. Each *_fuzz.c is one program; scripts/fuzz.sh runs them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the condition holds, so that libFuzzer keeps the input. */
void require(bool holds, const char *what);

/* The bytes and a NUL, in a block of just that size, for the caller to free. */
char *text_of(const uint8_t *data, size_t size);

bool is_strict_utf8(const char *text);
bool has_control_character(const char *text, bool spares_newlines);

/* A file in memory. Start it with zeros; it stays open. */
struct scratch {
    int file;
    char path[32];
};

/* Replaces its contents, and leaves its position at the start. */
void scratch_fill(struct scratch *scratch, const uint8_t *data, size_t size);

/* In image.c, which stands in for safe_read: makes these bytes all the memory that can be read. */
#define IMAGE_ADDRESS ((uintptr_t)0x10000000)
void image_load(const uint8_t *data, size_t size);

/* In profiles.c: reads the bytes as a file. An accepted profile is either written in one of the formats and
 * read back, or merged, filtered and compared. The input's size decides which, so that no input takes long.
 */
void try_as_profile(const uint8_t *data, size_t size);
