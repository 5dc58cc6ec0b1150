/* Tells which object a word of a frame refers to. The word may be any number. Uses a static cache: hold the
 * sampler lock. */
#pragma once

#include <stdint.h>

/* For the next two. Changes a few times a second. */
uint64_t word_epoch(void);

/* The current address of the object that the word would refer to, or 0 if it is no reference. */
uintptr_t object_of_word(uintptr_t word, uint64_t epoch);

/* The same for a word that may be in a StackChunk. */
uintptr_t object_of_chunk_word(uintptr_t word, uint64_t epoch);

/* Decodes a compressed reference. */
uintptr_t widen_reference(uint32_t narrow);
