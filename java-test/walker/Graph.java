package walker;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Busy code whose call graph can be read off its names: a method whose name ends in digit N is called only by
 * one of the same stem that ends in N - 1, perhaps through the JDK's code. The frames are alike on purpose,
 * so that a walk which loses one goes on as if nothing were wrong.
 */
final class Graph {
    interface Work {
        void run() throws Throwable;
    }

    interface Shape {
        int virtual1(int n);
    }

    static volatile long sink;
    static volatile Object kept;
    private static final byte[] FROM = new byte[1 << 14];
    private static final Object[] OBJECTS = new Object[512];
    private static final Shape[] SHAPES = {new A(), new B(), new C(), new D()};
    private static final MethodHandle HANDLE;
    private static final Method REFLECTED;
    private static MethodHandle unfoldable;

    static {
        try {
            HANDLE = MethodHandles.lookup().findStatic(
                Graph.class, "handle1", MethodType.methodType(int.class, int.class));
            unfoldable = HANDLE;
            REFLECTED = Graph.class.getDeclaredMethod("reflect1", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private Graph() {}

    static Map<String, Work> cases() {
        Map<String, Work> cases = new LinkedHashMap<>();
        cases.put("virtual", Graph::virtual0);
        cases.put("copy", Graph::copy0);
        cases.put("allocate", Graph::allocate0);
        cases.put("raise", Graph::raise0);
        cases.put("handle", Graph::handle0);
        cases.put("reflect", Graph::reflect0);
        cases.put("library", Graph::library0);
        cases.put("arguments", Graph::arguments0);
        cases.put("overflow", Graph::overflow0);
        return cases;
    }

    static final class A implements Shape {
        @Override
        public int virtual1(int n) {
            return virtual2(n) + 1;
        }
    }

    static final class B implements Shape {
        @Override
        public int virtual1(int n) {
            return virtual2(n + 1) * 3;
        }
    }

    static final class C implements Shape {
        @Override
        public int virtual1(int n) {
            return virtual2(n + 2) ^ 5;
        }
    }

    static final class D implements Shape {
        @Override
        public synchronized int virtual1(int n) {
            return n;
        }
    }

    static void virtual0() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += SHAPES[i & 3].virtual1(i);
        }
        sink = sum;
    }

    static int virtual2(int n) {
        return virtual3(n) + virtual3(n >> 1);
    }

    static int virtual3(int n) {
        return n * 31 + 7;
    }

    static void copy0() {
        copy1(new byte[FROM.length]);
    }

    static void copy1(byte[] to) {
        for (int i = 0; i < 16; i++) {
            System.arraycopy(FROM, i, to, 0, FROM.length - i);
            System.arraycopy(OBJECTS, 0, OBJECTS, 1, OBJECTS.length - 1);
        }
        OBJECTS[0] = to;
    }

    static void allocate0() {
        kept = allocate1(1 << 20);
        for (int i = 0; i < 1000; i++) {
            OBJECTS[i & 255] = allocate1(i & 31);
        }
    }

    static Object allocate1(int size) {
        return size == 7 ? new int[3][size] : new byte[size];
    }

    static void raise0() {
        for (int i = 0; i < 100; i++) {
            try {
                sink = raise1(i);
            } catch (IllegalStateException | NullPointerException | ArithmeticException e) {
                kept = e;
            }
        }
    }

    static int raise1(int n) {
        return raise2(n, n % 7 == 0 ? null : FROM) + 1;
    }

    static int raise2(int n, byte[] bytes) {
        if (n % 5 == 0) {
            throw new IllegalStateException();
        }
        return bytes.length / (n % 3);
    }

    static void handle0() throws Throwable {
        for (int i = 0; i < 1000; i++) {
            sink = (int) HANDLE.invokeExact(i) + (int) unfoldable.invokeExact(i);
        }
    }

    static int handle1(int n) {
        return handle2(n) + 1;
    }

    static int handle2(int n) {
        return Integer.bitCount(n * 77);
    }

    static void reflect0() throws ReflectiveOperationException {
        for (int i = 0; i < 100; i++) {
            kept = REFLECTED.invoke(null, i);
        }
    }

    static int reflect1(int n) {
        return new Object().hashCode() + n;
    }

    static void library0() {
        for (int i = 0; i < 100; i++) {
            sink = library1(i) + System.nanoTime();
        }
    }

    static long library1(int n) {
        return (long) Math.pow(n, 1.7) + (long) Math.sin(n) + String.format("%d %s", n, "x").indexOf('x');
    }

    static void overflow0() {
        try {
            sink = bottomless(0);
        } catch (StackOverflowError e) {
            kept = e;
        }
    }

    static long bottomless(long n) {
        return bottomless(n + 1) + n;
    }

    static void arguments0() {
        for (int i = 0; i < 1000; i++) {
            sink = arguments1(i, 2, 3, 4, 5, 6, 7, 8, 9.0, 10);
        }
    }

    static long arguments1(long a, long b, long c, long d, long e, long f, long g, long h, double i, long j) {
        return arguments2(j, h, g, f, e, d, c, b, a) + (long) i;
    }

    static long arguments2(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
        return a * b + c * d + e * f + g * h + i;
    }
}
