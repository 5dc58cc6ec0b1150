import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.SimpleInstanceManager;

/** Embedded Tomcat on loopback, with a delay planted in its one servlet, and clients for it. */
final class TomcatServer {
    private static final Tomcat TOMCAT = new Tomcat();
    private static final AtomicLong DELAYED_NS = new AtomicLong();

    private TomcatServer() {}

    private static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            plantedDelay();
            response.getWriter().print("ok");
        }
    }

    private static void plantedDelay() {
        long start = System.nanoTime();
        Threads.parkUntil(Threads.inAbout(20 * Threads.MS));
        DELAYED_NS.addAndGet(System.nanoTime() - start);
    }

    /** The pool has that many threads from the start. */
    static void start(int threads) throws LifecycleException {
        TOMCAT.setBaseDir("tomcat");
        TOMCAT.setPort(0);
        TOMCAT.getConnector().setProperty("address", "127.0.0.1");
        TOMCAT.getConnector().setProperty("minSpareThreads", Integer.toString(threads));
        TOMCAT.getConnector().setProperty("maxThreads", Integer.toString(threads));
        // Tomcat.addContext and the default instance manager need annotations that are in another package.
        StandardContext context = new StandardContext();
        context.setPath("");
        context.addLifecycleListener(event -> context.setConfigured(true));
        context.setInstanceManager(new SimpleInstanceManager());
        TOMCAT.getHost().addChild(context);
        Tomcat.addServlet(context, "page", new Page()).addMapping("/");
        TOMCAT.start();
    }

    /** Each client makes that many requests. Returns the nanoseconds that they spent in the delay. */
    static long load(int clients, int requests) throws InterruptedException {
        DELAYED_NS.set(0);
        Thread[] threads = new Thread[clients];
        for (int i = 0; i < clients; i++) {
            threads[i] = Threads.start("client-" + i, () -> fetch(requests));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return DELAYED_NS.get();
    }

    private static void fetch(int requests) throws IOException {
        URI page = URI.create("http://127.0.0.1:" + TOMCAT.getConnector().getLocalPort() + "/");
        for (int i = 0; i < requests; i++) {
            try (InputStream in = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                in.readAllBytes();
            }
        }
    }

    static void stop() throws LifecycleException {
        TOMCAT.stop();
        TOMCAT.destroy();
    }
}
