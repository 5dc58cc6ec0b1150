import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;

/** Threads inside a JNI library. */
final class NativeWaits {
    private NativeWaits() {}

    /** A timed pool. The library is loaded here, or the first wait would count the time for that. */
    static void pollAndUsleep(String pool, int count) {
        Natives.compute(1);
        Window.addPool(pool, count, () -> Natives.poll(9), () -> Natives.usleep(3));
    }

    static void calledBack(String name) {
        Threads.awaitBlocked(Threads.start(name, () -> Natives.callBack(Threads::parkForever)));
    }

    static void compute(String name) {
        Threads.start(name, () -> {
            while (true) {
                Natives.compute(1_000_000);
            }
        });
    }

    /** Loads so many copies of a small library, which has no name of its own, as separate libraries. */
    static void loadCopies(String library, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            Path copy = Paths.get("copy-" + i + ".so").toAbsolutePath();
            Files.copy(Paths.get(library), copy);
            System.load(copy.toString());
        }
    }

    /** Loads the library from a copy, and puts another library at that path, as an upgrade does. */
    static void loadAndReplace(String other) throws Exception {
        Path copy = Paths.get("libcopy.so").toAbsolutePath();
        Files.copy(Paths.get(System.getProperty("java.library.path"), "libnatives.so"), copy);
        System.setProperty("natives.copy", copy.toString());
        Natives.compute(1);
        Files.copy(Paths.get(other), copy, StandardCopyOption.REPLACE_EXISTING);
    }
}
