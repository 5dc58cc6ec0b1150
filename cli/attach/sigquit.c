#include "cli/attach/sigquit.h"

#include <elf.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/attach/jvm_info.h"
#include "cli/util/util.h"

struct binary_file {
    char *bytes; /* followed by a NUL; NULL if the file could not be read */
    size_t length;
};

static bool binary_has_text(struct binary_file binary, const char *text)
{
    return binary.bytes && memmem(binary.bytes, binary.length, text, strlen(text));
}

/* Copies size bytes at offset into part. Returns false if they lie outside the file. */
static bool binary_copy(struct binary_file binary, uint64_t offset, void *part, size_t size)
{
    if (!binary.bytes || offset > binary.length || size > binary.length - offset)
        return false;
    memcpy(part, binary.bytes + offset, size);
    return true;
}

static bool is_signal_function(const char *name)
{
    static const char *const names[] = {
        "sigaction", "__sigaction", "signal",    "bsd_signal", "ssignal",     "sysv_signal",  "__sysv_signal",
        "sigset",    "sigvec",      "sigignore", "sigwait",    "sigwaitinfo", "sigtimedwait", "signalfd"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Whether an ELF file imports a function that handles or waits for signals. Also true if the file cannot be
 * parsed. */
static bool may_handle_signals(struct binary_file binary)
{
    Elf64_Ehdr header;
    if (!binary_copy(binary, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return true;
    Elf64_Shdr symbols = {0};
    for (size_t i = 0; symbols.sh_type != SHT_DYNSYM; i++)
        if (i >= header.e_shnum ||
            !binary_copy(binary, header.e_shoff + i * sizeof symbols, &symbols, sizeof symbols))
            return true;
    Elf64_Shdr names;
    if (!binary_copy(binary, header.e_shoff + symbols.sh_link * sizeof names, &names, sizeof names))
        return true;
    for (uint64_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        if (!binary_copy(binary, symbols.sh_offset + at, &symbol, sizeof symbol))
            return true;
        uint64_t name = names.sh_offset + symbol.st_name;
        if (name >= binary.length ||
            (symbol.st_shndx == SHN_UNDEF && is_signal_function(binary.bytes + name)))
            return true;
    }
    return false;
}

static struct binary_file read_binary(const struct process *jvm, const char *path)
{
    struct file_info file = {0};
    char *bytes = process_read_file(jvm, path, &file);
    return (struct binary_file){.bytes = bytes, .length = file.length};
}

/* java and Commons Daemon's jsvc are known to leave SIGQUIT alone. So are the JDK's other tools and
 * jpackage's launchers, which hand over to libjli's JLI_Launch as java does. */
static bool is_launcher(const struct process *jvm)
{
    if (strcmp(jvm->program, "jsvc") == 0)
        return true;
    if (strcmp(jvm->program, "java") == 0 && (jvm->has_libjli || jvm->is_restricted))
        return true;
    if (!jvm->has_libjli)
        return false;
    struct binary_file program = {0};
    program.bytes = process_read(jvm, "exe", &program.length);
    bool launches = binary_has_text(program, "JLI_Launch");
    free(program.bytes);
    return launches;
}

/* The JDK's libraries are in the parent of the folder of libjvm.so, as in lib/ and lib/server/. */
static char *jdk_library_folder(const struct process *jvm)
{
    size_t length = (size_t)(path_base_name(jvm->libjvm) - jvm->libjvm) - 1;
    const char *slash = memrchr(jvm->libjvm, '/', length);
    return xcheck(strndup(jvm->libjvm, (slash ? (size_t)(slash - jvm->libjvm) : length) + 1));
}

static bool is_foreign_handler(const struct process *jvm, const char *path, const char *jdk_folder)
{
    if (starts_with(path, jdk_folder) || fnmatch("libwallprof*.so*", path_base_name(path), 0) == 0)
        return false;
    struct binary_file binary = read_binary(jvm, path); /* fails for a file that maps lists as "(deleted)" */
    bool may_handle = may_handle_signals(binary);
    free(binary.bytes);
    return may_handle;
}

char *sigquit_find_foreign_handler(const struct process *jvm)
{
    if (is_launcher(jvm))
        return NULL;
    char *maps = jvm->libjvm ? process_read(jvm, "maps", NULL) : NULL;
    if (!maps)
        return text_for_terminal(jvm->program);
    char *jdk_folder = jdk_library_folder(jvm);
    char *handler = NULL;
    char *rest = NULL;
    for (char *line = strtok_r(maps, "\n", &rest); line && !handler; line = strtok_r(NULL, "\n", &rest)) {
        const char *permissions = strchrnul(line, ' ');
        const char *path = strchr(line, '/');
        if (path && starts_with(permissions, " r-x") && is_foreign_handler(jvm, path, jdk_folder))
            handler = text_for_terminal(path_base_name(path));
    }
    free(jdk_folder);
    free(maps);
    return handler;
}

/* Early updates of JDK 8 do not name their threads. A restricted JVM does not show its version, but a later
 * JDK would have named its threads within its first seconds. */
static bool has_unnamed_threads(const struct process *jvm)
{
    if (process_find_thread(jvm, "VM Thread"))
        return false;
    return is_jdk8(jvm) || (jvm->is_restricted && process_age_ns(jvm) > 5 * NS_PER_S);
}

/* The kernel keeps 15 bytes of "Signal Dispatcher". From JDK 26 on, HotSpot leaves out the middle. */
static bool has_dispatcher(const struct process *jvm)
{
    return process_find_thread(jvm, "Signal Dispatch") || process_find_thread(jvm, "Signal ..atcher");
}

/* From JDK 17 on, SIGQUIT is caught early, and dropped until the dispatcher thread exists. Before 17, it is
 * caught just after that thread starts, and before the service thread does. -Xrs leaves the dispatcher out.
 */
bool sigquit_is_handled(const struct process *jvm)
{
    enum signal_handling handling = process_handling_of(jvm, SIGQUIT);
    if (handling == SIGNAL_NOT_CAUGHT)
        return false;
    if (has_dispatcher(jvm))
        return handling == SIGNAL_CAUGHT || process_find_thread(jvm, "Service Thread");
    return has_unnamed_threads(jvm);
}

bool sigquit_has_listener(const struct process *jvm)
{
    if (!has_unnamed_threads(jvm))
        return process_find_thread(jvm, "Attach Listener") != 0;
    /* The kernel keeps the name that the socket was bound to, before the JVM renamed it. */
    char *name = text_new(" /tmp/.java_pid%d.tmp\n", jvm->own_pid);
    char *sockets = process_read(jvm, "net/unix", NULL);
    bool is_bound = sockets && strstr(sockets, name);
    free(sockets);
    free(name);
    return is_bound;
}

/* Whether SIGQUIT makes the JVM create its attach socket again after that was deleted.
 * AttachListener::check_socket_file does so, in updates of JDK 8 and 11 and in later versions. We search
 * libjvm.so for two strings, because JDK 8 has only the symbol, and a stripped library only the log message.
 */
static bool replaces_deleted_socket(const struct process *jvm)
{
    struct binary_file library = jvm->libjvm ? read_binary(jvm, jvm->libjvm) : (struct binary_file){0};
    if (!library.bytes)
        return !has_unnamed_threads(jvm);
    bool replaces =
        binary_has_text(library, "Restart Attach Listener") || binary_has_text(library, "check_socket_file");
    free(library.bytes);
    return replaces;
}

/* Every JDK from 17 on replaces a deleted socket. Knowing that saves reading the name of every thread. */
static bool is_jdk17_or_later(const struct process *jvm)
{
    struct jvm_info info = jvm_info_of(jvm);
    bool is_later = strtol(info.version, NULL, 10) >= 17;
    jvm_info_clear(&info);
    return is_later;
}

bool sigquit_is_safe(const struct process *jvm, struct error *err)
{
    if (jvm->foreign_sigquit_handler)
        return fail(
            err,
            "process %d embeds its JVM, and %.200s may handle SIGQUIT itself, so none was sent; add "
            "--force if the program leaves that signal to the JVM, or start it with -XX:+StartAttachListener",
            jvm->pid, jvm->foreign_sigquit_handler);
    if (process_handling_of(jvm, SIGQUIT) == SIGNAL_UNKNOWN && has_unnamed_threads(jvm))
        return fail(
            err,
            "this kernel does not show whether JVM %d catches SIGQUIT, so none was sent; add --force if "
            "it has finished starting and has no -Xrs",
            jvm->pid);
    if (!is_jdk17_or_later(jvm) && sigquit_has_listener(jvm) && !replaces_deleted_socket(jvm))
        return fail(
            err,
            "/tmp/.java_pid%d was deleted, and JVM %d may be too old to make it again; restart the JVM, "
            "or try with --force, which may put a thread dump on its stdout",
            jvm->own_pid, jvm->pid);
    return true;
}
