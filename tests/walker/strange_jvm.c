/* Wraps some of the agent's functions, so that the JVM seems to be an untested version. The file `strange` in
 * the working directory names a further defect to simulate, such as "no-tables". */
#include <jni.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "jvmti/hotspot/jdk_table.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/os/elf_symbols.h"

static bool seems(const char *wanted)
{
    char word[32] = "";
    FILE *file = fopen("strange", "re");
    if (!file)
        return false;
    bool is_so = fgets(word, sizeof word, file) && strcmp(word, wanted) == 0;
    fclose(file);
    return is_so;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
const struct jdk *__real_jdk_find(int version);
bool __real_vm_structs_open(void *libjvm);
uintptr_t __real_vm_need_field(struct vm_needs *needs, const char *names, const char *field);
bool __real_lock_layout_init(JNIEnv *jni, struct error *err);
struct elf_symbols *__real_elf_symbols_read(const struct elf_image *image);

const struct jdk *__wrap_jdk_find(int version)
{
    static struct jdk jdk;
    jdk = *__real_jdk_find(version);
    jdk.tested = false;
    if (seems("other-frames"))
        jdk.bcp_at_fp = -3;
    return &jdk;
}

bool __wrap_vm_structs_open(void *libjvm)
{
    return !seems("no-tables") && __real_vm_structs_open(libjvm);
}

uintptr_t __wrap_vm_need_field(struct vm_needs *needs, const char *names, const char *field)
{
    if (seems(field))
        names = "Renamed";
    /* Only compiled frames have debug data. */
    if (seems("other-debug-data") && strcmp(field, "_scope_decode_offset") == 0)
        field = "_obj_decode_offset";
    return __real_vm_need_field(needs, names, field);
}

bool __wrap_lock_layout_init(JNIEnv *jni, struct error *err)
{
    return seems("no-locks") ? fail(err, "the test says so") : __real_lock_layout_init(jni, err);
}

struct elf_symbols *__wrap_elf_symbols_read(const struct elf_image *image)
{
    while (image->path && seems("hung-disk"))
        usleep(10000);
    return __real_elf_symbols_read(image);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
