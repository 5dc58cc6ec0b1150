import java.io.File;
import java.io.IOException;

/** Starts other JVMs, which inherit this one's environment and stderr. */
final class Children {
    private Children() {}

    /** Runs `java -version` in that folder. Returns its exit code. */
    static int run(String java, String folder) throws IOException, InterruptedException {
        return new ProcessBuilder(java, "-version")
            .directory(new File(folder))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start()
            .waitFor();
    }
}
