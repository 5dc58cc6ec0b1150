package shaded.opentelemetry.context;

/** Has the name and the field of OpenTelemetry's class. Debian has no package of that library. */
public final class ArrayBasedContext {
    final Object[] entries;

    public ArrayBasedContext(Object... keysAndValues) {
        entries = keysAndValues;
    }
}
