/* The default rule for pools' names, on the thread names of common servers and libraries. */
#include <stdlib.h>

#include "filter/pool_name.h"
#include "tests/unit/support/fixtures.h"

#define UUID "3f2b8c1e-9d4a-4e6b-8a7c-5d1e0f9b2c47"

static const struct {
    const char *thread;
    const char *pool;
} names[] = {
    /* The numbers that tell pools apart stay. */
    {"http-nio-8443-exec-12", "http-nio-8443-exec-*"},
    {"http-nio-48080-exec-1234567", "http-nio-48080-exec-*"},
    {"pool-2-thread-17", "pool-2-thread-*"},
    {"worker-2-thread-17", "worker-2-thread-*"},
    {"ForkJoinPool-3-worker-1", "ForkJoinPool-3-worker-*"},
    {"nioEventLoopGroup-3-8", "nioEventLoopGroup-3-*"},
    {"XNIO-2 task-14", "XNIO-2 task-*"},
    {"XNIO-1 I/O-3", "XNIO-1 I/O-*"},
    {"KafkaListenerEndpointContainer#2-0-C-1", "KafkaListenerEndpointContainer#2-0-C-*"},
    {"elasticsearch[node-1][write][T#3]", "elasticsearch[node-1][write][T#*]"},
    {"Log4j2-TF-1-AsyncLogger-2", "Log4j2-TF-1-AsyncLogger-*"},
    {"s3-transfer-b2b-ec2-facade-4", "s3-transfer-b2b-ec2-facade-*"},
    {"vert.x-eventloop-thread-0", "vert.x-eventloop-thread-*"},
    {"shop-akka.actor.default-dispatcher-5", "shop-akka.actor.default-dispatcher-*"},
    {"CompactionExecutor:12", "CompactionExecutor:*"},
    {"Cache::add-3", "Cache::add-*"},
    {"DRDAConnThread_3", "DRDAConnThread_*"},
    {"HikariPool-1 housekeeper", "HikariPool-* housekeeper"},
    {"H2 TCP Server (tcp://localhost:9092) thread-3", "H2 TCP Server (tcp://localhost:9092) thread-*"},
    {"IPC Server listener on 8020", "IPC Server listener on *"},
    {"main", "main"},
    /* Hashes, UUIDs and other ids */
    {"qtp1450495309-17", "qtp*-*"},
    {"qtp1450495309-17-acceptor-0@7d950a72-ServerConnector@352fbb0{HTTP/1.1, (http/1.1)}{0.0.0.0:8080}",
     "qtp*-*-acceptor-*@*-ServerConnector@*{HTTP/1.1, (http/1.1)}{*:*}"},
    {"job-" UUID, "job-*"},
    {"worker" UUID "reader", "worker*reader"},
    {"job-00000000-0000-0000-0000-00000000000a", "job-*"},
    {"orders-" UUID "-StreamThread-2", "orders-*-StreamThread-*"},
    {"http-nio-8080-exec-3-" UUID, "http-nio-8080-exec-*-*"},
    {"http-12 GET /cart trace=4fd45589af3ed", "http-* GET /cart trace=*"},
    {"cluster-ClusterId{value='65a1f0c2e4b0d93a7c5e1b2f'}-db:27017", "cluster-ClusterId{value='*'}-db:*"},
    {"upload-01HF7YAT00Q2M9ZK4X8RW5B3NC-2", "upload-*-*"},
    {"Session 0x100a3f2c0001 sender 2", "Session * sender *"},
    {"LeaseRenewer DFSClient_NONMAPREDUCE_-1846302217_1", "LeaseRenewer DFSClient_NONMAPREDUCE_*_*"},
    /* Addresses */
    {"RMI TCP Connection(12345)-10.0.0.7", "RMI TCP Connection(*)-*"},
    {"ActiveMQ Transport: tcp:///127.0.0.1:36196@61616", "ActiveMQ Transport: tcp:///*:*@*"},
    {"MessagingService-Incoming-/10.2.0.31", "MessagingService-Incoming-/*"},
    {"LearnerHandler-/0:0:0:0:0:0:0:1:41234", "LearnerHandler-/*:*"},
    {"AMQP Connection [fe80::1c2d]:5672", "AMQP Connection [*]:*"},
    {"http-nio-10.0.0.7-8080-exec-1", "http-nio-*-8080-exec-*"},
    /* Counters that are not the last number */
    {"Executor task launch worker for task 12.0 in stage 3.1 (TID 912)",
     "Executor task launch worker for task *.* in stage *.* (TID *)"},
    {"Source: orders -> Map (3/30)#0", "Source: orders -> Map (*/*)#*"},
    {"DefaultDispatcher-worker-3 @coroutine#42", "DefaultDispatcher-worker-* @coroutine#*"},
    {"http-nio-8080-exec-3 GET /orders/17/items/4", "http-nio-8080-exec-* GET /orders/*/items/*"},
    {"elasticsearch[es][[logs][3]: Lucene Merge Thread #5]",
     "elasticsearch[es][[logs][*]: Lucene Merge Thread #*]"},
};

/* The port is the last number of these, so earlier releases did not store it. */
static const struct {
    const char *thread;
    const char *pool;
} names_with_ports[] = {
    {"IPC Server handler 3 on default port 8020", "IPC Server handler * on default port 8020"},
    {"IPC Server handler 3 on 50070", "IPC Server handler * on 50070"},
    {"Socket Reader #1 for port 8020", "Socket Reader #* for port 8020"},
    {"RpcServer.Fifo.handler=29,queue=2,port=16020", "RpcServer.Fifo.handler=*,queue=*,port=16020"},
};

static void assert_pool(const char *thread, const char *pool)
{
    char *name = strdup(thread);
    pool_name_from_thread(name);
    ck_assert_str_eq(name, pool);
    free(name);
}

START_TEST(ids_and_counters_become_stars)
{
    assert_pool(names[_i].thread, names[_i].pool);
    assert_pool(names[_i].pool, names[_i].pool);
}
END_TEST

START_TEST(a_name_with_only_its_last_number_replaced_gives_the_same_pool)
{
    char *name = strdup(names[_i].thread);
    size_t end = strlen(name);
    while (end > 0 && !strchr("0123456789", name[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && strchr("0123456789", name[start - 1]))
        start--;
    if (start < end) {
        name[start] = '*';
        memmove(name + start + 1, name + end, strlen(name + end) + 1);
    }
    assert_pool(name, names[_i].pool);
    free(name);
}
END_TEST

START_TEST(a_port_after_a_counter_stays)
{
    assert_pool(names_with_ports[_i].thread, names_with_ports[_i].pool);
    assert_pool(names_with_ports[_i].pool, names_with_ports[_i].pool);
}
END_TEST

static Suite *pool_name_suite(void)
{
    TCase *tests = tcase_create("pool_name");
    tcase_add_loop_test(tests, ids_and_counters_become_stars, 0, COUNT_OF(names));
    tcase_add_loop_test(tests, a_name_with_only_its_last_number_replaced_gives_the_same_pool, 0,
                        COUNT_OF(names));
    tcase_add_loop_test(tests, a_port_after_a_counter_stays, 0, COUNT_OF(names_with_ports));
    Suite *suite = suite_create("pool_name");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(pool_name_suite);
}
