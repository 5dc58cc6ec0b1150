#include "jvmti/executors/fields.h"

#include <stdio.h>
#include <string.h>

#include "jvmti/env/jvmti_env.h"

enum {
    STATIC_MODIFIER = 8,
    CACHE_SIZE = 256,
};

enum question_kind { ASK_FIELD, ASK_STATIC_FIELD, ASK_CLASS, ASK_SUPERCLASSES };

struct question {
    enum question_kind kind;
    const char *name; /* of a field, or a part of a class's signature */
    const char *signature;
};

struct answer {
    bool is_found;
    jfieldID field;
};

/* The oldest entry is replaced. The references are weak, so that classes can be unloaded. */
static struct cache_entry {
    struct question question;
    jweak type; /* NULL in a free entry */
    struct answer answer;
} cache[CACHE_SIZE];
static size_t oldest_entry;

static bool field_matches(jclass type, jfieldID field, const struct question *question)
{
    jvmtiEnv *jvmti = jvm_env.jvmti;
    jint modifiers = 0;
    if ((*jvmti)->GetFieldModifiers(jvmti, type, field, &modifiers) != JVMTI_ERROR_NONE)
        return false;
    bool is_static = modifiers & STATIC_MODIFIER;
    if (is_static != (question->kind == ASK_STATIC_FIELD))
        return false;
    char *name = NULL;
    char *signature = NULL;
    if ((*jvmti)->GetFieldName(jvmti, type, field, &name, &signature, NULL) != JVMTI_ERROR_NONE)
        return false;
    bool matches = (!question->name || strcmp(name, question->name) == 0) &&
                   strncmp(signature, question->signature, strlen(question->signature)) == 0;
    jvmti_deallocate(name);
    jvmti_deallocate(signature);
    return matches;
}

/* NULL if the class itself declares none. */
static jfieldID declared_field(jclass type, const struct question *question)
{
    jint count = 0;
    jfieldID *fields = NULL;
    if ((*jvm_env.jvmti)->GetClassFields(jvm_env.jvmti, type, &count, &fields) != JVMTI_ERROR_NONE)
        return NULL;
    jfieldID found = NULL;
    for (jint i = 0; i < count && !found; i++)
        if (field_matches(type, fields[i], question))
            found = fields[i];
    jvmti_deallocate(fields);
    return found;
}

static bool signature_has(jclass type, const char *part)
{
    char *signature = NULL;
    if ((*jvm_env.jvmti)->GetClassSignature(jvm_env.jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return false;
    bool has_part = strstr(signature, part) != NULL;
    jvmti_deallocate(signature);
    return has_part;
}

/* Deletes the local reference type. */
static jclass next_superclass(JNIEnv *jni, jclass type)
{
    jclass parent = (*jni)->GetSuperclass(jni, type);
    (*jni)->DeleteLocalRef(jni, type);
    return parent;
}

static struct answer look_up(JNIEnv *jni, jclass own_type, const struct question *question)
{
    if (question->kind == ASK_CLASS)
        return (struct answer){.is_found = signature_has(own_type, question->name)};
    struct answer answer = {0};
    for (jclass type = (*jni)->NewLocalRef(jni, own_type); type; type = next_superclass(jni, type)) {
        if (question->kind == ASK_SUPERCLASSES) {
            answer.is_found |= signature_has(type, question->name);
        } else if (question->name || !answer.is_found) {
            jfieldID field = declared_field(type, question);
            if (field)
                answer = (struct answer){.is_found = true, .field = field};
        }
    }
    return answer;
}

static struct answer ask_class(JNIEnv *jni, jclass type, struct question question)
{
    for (const struct cache_entry *entry = cache; entry < cache + CACHE_SIZE; entry++) {
        if (entry->question.name != question.name || entry->question.signature != question.signature)
            continue;
        if (entry->question.kind == question.kind && (*jni)->IsSameObject(jni, entry->type, type))
            return entry->answer;
    }
    struct cache_entry *entry = &cache[oldest_entry];
    oldest_entry = (oldest_entry + 1) % CACHE_SIZE;
    if (entry->type)
        (*jni)->DeleteWeakGlobalRef(jni, entry->type);
    entry->question = question;
    entry->answer = look_up(jni, type, &question);
    entry->type = (*jni)->NewWeakGlobalRef(jni, type);
    if (!entry->type)
        (*jni)->ExceptionClear(jni);
    return entry->answer;
}

static struct answer ask(JNIEnv *jni, jobject object, struct question question)
{
    if (!object)
        return (struct answer){0};
    jclass type = (*jni)->GetObjectClass(jni, object);
    struct answer answer = ask_class(jni, type, question);
    (*jni)->DeleteLocalRef(jni, type);
    return answer;
}

jfieldID field_of(JNIEnv *jni, jobject object, const char *name, const char *signature)
{
    return ask(jni, object, (struct question){ASK_FIELD, name, signature}).field;
}

jobject object_field(JNIEnv *jni, jobject object, const char *name, const char *signature)
{
    jfieldID field = field_of(jni, object, name, signature);
    return field ? (*jni)->GetObjectField(jni, object, field) : NULL;
}

bool int_field(JNIEnv *jni, jobject object, const char *name, jint *value)
{
    jfieldID field = field_of(jni, object, name, "I");
    if (field)
        *value = (*jni)->GetIntField(jni, object, field);
    return field != NULL;
}

bool long_field(JNIEnv *jni, jobject object, const char *name, jlong *value)
{
    jfieldID field = field_of(jni, object, name, "J");
    if (field)
        *value = (*jni)->GetLongField(jni, object, field);
    return field != NULL;
}

jint constant_of(JNIEnv *jni, jobject object, const char *class_part, const char *name)
{
    jint value = 0;
    for (jclass type = object ? (*jni)->GetObjectClass(jni, object) : NULL; type;
         type = next_superclass(jni, type)) {
        if (!signature_has(type, class_part))
            continue;
        jfieldID field = declared_field(type, &(struct question){ASK_STATIC_FIELD, name, "I"});
        if (field)
            value = (*jni)->GetStaticIntField(jni, type, field);
    }
    return value;
}

bool class_is(JNIEnv *jni, jobject object, const char *part)
{
    return ask(jni, object, (struct question){.kind = ASK_CLASS, .name = part}).is_found;
}

bool class_extends(JNIEnv *jni, jobject object, const char *part)
{
    return ask(jni, object, (struct question){.kind = ASK_SUPERCLASSES, .name = part}).is_found;
}

void class_name_of(JNIEnv *jni, jobject object, char *name, size_t size)
{
    jclass type = (*jni)->GetObjectClass(jni, object);
    char *signature = NULL;
    jvmtiError code = (*jvm_env.jvmti)->GetClassSignature(jvm_env.jvmti, type, &signature, NULL);
    (*jni)->DeleteLocalRef(jni, type);
    if (code != JVMTI_ERROR_NONE)
        return;
    snprintf(name, size, "%.*s", (int)strcspn(signature + 1, ";"), signature + 1);
    jvmti_deallocate(signature);
    for (char *at = name; *at; at++) {
        if (*at == '/')
            *at = '.';
        else if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            *at = '?';
    }
}
