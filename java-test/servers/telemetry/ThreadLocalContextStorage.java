package shaded.opentelemetry.context;

/** See {@link ArrayBasedContext}. */
public final class ThreadLocalContextStorage {
    public static final ThreadLocal<ArrayBasedContext> THREAD_LOCAL_STORAGE = new ThreadLocal<>();

    private ThreadLocalContextStorage() {}
}
