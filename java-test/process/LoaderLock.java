/** Holds the lock of the dynamic loader, as a slow callback of dl_iterate_phdr does. */
final class LoaderLock {
    static {
        System.loadLibrary("natives");
    }

    private LoaderLock() {}

    /** Makes a file ./held, and holds the lock until that file is removed. */
    static void hold() {
        Threads.start("holder", LoaderLock::holdWhileFileExists);
    }

    private static native void holdWhileFileExists();
}
