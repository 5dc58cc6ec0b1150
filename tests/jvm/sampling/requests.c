/* The boundaries and labels of requests, on servers that time themselves. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "input/read.h"
#include "profile/model.h"
#include "profile/request/context.h"
#include "profile/request/latency.h"
#include "tests/jvm/suites.h"

#define INTERVAL_NS (10 * NS_PER_MS)
#define KIND_VALUE_END "_\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80" /* a newline and three wide characters */

enum { CLIENTS = 8, PAIRS = 24, MAX_NUMBER = 1 << 16 };

static const struct kind {
    const char *name; /* also that of its method in TimedRequests */
    const char *endpoint;
    const char *path;
} kinds[] = {
    {"orders", "GET /shop/orders/{id}", "GET /shop/orders/{id}"}, /* Spring's attribute */
    {"health", "GET /shop/health", "GET /shop/health"},           /* servlet mappings */
    {"files", "GET /shop/files/*", "GET /shop/files/{id}"},
    {"traced", "GET /shop/traced/:id", "GET /shop/traced/{id}"}, /* OpenTelemetry's route */
    {"named", "checkout {id}", "GET /shop/named/{id}"},          /* the root span's name */
    {"plain", NULL, "GET /shop/plain/{id}"},                     /* its span is named after the raw path */
    {"later", "GET /shop/later/{id}", "GET /shop/later/{id}"},   /* an asynchronous dispatch */
};

static const struct setup {
    const char *server, *threads, *logging, *flags;
    int least_jdk;
    bool uses_path;
} setups[] = {
    {"Jetty", "platform", "log4j1", "-XX:+UseParallelGC", 8, false},
    {"Tomcat", "platform", "logback", "-XX:+UseG1GC", 11, false},
    {"Tomcat", "platform", "log4j2", "-XX:+UseZGC", 17, true},
    {"Jetty", "platform", "logback", "-XX:+UseShenandoahGC", 17, true},
};

static const struct setup virtual_setups[] = {
    {"Tomcat", "virtual", "logback", "-XX:+UseShenandoahGC", 21, false},
    {"Jetty", "virtual", "log4j2", "-XX:+UseZGC -Djdk.virtualThreadScheduler.parallelism=8", 21, false},
};

struct timing {
    const struct kind *kind;
    struct range length; /* in the handler, and for the client */
    bool is_calm;        /* no collection overlapped it */
    uint32_t ticks;      /* of the kept request */
};

struct run {
    const struct setup *setup;
    struct profile *profile;
    int64_t late_ticks;
    int request_count;
    struct timing timings[MAX_NUMBER];
};

static const struct kind *kind_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

static void read_timings(struct run *run)
{
    for (const char *line = read_file("timings"); *line; line = strchr(line, '\n') + 1) {
        int64_t number = next_number(&line);
        ck_assert_int_lt(number, MAX_NUMBER);
        struct timing *timing = &run->timings[number];
        timing->kind = kind_named(++line);
        line = strchr(line, ' ');
        timing->length.min_ns = next_number(&line);
        timing->length.max_ns = next_number(&line);
        timing->is_calm = next_number(&line);
        run->request_count++;
    }
}

static struct profile *stop_and_read(struct jvm *jvm, int64_t *late_ticks)
{
    *late_ticks = number_after(attach(jvm, "status"), "\nlate ticks: ");
    attach(jvm, "stop");
    struct error err;
    struct profile *profile = profile_read("a.pb.gz", INTERVAL_NS, &err);
    ck_assert_msg(profile, "%s", err.message);
    return profile;
}

/* A late tick usually spoils one figure at most, but can spoil one for each thread. */
static void expect_no_errors(const struct run *run, int64_t errors, const char *what)
{
    if (errors > run->late_ticks && errors <= run->late_ticks * CLIENTS)
        void_test(text_of("%" PRId64 " ticks were late", run->late_ticks));
    ck_assert_msg(errors <= run->late_ticks, "%" PRId64 " %s", errors, what);
}

static const char *context_value(const char *context, const char *key)
{
    struct context_entry entry;
    return context_find(context, key, &entry) ? text_of("%.*s", (int)entry.value_length, entry.value) : NULL;
}

/* Without a route, and until a stack shows the handler, a request is named after its servlet. */
static bool is_handler(const char *endpoint)
{
    return endpoint && (find_suffix(endpoint, "$Page.doGet") || find_suffix(endpoint, "$Page"));
}

static bool is_right_endpoint(const struct run *run, const struct kind *kind, const char *endpoint)
{
    const char *expected = run->setup->uses_path ? kind->path : kind->endpoint;
    return expected ? endpoint && strcmp(endpoint, expected) == 0 : is_handler(endpoint);
}

/* The kind whose method is in the stack, or NULL. */
static const struct kind *kind_in_stack(struct profile *profile, uint32_t stack, bool *is_calm)
{
    const struct call_tree *tree = profile_tree(profile);
    const struct kind *kind = NULL;
    for (; stack != STACK_ROOT; stack = call_tree_node(tree, stack)->parent) {
        const char *function = call_tree_function(tree, stack);
        if (!kind && starts_with(function, "TimedRequests."))
            kind = kind_named(strchr(function, '.') + 1);
        if (strcmp(function, "TimedRequests.nearCollection") == 0)
            *is_calm = false;
    }
    return kind;
}

/* A request that begins just before a collection and ends just after it is never read. So near a collection
 * labels may be missing, but not wrong. */
static void expect_labelled_time(const struct run *run)
{
    int64_t calm = 0;
    int64_t right = 0;
    int64_t wrong = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(run->profile, &cursor, &sample);) {
        const char *endpoint = sample.labels.endpoint;
        if (endpoint)
            expect_not_in(endpoint, "secret");
        bool is_calm = true;
        const struct kind *kind = kind_in_stack(run->profile, sample.stack, &is_calm);
        if (!kind)
            continue;
        const char *value = context_value(sample.labels.context, "kind");
        bool has_endpoint = is_right_endpoint(run, kind, endpoint);
        bool has_value = value && strcmp(value, text_of("%s" KIND_VALUE_END, kind->name)) == 0;
        if ((endpoint && !has_endpoint && !is_handler(endpoint)) || (value && !has_value))
            wrong += (int64_t)sample.ticks;
        calm += is_calm ? (int64_t)sample.ticks : 0;
        right += is_calm && has_endpoint && has_value ? (int64_t)sample.ticks : 0;
    }
    printf("  %s, %s, %s: %" PRId64 " of %" PRId64 " ticks have their labels, and %" PRId64
           " another's; %" PRId64 " were late\n",
           run->setup->server, run->setup->threads, run->setup->flags, right, calm, wrong, run->late_ticks);
    fflush(stdout);
    ck_assert_int_gt(calm, 200);
    expect_no_errors(run, calm - calm / 100 - right, "ticks too many lack their labels");
    /* A stack and its labels are read microseconds apart. */
    expect_no_errors(run, wrong - calm / 200, "ticks too many have another request's labels");
}

/* All that a request says must be of one request. */
static void check_kept_request(struct run *run, const struct request *request)
{
    const char *number_text = context_value(request->texts[REQUEST_CONTEXT], "request");
    const char *trace_id = request->texts[REQUEST_TRACE_ID];
    if (request->boundary != BOUNDARY_HTTP || !number_text || !trace_id)
        return;
    unsigned long number = strtoul(number_text, NULL, 10);
    ck_assert_uint_lt(number, MAX_NUMBER);
    ck_assert_str_eq(trace_id, text_of("%032lx", number));
    ck_assert_str_eq(request->texts[REQUEST_SPAN_ID], text_of("%016lx", number));
    struct timing *timing = &run->timings[number];
    ck_assert_ptr_nonnull(timing->kind);
    /* A request that was read only once, while ZGC moved its objects, is named after its handler. */
    const char *endpoint = request->texts[REQUEST_ENDPOINT];
    ck_assert_msg(is_right_endpoint(run, timing->kind, endpoint) || is_handler(endpoint), "%s is called %s",
                  timing->kind->name, endpoint);
    timing->ticks += request->ticks;
}

static void expect_lengths(struct run *run)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(run->profile, LIST_OF_REQUESTS, &cursor, &request);)
        check_kept_request(run, &request);
    int slow = 0;
    int wrong = 0;
    for (const struct timing *timing = run->timings; timing < run->timings + MAX_NUMBER; timing++) {
        if (!timing->is_calm || timing->length.min_ns < 100 * NS_PER_MS)
            continue;
        int64_t length_ns = timing->ticks * INTERVAL_NS;
        slow++;
        if (length_ns >= timing->length.min_ns - 2 * INTERVAL_NS &&
            length_ns <= timing->length.max_ns + 2 * INTERVAL_NS)
            continue;
        wrong++;
        printf("  a request of %s took %" PRId64 " to %" PRId64 " ms, and has %u ticks\n", timing->kind->name,
               timing->length.min_ns / NS_PER_MS, timing->length.max_ns / NS_PER_MS, timing->ticks);
    }
    fflush(stdout);
    ck_assert_int_ge(slow, 5);
    expect_no_errors(run, wrong, "lengths are wrong");
}

/* The requests that were seen, and those that fell between the ticks. pool may be NULL for all. */
static double count_requests(const struct profile *profile, enum request_boundary boundary, const char *pool)
{
    double count = 0;
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);)
        if (row.boundary == boundary && (!pool || strcmp(row.pool, pool) == 0))
            count += row.count + row.unseen;
    return count;
}

static void record_and_check(const struct setup *setup)
{
    static struct run run;
    run.setup = setup;
    struct jvm *jvm = jvm_launch((struct launch){.flags = setup->flags});
    jvm_call(jvm, "Mdc.load %s", setup->logging);
    const char *port = text_of("%s", jvm_call(jvm, "Timed%s.start %s", setup->server, setup->threads));
    jvm_call(jvm, "TimedRequests.warmUp %s", port);
    attach(jvm, "filter=-exec-|-virt-|^qtp|^virtual,context=mdc:request,context=mdc:kind,%sfile=a.pb.gz",
           setup->uses_path ? "context=path," : "");
    /* The first lets the agent find the libraries, and the last lets it count those before it. */
    jvm_call(jvm, "TimedRequests.one %s 400", port);
    jvm_call(jvm, "TimedRequests.load %s %d %d", port, CLIENTS, PAIRS * test_env.scale);
    jvm_call(jvm, "TimedRequests.one %s 200", port);
    run.profile = stop_and_read(jvm, &run.late_ticks);
    jvm_call(jvm, "TimedRequests.write timings");
    read_timings(&run);

    expect_labelled_time(&run);
    expect_lengths(&run);
    if (strcmp(setup->server, "Tomcat") == 0 && strcmp(setup->threads, "platform") == 0)
        ck_assert_double_eq_tol(count_requests(run.profile, BOUNDARY_HTTP, NULL), run.request_count, CLIENTS);
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}

START_TEST(each_request_has_its_own_labels_and_length)
{
    record_and_check(&setups[_i]);
}
END_TEST

START_TEST(requests_on_virtual_threads_have_them_too)
{
    record_and_check(&virtual_setups[_i]);
}
END_TEST

/* Only the thread's frames lead to such a request. */
START_TEST(a_stream_of_http2_is_a_request)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Mdc.load log4j1");
    const char *port = text_of("%s", jvm_call(jvm, "Timed%s.start platform", setups[_i].server));
    attach(jvm, "filter=-exec-|^qtp,file=a.pb.gz");
    int64_t number = 0;
    for (int i = 0; i < 2; i++) { /* OpenTelemetry is loaded during the first */
        number = jvm_number(jvm, "TimedRequests.expect 400");
        run("curl -sSf --noproxy '*' --http2-prior-knowledge "
            "'http://127.0.0.1:%s/shop/orders/7?secret=%" PRId64 "'",
            port, number);
    }
    int64_t late_ticks = 0;
    struct profile *profile = stop_and_read(jvm, &late_ticks);

    int64_t ticks = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        const char *trace_id = request.texts[REQUEST_TRACE_ID];
        if (!trace_id || strtol(trace_id, NULL, 16) != number)
            continue;
        ck_assert_int_eq(request.boundary, BOUNDARY_HTTP);
        ck_assert_pstr_eq(request.texts[REQUEST_ENDPOINT], "GET /shop/orders/{id}");
        ticks += request.ticks;
    }
    ck_assert_int_gt(ticks, 0);
    ck_assert_int_ge(ticks + late_ticks, 40 - 2);
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}
END_TEST

/* The logging library is loaded after the recording has begun, and the workers have had tasks before. */
START_TEST(each_task_of_an_executor_is_counted)
{
    enum { ROUNDS = 3, SHORT_TASKS = 500, TASKS = ROUNDS * (SHORT_TASKS + 2) };
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Mdc.load log4j1");
    jvm_call(jvm, "TimedTasks.start");
    jvm_call(jvm, "TimedTasks.run 1 100");
    attach(jvm, "filter=^task-,context=mdc:request,file=a.pb.gz");
    jvm_call(jvm, "Mdc.load logback");
    jvm_call(jvm, "TimedTasks.run %d %d", ROUNDS, SHORT_TASKS);
    ck_assert_str_eq(jvm_call(jvm, "Mdc.unload"), "true");
    int64_t late_ticks = 0;
    struct profile *profile = stop_and_read(jvm, &late_ticks);

    ck_assert_double_eq(count_requests(profile, BOUNDARY_TASK, "task-fixed"), TASKS);
    ck_assert_double_eq(count_requests(profile, BOUNDARY_TASK, "task-scheduled"), TASKS);
    int last_tasks = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        const char *number = context_value(request.texts[REQUEST_CONTEXT], "request");
        if (number && strtol(number, NULL, 10) >= TASKS - 2) {
            last_tasks++;
            ck_assert_int_ge(request.ticks + late_ticks, 60 - 2);
        }
    }
    ck_assert_int_eq(last_tasks, 2 * 2);
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}
END_TEST

Suite *requests_suite(void)
{
    Suite *suite = suite_create("requests");
    int count = 0;
    while (count < COUNT_OF(setups) && setups[count].least_jdk <= test_env.jdk_version)
        count++;
    add_loop_test(suite, each_request_has_its_own_labels_and_length, count);
    if (test_env.jdk_version >= 21)
        add_loop_test(suite, requests_on_virtual_threads_have_them_too, COUNT_OF(virtual_setups));
    add_loop_test(suite, a_stream_of_http2_is_a_request, test_env.jdk_version >= 11 ? 2 : 1);
    add_test(suite, each_task_of_an_executor_is_counted);
    return suite;
}
