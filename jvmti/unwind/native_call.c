#include "jvmti/unwind/native_call.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/text.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/unwind/locals.h"

#define DESCRIPTOR "java/io/FileDescriptor"
#define DESCRIPTOR_TYPE "L" DESCRIPTOR ";"

/* The classes whose native methods take the descriptor from the field `fd` of their receiver. */
static struct holder {
    const char *type;
    const char *declared_in;
    uintptr_t field;
} holders[] = {
    {"java/io/FileInputStream", "java/io/FileInputStream", 0},
    {"java/io/FileOutputStream", "java/io/FileOutputStream", 0},
    {"java/io/RandomAccessFile", "java/io/RandomAccessFile", 0},
    {"java/net/PlainSocketImpl", "java/net/SocketImpl", 0},                 /* up to JDK 17 */
    {"java/net/PlainDatagramSocketImpl", "java/net/DatagramSocketImpl", 0}, /* likewise */
};

static uintptr_t number_field;
static _Atomic bool is_ready; /* its store pairs with native_call_at: publishes all of the above */

/* The offset of a class's field `fd`, or 0. JNI would initialise the class, and in JDK 13 to 17 SocketImpl
 * then reads a property that the application may have yet to set. Unsafe can do without from JDK 11 on. */
static uintptr_t offset_of_fd(JNIEnv *jni, const char *slashed_name, const char *signature)
{
    if (jvm_env.jdk_version < 11)
        return heap_offset_of(jni_field_id(jni, slashed_name, "fd", signature));
    char dotted_name[64];
    snprintf(dotted_name, sizeof dotted_name, "%s", slashed_name);
    for (char *slash = dotted_name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return jni_field_offset(jni, dotted_name, "fd");
}

bool native_call_init(JNIEnv *jni, struct error *err)
{
    number_field = offset_of_fd(jni, DESCRIPTOR, "I");
    if (!number_field)
        return fail(err, "cannot find the field " DESCRIPTOR ".fd");
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++) {
        holders[i].field = offset_of_fd(jni, holders[i].declared_in, DESCRIPTOR_TYPE);
        if (!holders[i].field)
            return fail(err, "cannot find the field %s.fd", holders[i].declared_in);
    }
    is_ready = true;
    return true;
}

/* What decides where an argument lies. Positions count the receiver too. */
struct parameters {
    int count;
    int descriptor; /* the position of the first FileDescriptor, or -1 */
    int local;      /* its index among the local variables, where a long takes two */
};

/* Gives no descriptor if there is a float or double, since those go into registers of their own. */
static struct parameters parse_signature(const char *signature, bool is_static)
{
    const struct parameters none = {.descriptor = -1};
    struct parameters found = {.count = is_static ? 0 : 1, .descriptor = -1};
    int locals = found.count;
    for (const char *at = signature + 1; *at != ')'; at++) {
        if (found.descriptor < 0 && starts_with(at, DESCRIPTOR_TYPE)) {
            found.descriptor = found.count;
            found.local = locals;
        }
        found.count++;
        locals += *at == 'J' ? 2 : 1;
        at += strspn(at, "[");
        if (*at == 'L')
            at = strchr(at, ';');
        if (!at || !*at || *at == 'F' || *at == 'D')
            return none;
    }
    return found;
}

static uintptr_t field_of_holder(const char *type)
{
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++)
        if (strcmp(type, holders[i].type) == 0)
            return holders[i].field;
    return 0;
}

/* The Method that the thread has called, or 0. */
static uintptr_t native_method_at(const struct jvm_frame_anchor *anchor)
{
    if (in_interpreter(anchor->pc))
        return safe_read_word(words_from(anchor->fp, AT_FP_METHOD));
    struct blob blob = blob_at(anchor->pc);
    return blob.kind == BLOB_WRAPPER ? safe_read_word(blob.address + layout.nmethod.method) : 0;
}

/* A call through java.lang.foreign has a stub in place of a native method. */
static bool is_downcall(const struct jvm_frame_anchor *anchor)
{
    struct blob blob = blob_at(anchor->pc);
    return blob.kind == BLOB_STUB && blob_name_has(&blob, "nep_invoker");
}

static uintptr_t slot_of(const struct jvm_frame_anchor *anchor, struct parameters parameters, bool is_static)
{
    if (parameters.descriptor < 0)
        return 0;
    if (in_interpreter(anchor->pc))
        return interpreted_local(anchor->fp, parameters.local);
    int c_arguments = parameters.count + (is_static ? 2 : 1); /* JNI adds its environment, and the class */
    return wrapper_argument(anchor->sp, parameters.descriptor, c_arguments);
}

struct native_call native_call_at(const struct jvm_frame_anchor *anchor)
{
    struct native_call call = {0};
    uintptr_t address = is_ready ? native_method_at(anchor) : 0;
    struct method method;
    if (!address || !method_read(address, &method) || method.code_size > 0)
        return (struct native_call){.is_library = is_downcall(anchor)};
    char type[64];
    symbol_copy(method.class_name, type, sizeof type);
    call.is_library = !starts_with(type, "java/") && !starts_with(type, "sun/") && !starts_with(type, "jdk/");
    if (call.is_library) /* it may take a descriptor, and wait for something else */
        return call;
    char name[32];
    symbol_copy(method_constant(&method, method.name_index), name, sizeof name);
    /* To close a socket, the JDK first puts another in its place. */
    call.has_no_peer = starts_with(type, "sun/nio/ch/EPoll") || strcasestr(name, "close");
    if (call.has_no_peer)
        return call;

    /* An open has no descriptor yet, and a transfer has two. */
    if (starts_with(name, "open") || starts_with(name, "transfer"))
        return call;
    char signature[160];
    symbol_copy(method_signature(&method), signature, sizeof signature);
    if (signature[0] != '(')
        return call;
    bool is_static = method_is_static(address);
    struct parameters parameters = parse_signature(signature, is_static);
    if (!is_static && parameters.count > 0) {
        call.field = field_of_holder(type);
        if (call.field || strcmp(type, DESCRIPTOR) == 0)
            parameters = (struct parameters){.count = parameters.count, .descriptor = 0, .local = 0};
    }
    call.slot = slot_of(anchor, parameters, is_static);
    return call;
}

static bool is_file_descriptor(uintptr_t object)
{
    static _Atomic uintptr_t known_class;
    uintptr_t type = object > OOP_NEEDS_BARRIER ? heap_class_of(object) : 0;
    if (type && !known_class) {
        char name[sizeof DESCRIPTOR + 1];
        symbol_copy(safe_read_word(type + layout.pool.class_name), name, sizeof name);
        if (strcmp(name, DESCRIPTOR) == 0)
            known_class = type;
    }
    return type && type == known_class;
}

static uintptr_t descriptor_of_argument(const struct native_call *call, uintptr_t argument)
{
    uintptr_t object = call->field ? heap_field(argument, call->field) : argument;
    if (call->field && object == OOP_NEEDS_BARRIER) /* it has yet to be moved, or the JDK is 11 */
        object = heap_unhealed(safe_read_word(argument + call->field));
    return is_file_descriptor(object) ? object : 0;
}

uintptr_t native_call_descriptor(const struct native_call *call)
{
    uintptr_t word = heap_local((jobject)call->slot); /* the slot is what JNI passes as the reference */
    uintptr_t moved = heap.zgc_bad_mask_at ? heap_frame_reference(word) : word;
    if (moved == word || moved == OOP_NEEDS_BARRIER)
        return descriptor_of_argument(call, word);
    uintptr_t at_new_address = descriptor_of_argument(call, moved);
    if (!heap.zgc_load_shift_at)
        return at_new_address;
    /* With generations, the argument may also be a new object at the address that another has left. */
    uintptr_t at_old_address = descriptor_of_argument(call, word);
    if (!at_new_address || !at_old_address)
        return at_new_address ? at_new_address : at_old_address;
    return file_descriptor_number(at_new_address) == file_descriptor_number(at_old_address) ? at_new_address
                                                                                            : 0;
}

int file_descriptor_number(uintptr_t descriptor)
{
    int32_t number = -1;
    return safe_read(descriptor + number_field, &number, sizeof number) ? number : -1;
}
