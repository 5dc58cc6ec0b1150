package shaded.opentelemetry.sdk.trace;

/** Has the name of OpenTelemetry's class, and those of its fields that the agent reads. */
public final class SdkSpan {
    public enum Kind { INTERNAL, SERVER, CLIENT }

    static final class SpanContext {
        final String traceId;
        final String spanId;
        final boolean valid;
        final boolean remote = false;

        SpanContext(long trace, long span) {
            traceId = hex(0) + hex(trace);
            spanId = hex(span);
            valid = trace != 0;
        }

        private static String hex(long number) {
            String digits = Long.toHexString(number);
            return "0000000000000000".substring(digits.length()) + digits;
        }
    }

    final SpanContext context;
    final SpanContext parentSpanContext;
    final Kind kind;
    final String name;
    boolean hasEnded;

    /** parent may be null. */
    public SdkSpan(SdkSpan parent, Kind kind, String name, long trace, long span) {
        context = new SpanContext(trace, span);
        parentSpanContext = parent == null ? new SpanContext(0, 0) : parent.context;
        this.kind = kind;
        this.name = name;
    }
}
