import bench.Commands;
import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.EOFException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;

/**
 * The workload of bench.TomcatCase: Tomcat with its defaults, and a page of a customer's orders. A request
 * queries H2 through HikariCP, calls a bench.Backend over a socket, and renders HTML. Its parameter "wait" is
 * the backend's mean delay in milliseconds. The argument is the backend's port. Each command waits until the
 * workers are idle, and answers with Tomcat's port if it is "port", or else with the milliseconds that the
 * JIT has compiled for.
 */
public final class OrderHistory extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final int CUSTOMERS = 200;
    private static final int ORDERS_PER_CUSTOMER = 100;

    private static final HikariDataSource DATABASE = new HikariDataSource();
    private static final ThreadLocal<Socket> BACKEND = new ThreadLocal<>();

    private final int backendPort;

    private static final class Order {
        final int id;
        final String item;
        final BigDecimal price;

        Order(ResultSet row) throws SQLException {
            id = row.getInt("id");
            item = row.getString("item");
            price = row.getBigDecimal("price");
        }
    }

    private OrderHistory(int backendPort) {
        this.backendPort = backendPort;
    }

    public static void main(String[] args) throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        fillDatabase();
        Tomcat tomcat = TomcatServer.create();
        // wrk opens all its connections at once, and each that does not fit would lose a second.
        tomcat.getConnector().setProperty("acceptCount", "1024");
        int port = TomcatServer.serve(tomcat, new OrderHistory(Integer.parseInt(args[0])));
        Commands.serve(command -> {
            awaitIdle((ThreadPoolExecutor) tomcat.getConnector().getProtocolHandler().getExecutor());
            return command.equals("port")
                ? port
                : ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        });
        System.exit(0); // some of Tomcat's threads are not daemons
    }

    private static void awaitIdle(ThreadPoolExecutor workers) throws InterruptedException {
        do {
            Thread.sleep(5);
        } while (workers.getSubmittedCount() > 0);
    }

    private static void fillDatabase() throws SQLException {
        DATABASE.setJdbcUrl("jdbc:h2:mem:history");
        try (Connection connection = DATABASE.getConnection(); Statement sql = connection.createStatement()) {
            sql.execute(
                "CREATE TABLE orders (id INT PRIMARY KEY, customer INT, item VARCHAR, price DECIMAL(8, 2))");
            sql.execute("CREATE INDEX by_customer ON orders (customer)");
            sql.execute("INSERT INTO orders SELECT X, MOD(X, " + CUSTOMERS + "), 'Nuts & bolts ' || X,"
                + " MOD(X * 7919, 10007) / 100.0 FROM SYSTEM_RANGE(1, " + CUSTOMERS * ORDERS_PER_CUSTOMER
                + ")");
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException, ServletException {
        List<Order> orders = load(ThreadLocalRandom.current().nextInt(CUSTOMERS));
        callBackend(Integer.parseInt(request.getParameter("wait")));
        response.setContentType("text/html;charset=UTF-8");
        response.getWriter().print(render(orders));
    }

    private static List<Order> load(int customer) throws ServletException {
        try (Connection connection = DATABASE.getConnection();
             PreparedStatement query =
                 connection.prepareStatement("SELECT * FROM orders WHERE customer = ? ORDER BY price")) {
            query.setInt(1, customer);
            List<Order> orders = new ArrayList<>();
            for (ResultSet rows = query.executeQuery(); rows.next();) {
                orders.add(new Order(rows));
            }
            return orders;
        } catch (SQLException e) {
            throw new ServletException(e);
        }
    }

    /** Each worker keeps a connection. Random delays keep the workers out of step. */
    private void callBackend(int meanMs) throws IOException {
        Socket socket = BACKEND.get();
        if (socket == null) {
            socket = new Socket(Proxy.NO_PROXY);
            socket.connect(new InetSocketAddress(Loopback.ADDRESS, backendPort));
            BACKEND.set(socket);
        }
        socket.getOutputStream().write(meanMs / 2 + ThreadLocalRandom.current().nextInt(meanMs + 1));
        if (socket.getInputStream().read() < 0) {
            throw new EOFException("the backend has closed the connection");
        }
    }

    private static String render(List<Order> orders) {
        StringBuilder html = new StringBuilder("<table>\n");
        for (Order order : orders) {
            html.append(String.format(Locale.ROOT, "<tr><td>%d<td>%s<td>%,.2f%n", order.id,
                order.item.replace("&", "&amp;"), order.price));
        }
        return html.append("</table>\n").toString();
    }
}
