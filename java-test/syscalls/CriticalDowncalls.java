import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;
import java.util.Optional;

/** Blocks in a critical downcall, on JDK 22 or later. It uses reflection, since these are Java 8 classes. */
final class CriticalDowncalls {
    private CriticalDowncalls() {}

    /** Returns the result of usleep. */
    static int sleep(int millis) throws Throwable {
        Object linker = type("Linker").getMethod("nativeLinker").invoke(null);
        Object lookup = type("Linker").getMethod("defaultLookup").invoke(linker);
        Optional<?> usleep =
            (Optional<?>) type("SymbolLookup").getMethod("find", String.class).invoke(lookup, "usleep");
        Object intLayout = type("ValueLayout").getField("JAVA_INT").get(null);
        Object arguments = arrayOf("MemoryLayout", intLayout);
        Object descriptor = type("FunctionDescriptor")
                                .getMethod("of", type("MemoryLayout"), arguments.getClass())
                                .invoke(null, intLayout, arguments);
        Object critical = type("Linker$Option").getMethod("critical", boolean.class).invoke(null, false);
        Object options = arrayOf("Linker$Option", critical);
        Object downcall = type("Linker")
                              .getMethod("downcallHandle", type("MemorySegment"), type("FunctionDescriptor"),
                                  options.getClass())
                              .invoke(linker, usleep.get(), descriptor, options);
        return (int) ((MethodHandle) downcall).invokeExact(millis * 1000);
    }

    private static Object arrayOf(String typeName, Object item) throws ClassNotFoundException {
        Object array = Array.newInstance(type(typeName), 1);
        Array.set(array, 0, item);
        return array;
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + name);
    }
}
