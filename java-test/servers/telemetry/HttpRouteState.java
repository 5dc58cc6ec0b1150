package shaded.opentelemetry.instrumentation.api.internal;

/** Has the name and the fields of the class in which OpenTelemetry's Java agent keeps the route. */
public final class HttpRouteState {
    final String method = "GET";
    final String route;

    public HttpRouteState(String route) {
        this.route = route;
    }
}
