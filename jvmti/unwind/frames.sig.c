#include "jvmti/unwind/frames.h"

#include "jvmti/hotspot/method.h"

void walk_add_compiled(struct walk *walk, const struct blob *blob, enum frame_kind kind, uintptr_t pc)
{
    struct jvm_frame frame = {.code = blob->address,
                              .generation = safe_read_u32(blob->address + layout.nmethod.compile_id),
                              .position = kind == FRAME_NO_PC ? 0 : (uint32_t)(pc - blob->address),
                              .kind = kind};
    walk_add(walk, frame);
}

void walk_add_called(struct walk *walk, const struct blob *blob, uintptr_t pc, uintptr_t sp)
{
    if (blob_is_deopt_handler(blob, pc))
        pc = walk_word(walk, sp + safe_read_u32(blob->address + layout.nmethod.original_pc));
    walk_add_compiled(walk, blob, FRAME_AT_CALL, pc);
}

bool walk_add_interpreted(struct walk *walk, uintptr_t fp, uintptr_t bcp)
{
    uintptr_t address = walk_word_at(walk, fp, AT_FP_METHOD);
    struct method method;
    if (!method_read(address, &method))
        return false;
    uintptr_t bci = 0;
    if (method.code_size > 0) {
        if (bcp - method.code >= method.code_size)
            bcp = walk_word_at(walk, fp, layout.jdk->bcp_at_fp);
        /* During a full GC, JDK 8 stores the index in place of the pointer. */
        bci = bcp < method.code_size ? bcp : bcp - method.code;
        if (bci >= method.code_size)
            return false;
    }
    walk_add(walk, (struct jvm_frame){.code = address,
                                      .generation = method_generation(&method),
                                      .position = (uint32_t)bci,
                                      .kind = FRAME_INTERPRETED});
    return true;
}

bool fingerprint_words_unchanged(const struct jvm_fingerprint *fingerprint)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < fingerprint->count; i++)
        hash += word_hash(fingerprint->words[i],
                          safe_read_word(words_from(fingerprint->origin, fingerprint->words[i])));
    return hash == fingerprint->hash;
}
