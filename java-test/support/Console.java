import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;

/**
 * The main class of the tests' JVMs. Each line of stdin, such as "Pools.park worker 8", calls a static
 * method. Its answer is one line of stdout that begins with "= ". Main returns when stdin ends.
 */
public final class Console {
    private Console() {}

    public static void main(String[] args) {
        Threads.runOrHalt(Console::serve);
    }

    private static void serve() throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("= ready");
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            Object answer = call(line.split(" "));
            System.out.println("= " + (answer == null ? "done" : answer));
        }
    }

    private static Object call(String[] words) throws ReflectiveOperationException {
        Method method = find(words[0], words.length - 1);
        Class<?>[] types = method.getParameterTypes();
        Object[] arguments = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            arguments[i] = types[i] == int.class ? Integer.valueOf(words[i + 1]) : words[i + 1];
        }
        return method.invoke(null, arguments);
    }

    private static Method find(String name, int argumentCount) throws ReflectiveOperationException {
        int dot = name.lastIndexOf('.');
        for (Method method : Class.forName(name.substring(0, dot)).getDeclaredMethods()) {
            if (method.getName().equals(name.substring(dot + 1))
                && method.getParameterCount() == argumentCount) {
                return method;
            }
        }
        throw new NoSuchMethodException(name);
    }

    static void exit(int code) {
        System.out.println("= exiting");
        System.exit(code);
    }

    static void halt(int code) {
        System.out.println("= halting");
        Runtime.getRuntime().halt(code);
    }
}
