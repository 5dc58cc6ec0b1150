import java.io.File;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;

/** The MDC of a logging library that has a class loader of its own, as in a web application. */
final class Mdc {
    private static volatile Method put;
    private static volatile Method remove;

    private Mdc() {}

    /** library is "logback", "log4j2" or "log4j1". */
    static void load(String library) throws Exception {
        if (library.equals("logback")) {
            load("org.slf4j.MDC", String.class, "slf4j-api", "logback-classic", "logback-core");
        } else if (library.equals("log4j2")) {
            load("org.apache.logging.log4j.ThreadContext", String.class, "log4j-api");
        } else {
            load("org.apache.log4j.MDC", Object.class, "log4j-1.2");
        }
    }

    private static void load(String name, Class<?> valueType, String... jars) throws Exception {
        File folder =
            new File(org.slf4j.MDC.class.getProtectionDomain().getCodeSource().getLocation().toURI())
                .getParentFile();
        URL[] urls = new URL[jars.length];
        for (int i = 0; i < jars.length; i++) {
            urls[i] = new File(folder, jars[i] + ".jar").toURI().toURL();
        }
        Class<?> type =
            new URLClassLoader(urls, ClassLoader.getSystemClassLoader().getParent()).loadClass(name);
        remove = type.getMethod("remove", String.class);
        put = type.getMethod("put", String.class, valueType);
    }

    static void put(String key, String value) throws ReflectiveOperationException {
        put.invoke(null, key, value);
    }

    static void remove(String key) throws ReflectiveOperationException {
        remove.invoke(null, key);
    }

    /** Forgets the library, and returns whether its classes can then be collected. */
    static boolean unload() throws InterruptedException {
        WeakReference<ClassLoader> loader = new WeakReference<>(put.getDeclaringClass().getClassLoader());
        put = null;
        remove = null;
        for (int i = 0; i < 50 && loader.get() != null; i++) {
            System.gc();
            Thread.sleep(20);
        }
        return loader.get() == null;
    }
}
