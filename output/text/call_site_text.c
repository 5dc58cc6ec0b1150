#include "output/text/call_site_text.h"

#include <string.h>

#include "analysis/site/frame_origin.h"
#include "base/text.h"

/* What follows the last dot before end. */
static const char *after_package(const char *name, const char *end)
{
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    return dot ? dot + 1 : name;
}

/* Scala names a private method after its class, as in "org$acme$Loop$$receive". */
static const char *plain_method_name(const char *name)
{
    const char *plain = strstr(name, "$$");
    bool is_expanded =
        plain && plain[2] && *name != '$' && strchr(name, '$') < plain && !starts_with(name, "lambda$");
    return is_expanded ? plain + 2 : name;
}

/* "shop.Orders$$SpringCGLIB$$0.load" becomes "Orders.load". */
static struct text_line short_function(const char *name, bool is_native)
{
    struct text_line line = {0};
    const char *method = strrchr(name, '.');
    if (is_native || *name == '[' || !method) {
        line_add(&line, name);
        return line;
    }
    const char *type = after_package(name, method);
    if (memmem(type, (size_t)(method - type), "$ConditionObject", strlen("$ConditionObject"))) {
        line_format(&line, "Condition%s", method);
        return line;
    }
    const char *generated = memmem(type, (size_t)(method - type), "$$", 2);
    const char *type_end = generated && generated > type ? generated : method;
    line_add_bytes(&line, type, (size_t)(type_end - type));
    line_format(&line, ".%s", plain_method_name(method + 1));
    return line;
}

/* Drops the package. A lock of the JDK is named by its own class, not by the synchronizer inside it, so
 * "java.util.concurrent.locks.ReentrantLock$NonfairSync" becomes "ReentrantLock". */
static struct text_line short_lock(const char *type)
{
    const char *end = type + strlen(type);
    const char *literal = find_suffix(type, ".class");
    const char *start = after_package(type, literal ? literal : end);
    if (starts_with(type, "java.") && find_suffix(type, "Sync"))
        end = strchrnul(start, '$');
    struct text_line line = {0};
    if (*type == '[' && !find_suffix(type, "]") && !literal)
        line_add(&line, "an array");
    else
        line_add_bytes(&line, start, (size_t)(end - start));
    return line;
}

static bool is_lock_method_of(const struct text_line *function, const struct text_line *lock)
{
    return strncmp(function->text, lock->text, lock->bytes) == 0 &&
           strcmp(function->text + lock->bytes, ".lock") == 0;
}

/* lock may be NULL. Its own lock method is left out: "ReentrantLock.lock on ReentrantLock" says it twice. */
static void add_callee(struct text_line *line, const struct profile *profile, const struct call_site *site,
                       const struct text_line *lock)
{
    if (site->callee != NO_ID) {
        const char *name = strings_text(&profile->tree.names, site->callee);
        struct text_line callee = short_function(name, site->flags & CALL_SITE_NATIVE_CALLEE);
        if (!lock || !is_lock_method_of(&callee, lock)) {
            line_add(line, site->flags & CALL_SITE_DEEP_CALLEE ? " > ... > " : " > ");
            line_add(line, callee.text);
        }
    }
    if (site->io_operation)
        line_format(line, " > %s", io_operation_name(site->io_operation));
}

void line_add_method(struct text_line *line, const char *function)
{
    line_add(line, short_function(function, /* is_native: */ false).text);
}

void line_add_lock(struct text_line *line, const char *lock_class)
{
    line_add(line, short_lock(lock_class).text);
}

void line_add_callee(struct text_line *line, const struct profile *profile, const struct call_site *site)
{
    add_callee(line, profile, site, NULL);
}

struct text_line call_site_text(const struct profile *profile, const struct call_site *site,
                                uint32_t last_line, const char *lock_class)
{
    struct text_line line = {0};
    if (site->flags & CALL_SITE_TRUNCATED)
        line_add(&line, "[truncated] > ");
    const char *name =
        site->function == NO_ID ? "[no stack]" : strings_text(&profile->tree.names, site->function);
    line_add(&line, short_function(name, site->flags & CALL_SITE_NATIVE).text);
    if ((int32_t)site->line > 0)
        line_format(&line, last_line > site->line ? ":%u-%u" : ":%u", site->line, last_line);
    if (lock_class) {
        struct text_line lock = short_lock(lock_class);
        add_callee(&line, profile, site, &lock);
        line_format(&line, " on %s", lock.text);
    } else {
        add_callee(&line, profile, site, NULL);
    }
    return line;
}
