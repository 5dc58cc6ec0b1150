#include "base/generated_name.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

enum { MAX_ID_LENGTH = 64 }; /* bounds the work at each position of a long name */

enum id_kind { NUMBER, LONG_NUMBER, NUMBERS, HEX, HEX_AND_COUNTER, HEX_GROUPS, RANDOM, BASE36 };

static const struct {
    const char *characters;
    size_t min_length;
} id_kinds[] = {
    [NUMBER] = {DIGITS, 1},
    [LONG_NUMBER] = {DIGITS, 5},
    [NUMBERS] = {DIGITS "_", 1},
    [HEX] = {HEX_DIGITS, 1},
    [HEX_AND_COUNTER] = {HEX_DIGITS "_", 1},
    [HEX_GROUPS] = {HEX_DIGITS "x", 32}, /* a UUID with 'x' for each dash */
    [RANDOM] = {LETTERS_AND_DIGITS, 7},
    [BASE36] = {DIGITS "abcdefghijklmnopqrstuvwxyz", 4},
};

/* Where a name has prefix, separator and an id in a row, the separator and the id are removed. */
struct id_rule {
    const char *prefix;
    const char *separator;
    const char *suffix;    /* must follow the id; if NULL, anything but a letter or a digit may */
    const char *only_with; /* if not NULL, the name must have this text too */
    enum id_kind kind;
    bool at_start; /* the name must begin with prefix */
};

/* clang-format off */
static const struct id_rule rules[] = {
    /* The JDK's lambdas, method handles, proxies and reflection */
    {"$$Lambda", "$", .kind = HEX},
    {"$$Lambda", "_0x", .kind = HEX},
    {"", "$", .kind = LONG_NUMBER, .only_with = "$$Lambda$"},
    {"MH", "", .kind = NUMBER, .only_with = "LambdaForm$"},
    {"jdk.proxy", "", .kind = NUMBER},
    {"jdk.MHProxy", "", .kind = NUMBER},
    {".$Proxy", "", .kind = NUMBER},
    {"$Proxy", "", .kind = NUMBER, .at_start = true},
    {"GeneratedMethodAccessor", "", .kind = NUMBER},
    {"ConstructorAccessor", "", .kind = NUMBER, .only_with = "Generated"},

    /* CGLIB, and its copies in Spring, Guice and Mockito 1 */
    {"CGLIB", "$$", .kind = HEX_AND_COUNTER},
    {"CGLIB$$FastClass", "$$", .kind = NUMBER},
    {"ByGuice", "$$", .kind = HEX_AND_COUNTER},
    {"", "$", .kind = NUMBER, .only_with = ".CGLIB$"},

    /* Byte Buddy, and Mockito and Hibernate on top of it */
    {"$ByteBuddy", "$", .kind = RANDOM},
    {"$auxiliary", "$", .kind = RANDOM},
    {"$accessor", "$", .kind = RANDOM},
    {"$original", "$", .kind = RANDOM},
    {"$MockitoMock", "$", .kind = RANDOM},
    {"$MockitoMock", "$", .kind = NUMBER},
    {"$HibernateProxy", "$", .kind = RANDOM},
    {"$HibernateBasicProxy", "$", .kind = RANDOM},
    {"$HibernateInstantiator", "$", .kind = RANDOM},
    {"$HibernateAccessOptimizer", "$", .kind = RANDOM},

    /* Javassist, and Dubbo on top of it */
    {"_$$_jvst", "", .kind = HEX_AND_COUNTER},
    {"_$$_javassist", "_", .kind = NUMBER},
    {"._d", "", .kind = NUMBER, .suffix = "", .only_with = "_$$_j"},
    {"DubboProxy", "", .kind = NUMBER},
    {"DubboWrap", "", .kind = NUMBER},
    {".bytecode.Wrapper", "", .kind = NUMBER},
    {".bytecode.proxy", "", .kind = NUMBER},

    /* Containers: Weld, WildFly, OpenWebBeans, Quarkus and Spring */
    {"", "$", .kind = LONG_NUMBER, .suffix = "$Proxy$_$$_"},
    {"$$$view", "", .kind = NUMBER},
    {"Proxy", "", .kind = NUMBER, .only_with = "$$Owb"},
    {"$$function", "$$", .kind = NUMBER},
    {"_Accessor", "_", .kind = BASE36, .suffix = "."},
    {"_Instantiator", "_", .kind = BASE36, .suffix = "."},
    {"spel.Ex", "", .kind = NUMBER},
    {"spel.generated.CompiledExpression", "", .kind = NUMBER},

    /* Serializers and expression languages: Jackson, Fastjson and MVEL */
    {"$Access4JacksonSerializer", "", .kind = HEX},
    {"$Access4JacksonDeserializer", "", .kind = HEX},
    {"$Creator4JacksonDeserializer", "", .kind = HEX},
    {"ASMSerializer", "_", .kind = NUMBER},
    {"ASMDeserializer", "_", .kind = NUMBER},
    {".OWG_", "", .kind = NUMBERS, .suffix = ""},
    {".ORG_", "", .kind = NUMBERS, .suffix = "", .only_with = "fastjson2."},
    {"ASMAccessorImpl", "_", .kind = NUMBERS},

    /* Query engines: Flink's and Drill's code for Janino, and Trino's, Presto's and Derby's own */
    {"StreamExecCalc", "$", .kind = NUMBER, .at_start = true},
    {"BatchExecCalc", "$", .kind = NUMBER, .at_start = true},
    {"AggsHandler", "$", .kind = NUMBER},
    {"SourceConversion", "$", .kind = NUMBER, .at_start = true},
    {"SinkConversion", "$", .kind = NUMBER, .at_start = true},
    {"WatermarkGenerator", "$", .kind = NUMBER, .at_start = true},
    {"Gen", "", .kind = NUMBER, .only_with = "drill.exec.test.generated."},
    {"", "_", .kind = NUMBERS, .only_with = ".$gen."},
    {"derby.exe.ac", "", .kind = HEX_GROUPS},

    /* Groovy */
    {"Script", "", .kind = NUMBER, .at_start = true},
    {"script", "", .kind = LONG_NUMBER, .at_start = true},
    {"", "$", .kind = NUMBER, .suffix = ".callCurrent"},
    {"", "$", .kind = NUMBER, .suffix = ".callStatic"},
    {"", "", .kind = NUMBER, .suffix = "_groovyProxy"},

    /* Clojure numbers each function as it is loaded, as in "app$handler$fn__1234". */
    {"", "__", .kind = NUMBER, .only_with = "$"},
    {"$eval", "", .kind = NUMBER},
    {"", "$", .kind = HEX, .suffix = ".", .only_with = ".proxy$"},

    /* The shells of Scala, Spark and Kotlin, and Scala's toolbox */
    {"$line", "", .kind = NUMBER, .at_start = true},
    {"Line", "_", .kind = NUMBER, .at_start = true},
    {"__wrapper", "$", .kind = NUMBER},

    /* JRuby, Jython, Nashorn and Rhino */
    {"", "$", .kind = NUMBER, .only_with = ".RUBY$"},
    {".invokeOther", "", .kind = NUMBER},
    {"$Proxy", "", .kind = NUMBER, .only_with = "org.jruby.proxy."},
    {"jruby.gen.InterfaceImpl", "", .kind = NUMBER},
    {"pycode._pyx", "", .kind = NUMBER},
    {"", "$", .kind = NUMBER, .suffix = ".", .only_with = "org.python.proxies."},
    {"", "$", .kind = NUMBER, .suffix = "$", .only_with = "nashorn.internal.scripts.Script$"},
    {"", "_", .kind = NUMBER, .suffix = ".", .only_with = "javascript.gen."},
    {"javascript.gen.c", "", .kind = NUMBER},
};
/* clang-format on */

/* The length of the separator and the id that text begins with, or 0 if the rule does not match there. */
static size_t removable_length(const struct id_rule *rule, const char *text)
{
    if (!starts_with(text, rule->separator))
        return 0;
    const char *id = text + strlen(rule->separator);
    size_t length = 0;
    while (length < MAX_ID_LENGTH && char_is_one_of(id[length], id_kinds[rule->kind].characters))
        length++;
    if (length < id_kinds[rule->kind].min_length)
        return 0;
    /* Once its own id is gone, "$ByteBuddy" may be followed by one of these words. */
    if (starts_with(id, "auxiliary") || starts_with(id, "accessor") || starts_with(id, "original"))
        return 0;
    bool ends_well = rule->suffix ? starts_with(id + length, rule->suffix)
                                  : !char_is_one_of(id[length], LETTERS_AND_DIGITS);
    return ends_well ? strlen(rule->separator) + length : 0;
}

/* Copies each byte once, so that a name with many ids takes no quadratic time. */
static void apply_rule(const struct id_rule *rule, char *name)
{
    if (rule->at_start && !starts_with(name, rule->prefix))
        return;
    if (!strstr(name, rule->prefix) || (rule->only_with && !strstr(name, rule->only_with)))
        return;
    if (rule->suffix && !strstr(name, rule->suffix))
        return;
    size_t prefix_length = strlen(rule->prefix);
    char *out = name;
    for (const char *at = name; *at;) {
        size_t removed = 0;
        if ((!rule->at_start || at == name) && starts_with(at, rule->prefix))
            removed = removable_length(rule, at + prefix_length);
        size_t kept = prefix_length;
        if (removed == 0)
            kept = char_is_one_of(*at, DIGITS) ? strspn(at, DIGITS) : 1;
        out = (char *)memmove(out, at, kept) + kept;
        at += kept + removed;
    }
    *out = '\0';
}

/* A hidden class has its address after its name: "+0x7f00" in HotSpot's symbols and in JFR, and ".0x7f00" in
 * JVMTI and, once slashes are dots, in Class.getName. Up to JDK 14 it is a hash, as in ".1831932724". Returns
 * the length of such a part at the start of text, or 0. */
static size_t address_length(const char *text, bool is_lambda)
{
    if ((text[0] != '.' && text[0] != '+') || !char_is_one_of(text[1], DIGITS))
        return 0;
    size_t length = starts_with(text + 1, "0x") ? 3 : 1;
    length += strspn(text + length, HEX_DIGITS);
    if (text[length] != '\0' && text[length] != '.')
        return 0;
    return is_lambda || length > 5 ? length : 0;
}

/* The length of an MD5 or SHA digest at the start of text, with a separator before it, or 0. Quarkus, JRuby,
 * Drools and Groovy put one in a class's name. */
static size_t digest_length(const char *text)
{
    size_t separator = char_is_one_of(text[0], "_$") ? 1 : 0;
    size_t length = strspn(text + separator, HEX_DIGITS);
    return length >= 32 ? separator + length : 0;
}

static void remove_addresses_and_digests(char *name)
{
    bool is_lambda = strstr(name, "$$Lambda") || strstr(name, "LambdaForm$");
    char *out = name;
    for (const char *at = name; *at;) {
        size_t length = address_length(at, is_lambda);
        if (length == 0 && out > name)
            length = digest_length(at);
        if (length > 0)
            at += length;
        else
            *out++ = *at++;
    }
    *out = '\0';
}

void generated_name_stabilize(char *name)
{
    if (!strpbrk(name, DIGITS "$_"))
        return;
    remove_addresses_and_digests(name);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        apply_rule(&rules[i], name);
}
