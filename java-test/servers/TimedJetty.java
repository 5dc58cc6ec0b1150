import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import javax.servlet.DispatcherType;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.http2.server.HTTP2CServerConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Serves {@link TimedRequests} with Jetty. */
final class TimedJetty {
    private TimedJetty() {}

    private static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            if (request.getRequestURI().contains("/later/")
                && request.getDispatcherType() != DispatcherType.ASYNC) {
                request.startAsync().dispatch();
                return;
            }
            TimedRequests.handle(request.getQueryString(), request::setAttribute);
            response.getOutputStream().write('~');
        }
    }

    /** threads is "platform" or "virtual". Returns the port. */
    static int start(String threads) throws Exception {
        Executor executor = null;
        if (threads.equals("virtual")) {
            executor = (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        }
        Server server = new Server();
        ServerConnector connector = new ServerConnector(server, executor, null, null, 1, 1,
            new HttpConnectionFactory(), new HTTP2CServerConnectionFactory(new HttpConfiguration()));
        connector.setHost(Loopback.ADDRESS);
        server.addConnector(connector);
        ServletContextHandler context = new ServletContextHandler();
        context.setContextPath(TimedRequests.CONTEXT_PATH);
        ServletHolder page = new ServletHolder(new Page());
        page.setAsyncSupported(true);
        for (String mapping : new String[] {"/", "/health", "/files/*"}) {
            context.addServlet(page, mapping);
        }
        server.setHandler(context);
        server.start();
        return connector.getLocalPort();
    }
}
