#include "jvmti/request/endpoint.h"

#include "base/text.h"
#include "jvmti/request/label_text.h"

static void append(struct endpoint *endpoint, const char *text)
{
    append_text(endpoint->text, sizeof endpoint->text, text);
}

/* A client can send any word as a method, so only the standard ones are kept. */
static void begin(struct endpoint *endpoint, enum jvm_endpoint_kind kind, const char *method)
{
    static const char *const methods[] = {"GET",     "POST",  "PUT",     "DELETE", "HEAD",
                                          "OPTIONS", "PATCH", "CONNECT", "TRACE",  "QUERY"};
    endpoint->kind = kind;
    endpoint->text[0] = '\0';
    if (!*method)
        return;
    const char *known = "OTHER";
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(method, methods[i]) == 0)
            known = methods[i];
    append(endpoint, known);
    append(endpoint, " ");
}

/* "42", "ord-90210", "ann@example.com" and a UUID are ids. "v2", "oauth2" and "2fa" are not. */
static bool is_id(const char *word, size_t length)
{
    enum { MAX_NAME_BYTES = 40, MAX_NAME_DIGITS = 2, MIN_HEX_BYTES = 16 };
    size_t digits = 0;
    size_t hex_digits = 0;
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '@' || word[i] == '%' || word[i] == '=')
            return true;
        digits += word[i] >= '0' && word[i] <= '9';
        hex_digits += char_is_one_of(word[i], HEX_DIGITS "-");
    }
    if (digits > MAX_NAME_DIGITS || length > MAX_NAME_BYTES)
        return true;
    if (hex_digits == length && length >= MIN_HEX_BYTES)
        return true;
    return digits > 0 && digits == length;
}

/* Appends text, with "{id}" for each id between the separators. A path's parameters, such as
 * ";jsessionid=1", are left out. */
static void append_folded(struct endpoint *endpoint, const char *text, const char *separators)
{
    while (*text) {
        char word[JVM_ENDPOINT_BYTES + 1];
        size_t length = strcspn(text, separators);
        size_t kept = strcspn(text, ";") < length ? strcspn(text, ";") : length;
        if (kept >= JVM_ENDPOINT_BYTES || is_id(text, kept)) {
            kept = sizeof "{id}" - 1;
            memcpy(word, "{id}", kept);
        } else {
            memcpy(word, text, kept);
        }
        text += length;
        word[kept] = *text;
        word[kept + 1] = '\0';
        append(endpoint, word);
        text += *text != '\0';
    }
}

void endpoint_from_path(struct endpoint *endpoint, const char *method, const char *path)
{
    if (endpoint->kind >= JVM_ENDPOINT_PATH || !*path)
        return;
    begin(endpoint, JVM_ENDPOINT_PATH, method);
    append_folded(endpoint, path, "/");
}

void endpoint_from_route(struct endpoint *endpoint, const char *method, const char *route)
{
    if (endpoint->kind >= JVM_ENDPOINT_ROUTE || !*route)
        return;
    begin(endpoint, JVM_ENDPOINT_ROUTE, method);
    append(endpoint, route);
}

/* Some instrumentation names a span after the raw path or URL, and a server span without a route is named
 * "GET" or "HTTP GET". gRPC's "shop.Orders/List" is a good name. */
static bool is_telling_span_name(const char *name)
{
    if (name[0] == '/' || strstr(name, " /") || strstr(name, ":/") || strchr(name, '?'))
        return false;
    if (strchr(name, '/') != strrchr(name, '/'))
        return false;
    return name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_ ")] != '\0';
}

void endpoint_from_span_name(struct endpoint *endpoint, const char *name)
{
    if (endpoint->kind >= JVM_ENDPOINT_SPAN || !is_telling_span_name(name))
        return;
    begin(endpoint, JVM_ENDPOINT_SPAN, "");
    append_folded(endpoint, name, " /");
}

/* Whether a framework chooses the handler. */
static bool is_dispatcher(const char *servlet_class)
{
    static const char *const parts[] = {"Dispatcher", "jersey.",   "resteasy.", ".cxf.",  "FacesServlet",
                                        ".vaadin.",   ".restlet.", ".wicket.",  ".camel."};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(servlet_class, parts[i]))
            return true;
    return false;
}

void endpoint_from_servlet(struct endpoint *endpoint, const char *method, const char *context_path,
                           const char *mapping, const char *servlet_class)
{
    bool names_path = mapping[0] == '/' && strcmp(mapping, "/") != 0 && strcmp(mapping + 1, "*") != 0;
    if (!*servlet_class || endpoint->kind >= JVM_ENDPOINT_ROUTE)
        return;
    endpoint->has_servlet = true;
    if (names_path && !is_dispatcher(servlet_class)) {
        begin(endpoint, JVM_ENDPOINT_ROUTE, method);
        append(endpoint, context_path);
        append(endpoint, mapping);
    } else if (endpoint->kind == JVM_ENDPOINT_NONE) {
        const char *dot = strrchr(servlet_class, '.');
        begin(endpoint, JVM_ENDPOINT_DISPATCHER, "");
        append(endpoint, dot ? dot + 1 : servlet_class);
    }
}
