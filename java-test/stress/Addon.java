import java.util.function.Consumer;

/** A class that {@link Addons} loads again and again. It can see only the JDK. */
public final class Addon implements Consumer<Runnable> {
    /** Addons edits the text below, so that a redefinition makes the running method obsolete. */
    static String edition;

    @Override
    public void accept(Runnable body) {
        edition = "edition-A";
        body.run();
    }
}
