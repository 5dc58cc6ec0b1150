#include "analysis/site/frame_origin.h"

#include <string.h>

#include "base/jdk_names.h"

/* In these lists, each entry ends with a space. */
static const char synthetic_parts[] = "$$Lambda .access$ $$FastClassBy $$SpringCGLIB$$FastClass .CGLIB$ ";
static const char synthetic_prefixes[] =
    "[ java.lang.invoke. java.lang.reflect. jdk.internal.reflect. sun.reflect. "
    "org.codehaus.groovy.runtime.callsite. org.codehaus.groovy.vmplugin. ";
static const char proxy_parts[] = "$Proxy $$Enhancer $$SpringCGLIB $HibernateProxy $ByteBuddy $MockitoMock "
                                  "_$$_ _ClientProxy. _Subclass. $Intercepted. ";

static const char jdk_io_prefixes[] =
    "java.io. java.net.Socket java.net.ServerSocket. java.net.PlainSocketImpl. "
    "java.net.AbstractPlainSocketImpl. "
    "java.net.Inet java.net.Datagram java.nio.channels. java.nio.file. sun.nio. java.lang.Object.wait "
    "java.lang.Thread.sleep sun.misc.Unsafe. jdk.internal.misc.Unsafe. java.util.concurrent.locks. "
    "java.util.concurrent.ForkJoinPool.managedBlock java.util.concurrent.ForkJoinPool.unmanagedBlock ";
static const char libc_files[] = "libc.so libc- libpthread ld-linux ld-musl [vdso] ";

/* A copy of a library, under the package of the product that uses it. */
static const char shaded_parts[] = ".shaded. .thirdparty. .repackaged. .relocated. ";

static const char framework_prefixes[] =
    /* Languages */
    "kotlin. kotlinx. scala. groovy. org.codehaus. clojure. org.jruby. "
    /* Servers and frameworks */
    "org.apache.catalina. org.apache.coyote. org.apache.tomcat. org.apache.commons. org.apache.logging. "
    "org.apache.log4j. org.apache.http. org.apache.hc. org.apache.thrift. "
    "jakarta. org.eclipse.jetty. org.eclipse.microprofile. io.netty. io.undertow. org.xnio. "
    "org.jboss. org.wildfly. org.glassfish. org.springframework. io.quarkus. io.smallrye. io.micronaut. "
    "io.helidon. io.vertx. io.dropwizard. io.javalin. io.ktor. play.api. play.core. akka. reactor. "
    "io.reactivex. rx. cats. zio. com.lmax. org.jctools. org.quartz. org.junit. org.testng. com.sun. ";

static const char library_prefixes[] =
    "org.apache. "
    /* Databases */
    "com.zaxxer. com.mchange. com.alibaba.druid. io.agroal. org.h2. org.hsqldb. org.postgresql. com.mysql. "
    "org.mariadb. oracle. com.microsoft.sqlserver. com.ibm.db2. org.sqlite. com.clickhouse. io.r2dbc. "
    "org.hibernate. org.eclipse.persistence. org.jooq. org.jdbi. org.mybatis. org.flywaydb. liquibase. "
    "com.mongodb. org.bson. redis.clients. io.lettuce. org.redisson. com.datastax. org.elasticsearch.client. "
    "co.elastic. org.opensearch.client. com.hazelcast. org.infinispan. org.ehcache. net.sf.ehcache. "
    "net.spy.memcached. org.rocksdb. "
    /* Clients */
    "okhttp3. okio. retrofit2. feign. org.asynchttpclient. io.grpc. com.rabbitmq. io.nats. com.amazonaws. "
    "software.amazon. com.azure. com.google.api. com.google.cloud. io.github.resilience4j. "
    "com.netflix.hystrix. "
    /* Logging and monitoring */
    "org.slf4j. ch.qos.logback. net.logstash. io.micrometer. io.prometheus. com.codahale.metrics. "
    "io.opentelemetry. datadog. com.newrelic. io.sentry. "
    /* Utilities */
    "com.google.common. com.google.gson. com.google.protobuf. com.google.inject. com.fasterxml. "
    "tools.jackson. "
    "com.github.benmanes. com.esotericsoftware. org.yaml. org.json. org.joda. org.bouncycastle. "
    "org.conscrypt. "
    "org.xerial. net.jpountz. com.github.luben. org.thymeleaf. freemarker. org.aspectj. net.bytebuddy. "
    "net.sf.cglib. javassist. org.objectweb. ";

static const char worker_loops[] =
    "java.util.concurrent.ThreadPoolExecutor.runWorker java.util.concurrent.ForkJoinPool.runWorker "
    "java.util.TimerThread.mainLoop org.apache.tomcat.util.threads.ThreadPoolExecutor.runWorker "
    "org.eclipse.jetty.util.thread.QueuedThreadPool$ io.netty.util.concurrent.SingleThreadEventExecutor$ "
    "org.jboss.threads.EnhancedQueueExecutor$ThreadBody. "
    "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker. ";

static const struct {
    const char *name;
    const char *prefixes;
} io_operations[] = {
    {"socket read",
     "java.net.SocketInputStream. java.net.Socket$SocketInputStream. sun.nio.ch.NioSocketImpl.read "
     "sun.nio.ch.SocketChannelImpl.read sun.nio.ch.SocketChannelImpl.blockingRead "
     "sun.nio.ch.SocketInputStream. sun.nio.ch.SocketAdaptor$SocketInputStream. "
     "sun.nio.ch.SocketDispatcher.read java.net.DatagramSocket.receive "
     "sun.nio.ch.DatagramChannelImpl.receive "},
    {"socket write", "java.net.SocketOutputStream. java.net.Socket$SocketOutputStream. "
                     "sun.nio.ch.NioSocketImpl.write sun.nio.ch.SocketChannelImpl.write "
                     "sun.nio.ch.SocketChannelImpl.blockingWrite sun.nio.ch.SocketDispatcher.write "},
    {"socket connect", "java.net.Socket.connect java.net.PlainSocketImpl.socketConnect "
                       "sun.nio.ch.NioSocketImpl.connect sun.nio.ch.SocketChannelImpl.connect "
                       "sun.nio.ch.SocketChannelImpl.blockingConnect sun.nio.ch.Net.connect "},
    {"socket accept", "java.net.ServerSocket.accept java.net.PlainSocketImpl.socketAccept "
                      "sun.nio.ch.ServerSocketChannelImpl.accept sun.nio.ch.Net.accept "},
    {"select",
     "sun.nio.ch.SelectorImpl.select sun.nio.ch.EPoll.wait sun.nio.ch.EPollArrayWrapper.epollWait "},
    {"DNS lookup", "java.net.Inet4AddressImpl. java.net.Inet6AddressImpl. "},
    {"file read",
     "java.io.FileInputStream.read java.io.RandomAccessFile.read sun.nio.ch.FileChannelImpl.read "},
    {"file write", "java.io.FileOutputStream.write java.io.RandomAccessFile.write "
                   "sun.nio.ch.FileChannelImpl.write "},
    {"file sync",
     "java.io.FileDescriptor.sync sun.nio.ch.FileChannelImpl.force java.nio.MappedByteBuffer.force "},
    {"file lock", "sun.nio.ch.FileChannelImpl.lock "},
};

static bool starts_with_any(const char *text, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if (*text == *list && strncmp(text, list, (size_t)(end - list)) == 0)
            return true;
    return false;
}

static bool contains_any(const char *text, const char *list)
{
    size_t length = strlen(text);
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if (memmem(text, length, list, (size_t)(end - list)))
            return true;
    return false;
}

bool is_native_frame(const char *function, const char *file)
{
    const char *ending = strrchr(file, '.');
    bool in_library = strstr(file, ".so.") || (ending && strcmp(ending, ".so") == 0);
    return *function != '[' && (in_library || !strchr(function, '.') || contains_any(function, ":: +0x "));
}

enum frame_origin frame_origin_of(const char *function, const char *file)
{
    if (is_native_frame(function, file))
        return starts_with_any(file, libc_files) ? ORIGIN_JDK_IO : ORIGIN_NATIVE;
    if (starts_with_any(function, synthetic_prefixes) || contains_any(function, synthetic_parts))
        return ORIGIN_SYNTHETIC;
    if (contains_any(function, proxy_parts))
        return ORIGIN_PROXY;
    if (starts_with_any(function, jdk_io_prefixes))
        return ORIGIN_JDK_IO;
    if (is_jdk_function(function))
        return ORIGIN_JDK;
    if (is_framework(function) || starts_with_any(function, library_prefixes))
        return ORIGIN_LIBRARY;
    return ORIGIN_APPLICATION;
}

bool is_framework(const char *function)
{
    return starts_with_any(function, framework_prefixes) || contains_any(function, shaded_parts);
}

bool is_worker_loop(const char *function)
{
    return starts_with_any(function, worker_loops);
}

unsigned io_operation_of(const char *function)
{
    for (unsigned i = 0; i < sizeof io_operations / sizeof *io_operations; i++)
        if (starts_with_any(function, io_operations[i].prefixes))
            return i + 1;
    return 0;
}

const char *io_operation_name(unsigned operation)
{
    return io_operations[operation - 1].name;
}
