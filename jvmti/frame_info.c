/* Passes a frame to the code that can name frames of its kind. */
#include "jvmti/fallback/method_cache.h"
#include "jvmti/symbols/frame_name.h"
#include "jvmti/symbols/java_symbols.h"
#include "jvmti/symbols/native_symbols.h"
#include "jvmti/unwind/frames.h"

enum jvm_walk_result jvm_describe_frame(const struct jvm_frame *frame, struct jvm_frame_infos *infos)
{
    infos->count = 0;
    switch (frame->kind) {
    case FRAME_FROM_JVMTI:
        return method_cache_calls(frame, infos);
    case FRAME_GAP:
        return frame_infos_add(
            infos, frame->position == NATIVE_GAP ? "[native frames missing]" : "[virtual thread]", "", 0);
    case FRAME_NATIVE:
        return native_symbols_describe(frame, infos);
    default:
        return java_symbols_describe(frame, infos);
    }
}
