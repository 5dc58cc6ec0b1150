import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.ProtocolHandler;
import org.apache.tomcat.SimpleInstanceManager;

/** Embedded Tomcat on loopback, with one servlet. */
final class TomcatServer {
    private TomcatServer() {}

    private static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;
        private final transient Consumer<String> handler;

        Page(Consumer<String> handler) {
            this.handler = handler;
        }

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            handler.accept(request.getRequestURI());
            response.getWriter().print("ok");
        }
    }

    /** The handler gets each request's path. Without workers, Tomcat makes its own. Returns the port. */
    static int start(Executor workers, Consumer<String> handler) throws LifecycleException {
        Tomcat tomcat = create();
        if (workers != null) {
            tomcat.getConnector().getProtocolHandler().setExecutor(workers);
        }
        return serve(tomcat, new Page(handler));
    }

    /** With useVirtualThreads. Tomcat's own executor for them is passed through wrapper. */
    static int startVirtual(UnaryOperator<Executor> wrapper, Consumer<String> handler)
        throws LifecycleException {
        Tomcat tomcat = create();
        tomcat.getConnector().setProperty("useVirtualThreads", "true");
        int port = serve(tomcat, new Page(handler));
        ProtocolHandler protocol = tomcat.getConnector().getProtocolHandler();
        protocol.setExecutor(wrapper.apply(protocol.getExecutor()));
        return port;
    }

    static Tomcat create() {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", Loopback.ADDRESS);
        return tomcat;
    }

    /** Starts a Tomcat from create, and returns its port. */
    static int serve(Tomcat tomcat, HttpServlet page) throws LifecycleException {
        // Tomcat.addContext and the default instance manager need annotations that are in another package.
        StandardContext context = new StandardContext();
        context.setPath("");
        context.addLifecycleListener(event -> context.setConfigured(true));
        context.setInstanceManager(new SimpleInstanceManager());
        tomcat.getHost().addChild(context);
        Tomcat.addServlet(context, "page", page).addMapping("/");
        tomcat.start();
        Threads.start("await", tomcat.getServer()::await);
        return tomcat.getConnector().getLocalPort();
    }

    static void startStuck() throws Exception {
        Loopback.stick(start(null, path -> Stuck.inTake("tomcat")));
    }
}
