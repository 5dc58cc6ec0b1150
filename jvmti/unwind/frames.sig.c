#include "jvmti/unwind/frames.h"

#include "jvmti/hotspot/method.h"

void walk_add_compiled(struct walk *walk, const struct blob *blob, enum frame_kind kind, uintptr_t pc)
{
    uint32_t position = kind == FRAME_NO_PC ? 0 : (uint32_t)(pc - blob->address);
    walk_add(walk, (struct jvm_frame){blob->address, safe_read_u32(blob->address + layout.nmethod.compile_id),
                                      position, kind});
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
        bci = bcp < method.code_size ? bcp : bcp - method.code; /* 8 stores the index during a full GC */
        if (bci >= method.code_size)
            return false;
    }
    walk_add(walk, (struct jvm_frame){address, method_generation(&method), (uint32_t)bci, FRAME_INTERPRETED});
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
