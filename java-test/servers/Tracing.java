import shaded.opentelemetry.context.ArrayBasedContext;
import shaded.opentelemetry.context.ThreadLocalContextStorage;
import shaded.opentelemetry.instrumentation.api.internal.HttpRouteState;
import shaded.opentelemetry.sdk.trace.SdkSpan;

/** Makes contexts as OpenTelemetry's instrumentation does. A trace and its root span have the same number. */
final class Tracing {
    /** Keeps the context of the thread's previous request, as an application's own ThreadLocal might. */
    private static final ThreadLocal<ArrayBasedContext> PREVIOUS = new ThreadLocal<>();

    private Tracing() {}

    /** The current span is a query's. route may be null. */
    static void begin(long number, String name, String route) {
        SdkSpan root = new SdkSpan(null, SdkSpan.Kind.SERVER, name, number, number);
        SdkSpan query = new SdkSpan(root, SdkSpan.Kind.CLIENT, "SELECT orders", number, -number);
        ThreadLocalContextStorage.THREAD_LOCAL_STORAGE.set(
            new ArrayBasedContext("span", query, "route", new HttpRouteState(route), "root", root));
    }

    static void end() {
        PREVIOUS.set(ThreadLocalContextStorage.THREAD_LOCAL_STORAGE.get());
        ThreadLocalContextStorage.THREAD_LOCAL_STORAGE.set(null);
    }
}
