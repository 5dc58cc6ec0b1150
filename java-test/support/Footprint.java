import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;

/** Measures each resource that a leak could make grow. */
final class Footprint {
    private Footprint() {}

    /** "MALLOC RESIDENT HEAP CODE FILES THREADS", the first four in bytes. */
    static String measure() throws IOException {
        long code = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            code += pool.getName().startsWith("Code") ? pool.getUsage().getUsed() : 0;
        }
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        Natives.trimMalloc();
        int tid = Kernel.currentTid();
        long resident = Long.parseLong(Kernel.status(tid, "RssAnon")) * 1024;
        return Natives.mallocBytes() + " " + resident + " " + heap + " " + code + " " + Kernel.openFiles()
            + " " + Kernel.status(tid, "Threads");
    }
}
