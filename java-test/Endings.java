/** Ways to end a JVM that send no VMDeath event. */
final class Endings {
    private static volatile Object[] hoard;

    private Endings() {}

    static void exitNatively(int code) {
        System.out.println("= exiting");
        Natives.exit(code);
    }

    /** With several threads, one asks for a collection while another reports the error. */
    static void leak(int threads) {
        System.out.println("= leaking");
        for (int i = 1; i < threads; i++) {
            Thread thread = new Thread(Endings::leakForever, "leak-" + i);
            thread.setDaemon(true);
            thread.start();
        }
        leakForever();
    }

    static String catchOutOfMemoryError() {
        try {
            return "allocated " + new long[1 << 30].length;
        } catch (OutOfMemoryError e) {
            return "caught";
        }
    }

    private static void leakForever() {
        while (true) {
            try {
                hoard = new Object[] {hoard, new byte[4096]};
            } catch (OutOfMemoryError e) {
                // Only the first error ends the JVM.
            }
        }
    }
}
