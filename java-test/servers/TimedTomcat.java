import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Wrapper;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http2.Http2Protocol;
import org.apache.tomcat.SimpleInstanceManager;

/** Serves {@link TimedRequests} with Tomcat. */
final class TimedTomcat {
    private TimedTomcat() {}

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
    static int start(String threads) throws LifecycleException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", Loopback.ADDRESS);
        tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
        tomcat.getConnector().setProperty("useVirtualThreads", String.valueOf(threads.equals("virtual")));
        tomcat.getConnector().addUpgradeProtocol(new Http2Protocol());
        StandardContext context = new StandardContext();
        context.setPath(TimedRequests.CONTEXT_PATH);
        context.addLifecycleListener(event -> context.setConfigured(true));
        context.setInstanceManager(new SimpleInstanceManager());
        tomcat.getHost().addChild(context);
        Wrapper page = Tomcat.addServlet(context, "page", new Page());
        page.setAsyncSupported(true);
        for (String mapping : new String[] {"/", "/health", "/files/*"}) {
            page.addMapping(mapping);
        }
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }
}
