import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.DataSourceConnectionFactory;
import org.apache.commons.dbcp2.PoolableConnection;
import org.apache.commons.dbcp2.PoolableConnectionFactory;
import org.apache.commons.dbcp2.PoolingDataSource;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Pools of four connections that are all in use, and threads named "w-..." that wait for one. */
final class Borrowers {
    static final int SIZE = 4;
    private static final int HOT_CALLS = 10_000;
    private static final ThreadLocal<Map<Object, Object>> RESOURCES = ThreadLocal.withInitial(HashMap::new);
    private static final LongAdder QUICK_NS = new LongAdder();
    private static final LongAdder SLOW_NS = new LongAdder();

    private Borrowers() {}

    /** A driver's object that does nothing, except that a statement's execute stays for ever. */
    private static <T> T stub(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
            Borrowers.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                Class<?> result = method.getReturnType();
                if (method.getName().equals("execute")) {
                    Awaited.stay();
                }
                if (method.getName().equals("equals")) {
                    return proxy == arguments[0];
                }
                if (result == boolean.class) {
                    return !method.getName().equals("isClosed");
                }
                if (result == int.class) {
                    return 0;
                }
                return result.isInterface() ? stub(result) : null;
            }));
    }

    static DataSource hikari() {
        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(stub(DataSource.class));
        pool.setMaximumPoolSize(SIZE);
        pool.setConnectionTimeout(3_600_000);
        return pool;
    }

    static DataSource dbcp() {
        PoolableConnectionFactory factory =
            new PoolableConnectionFactory(new DataSourceConnectionFactory(stub(DataSource.class)), null);
        GenericObjectPool<PoolableConnection> pool = new GenericObjectPool<>(factory);
        pool.setMaxTotal(SIZE);
        factory.setPool(pool);
        return new PoolingDataSource<>(pool);
    }

    private static void hold(DataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            Awaited.stay();
            connection.commit();
        }
    }

    /** Keeps only the statement. */
    private static void query(DataSource pool) throws SQLException {
        Statement statement = pool.getConnection().createStatement();
        statement.execute("");
    }

    /** Named as in Spring, which keeps a transaction's connection in a map in a ThreadLocal. */
    private static final class ConnectionHolder { Connection currentConnection; }

    private static void begin(DataSource pool) throws SQLException {
        ConnectionHolder holder = new ConnectionHolder();
        holder.currentConnection = pool.getConnection();
        RESOURCES.get().put(pool, holder);
    }

    private static void keepClosed(DataSource pool) throws SQLException {
        Connection connection = pool.getConnection();
        connection.close();
        Awaited.stay();
        Awaited.sink = connection;
    }

    /**
     * "NAME-many" has three connections and "NAME-one" has one. Decoys have a closed one, and another
     * pool's.
     */
    private static void exhaust(String name, DataSource pool, DataSource other) throws Exception {
        Awaited.startStaying("decoy", () -> keepClosed(pool));
        Awaited.startStaying("decoy", () -> hold(other));
        Awaited.addDecoy(pool);
        Awaited.startStaying(name + "-many", () -> {
            try (Connection outer = pool.getConnection()) {
                hold(pool);
                outer.commit();
            }
        });
        Awaited.startStaying(name + "-many", () -> query(pool));
        Awaited.startStaying(name + "-one", () -> {
            begin(pool);
            Awaited.stay();
        });
        Awaited.startWaiting("w-" + name, () -> hold(pool));
    }

    static void standStill() throws Exception {
        exhaust("hikari", hikari(), hikari());
        exhaust("dbcp", dbcp(), dbcp());
    }

    /** Never inlined, so that its caller's code is the same whether it stays or not. */
    private static void stayIf(boolean stays) {
        if (stays) {
            Awaited.stay();
        }
    }

    private static void useAndClose(DataSource pool, boolean stays) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            stayIf(stays);
            connection.commit();
        }
    }

    /** The compiler can remove the array, which comes before the connection among the local variables. */
    private static void useAfterArray(DataSource pool, boolean stays) throws SQLException {
        int[] counts = {1};
        try (Connection connection = pool.getConnection()) {
            Awaited.sink = connection;
            stayIf(stays);
        }
        Threads.sink += counts[0];
    }

    /** "hot-many" has three connections and "hot-one" has one, in code that has run often. */
    static void standStillInHotCode() throws Exception {
        DataSource pool = hikari();
        for (int i = 0; i < 3; i++) {
            Awaited.startStaying("hot-many", () -> {
                for (int left = HOT_CALLS; left >= 0; left--) {
                    useAndClose(pool, left == 0);
                }
            });
        }
        Awaited.startStaying("hot-one", () -> {
            for (int left = HOT_CALLS; left >= 0; left--) {
                useAfterArray(pool, left == 0);
            }
        });
        Awaited.startWaiting("w-hot", () -> hold(pool));
    }

    /** Adds a pool whose connections have all leaked, and a holder from a HikariCP with other fields. */
    static void addStrangeHolder() throws Exception {
        DataSource pool = hikari();
        Threads
            .start("leaker",
                () -> {
                    for (int i = 0; i < SIZE; i++) {
                        pool.getConnection();
                    }
                })
            .join();
        Awaited.startWaiting("w-leaked", () -> hold(pool));
        Awaited.addDecoy(new strange.hikari.pool.HikariProxyConnection());
    }

    private static void borrowForEver(DataSource pool, int holdMs) throws Exception {
        while (true) {
            try (Connection connection = pool.getConnection()) {
                Thread.sleep(holdMs);
                connection.commit();
            }
            Threads.parkUntil(System.nanoTime() + Threads.MS);
        }
    }

    /** Threads sleep while they hold a connection, and park after they have closed it. */
    static void alternate() {
        DataSource hikari = hikari();
        DataSource dbcp = dbcp();
        for (int i = 0; i < 2 * SIZE; i++) {
            Threads.start("w-hikari", () -> borrowForEver(hikari, 3));
            Threads.start("w-dbcp", () -> borrowForEver(dbcp, 3));
        }
    }

    /** Borrows a connection, and then has another thread of the executor do the same. */
    private static void borrowInTurn(DataSource pool, Executor executor, int holdMs, LongAdder heldNs) {
        executor.execute(() -> Threads.runOrHalt(() -> {
            try (Connection connection = pool.getConnection()) {
                long startNs = System.nanoTime();
                Thread.sleep(holdMs);
                connection.commit();
                heldNs.add(System.nanoTime() - startNs);
            }
            borrowInTurn(pool, executor, holdMs, heldNs);
        }));
    }

    /** Of four connections, one has leaked. Hundreds of "quick" threads and one "slow" one share the rest. */
    static void churn() throws Exception {
        DataSource pool = hikari();
        Threads.start("leaker", pool::getConnection).join();
        Executor quick = Executors.newFixedThreadPool(600, Awaited.named("quick"));
        Executor slow = Executors.newFixedThreadPool(1, Awaited.named("slow"));
        for (int i = 0; i < 12; i++) {
            borrowInTurn(pool, quick, 5, QUICK_NS);
        }
        borrowInTurn(pool, slow, 40, SLOW_NS);
        for (int i = 0; i < SIZE; i++) {
            Threads.start("w-hikari", () -> borrowForEver(pool, 0));
        }
    }

    /** For how long the quick threads and the slow ones have held connections, and the time. */
    static String heldNs() {
        return QUICK_NS.sum() + " " + SLOW_NS.sum() + " " + System.nanoTime();
    }
}
