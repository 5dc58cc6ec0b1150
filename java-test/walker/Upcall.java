package walker;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;

/** Calls Java code through java.lang.foreign. It uses reflection, since these are Java 8 classes. */
final class Upcall {
    private Upcall() {}

    /** The API is final from JDK 22 on. */
    static boolean isAvailable() {
        return Double.parseDouble(System.getProperty("java.specification.version")) >= 22;
    }

    /** Runs target in an upcall from a downcall. */
    static void run(Runnable target) throws Throwable {
        Class<?> linkerType = type("Linker");
        Class<?> descriptorType = type("FunctionDescriptor");
        Object linker = linkerType.getMethod("nativeLinker").invoke(null);
        Object options = Array.newInstance(type("Linker$Option"), 0);
        Object arguments = Array.newInstance(type("MemoryLayout"), 0);
        Object descriptor = descriptorType.getMethod("ofVoid", arguments.getClass()).invoke(null, arguments);
        Object arena = type("Arena").getMethod("global").invoke(null);
        MethodHandle run =
            MethodHandles.lookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
        Object stub = linkerType
                          .getMethod("upcallStub", MethodHandle.class, descriptorType, type("Arena"),
                              options.getClass())
                          .invoke(linker, run.bindTo(target), descriptor, arena, options);
        Object downcall =
            linkerType.getMethod("downcallHandle", type("MemorySegment"), descriptorType, options.getClass())
                .invoke(linker, stub, descriptor, options);
        ((MethodHandle) downcall).invokeExact();
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + name);
    }
}
