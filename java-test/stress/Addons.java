import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** Threads that wait and run inside classes which are then redefined, dropped and unloaded. */
final class Addons extends ClassLoader {
    /** Four digits in base 36, so that a new name is as long as the one that it replaces. */
    private static final int FIRST_NAME = 36 * 36 * 36;

    private static volatile Class<?> latest;
    private static int renamed;

    private Addons() {
        super(null);
    }

    /** Adds a timed pool whose first part runs in a new copy of Addon each time. */
    static void visit(String pool, int count) throws IOException {
        byte[] original = readAddon();
        byte[] edited = new String(original, StandardCharsets.ISO_8859_1)
                            .replace("edition-A", "edition-B")
                            .getBytes(StandardCharsets.ISO_8859_1);
        latest = load(original);
        Window.addPool(
            pool, count, () -> visitCopy(original), () -> Threads.parkUntil(Threads.inAbout(3 * Threads.MS)));
        Window.addThread(() -> {
            while (!Window.isOver()) {
                Natives.redefine(latest, edited);
                Natives.retransform(Addons.class);
                System.gc();
                Thread.sleep(20);
            }
        });
    }

    /** Waits inside that many copies of Addon, each under a name that no class has had. */
    @SuppressWarnings("unchecked")
    static void visitNew(int count) throws Exception {
        String original = new String(readAddon(), StandardCharsets.ISO_8859_1);
        for (int i = 0; i < count; i++) {
            Class<?> copy = new Addons().defineRenamed(original);
            ((Consumer<Runnable>) copy.getConstructor().newInstance()).accept(Addons::stay);
        }
    }

    /** Loads that many classes for good. Returns how many the JVM then has. */
    static int loadForGood(int count) throws IOException {
        String original = new String(readAddon(), StandardCharsets.ISO_8859_1);
        Addons loader = new Addons();
        for (int i = 0; i < count; i++) {
            latest = loader.defineRenamed(original);
        }
        return ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
    }

    private Class<?> defineRenamed(String original) {
        String name = "G" + Integer.toString(FIRST_NAME + renamed++, 36);
        byte[] classFile = original.replace("Addon", name).getBytes(StandardCharsets.ISO_8859_1);
        return defineClass(name, classFile, 0, classFile.length);
    }

    static long unloaded() {
        return ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
    }

    @SuppressWarnings("unchecked")
    private static void visitCopy(byte[] classFile) throws ReflectiveOperationException {
        Class<?> copy = load(classFile);
        Consumer<Runnable> addon = (Consumer<Runnable>) copy.getConstructor().newInstance();
        latest = copy;
        addon.accept(Addons::stay);
    }

    private static void stay() {
        Threads.parkUntil(Threads.inAbout(6 * Threads.MS));
        Threads.compute(100_000);
    }

    private static Class<?> load(byte[] classFile) {
        return new Addons().defineClass("Addon", classFile, 0, classFile.length);
    }

    private static byte[] readAddon() throws IOException {
        try (InputStream in = Addons.class.getResourceAsStream("Addon.class")) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            for (int next = in.read(); next >= 0; next = in.read()) {
                bytes.write(next);
            }
            return bytes.toByteArray();
        }
    }
}
