package dev.kiln.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.protobuf.ByteString;
import dev.kiln.engine.config.Settings;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Scanner;

/**
 * A confined shell that runs ptxas whenever it is asked. To confine a process takes a JVM's start, which is many times a
 * small kernel's assembly. Its two files have no names, and it ends with its input, so a killed front leaves nothing behind.
 *
 * <p>ptxas spends half of a small kernel's time before it opens its input. So after each assembly the next ptxas starts early,
 * for the same chip. That is as quick as NVIDIA's library form of it, and each caller still gets a new process.
 */
final class PtxasShell implements Closeable {
    /** {@code report} is what it printed, and {@code cubin} is good if the status is 0. */
    record Outcome(int status, String report, ByteString cubin) {}

    /**
     * Ctrl-C is for the front to act on. A shell's variable cannot hold a NUL, so that ends each answer.
     *
     * <p>An early ptxas waits on descriptor 5 of its shell, which is a pipe until the PTX has gone through it, and then the
     * file: ptxas opens its input twice, and seeks the second time. The tunables spare it two thirds of its page faults.
     */
    private static final String SCRIPT = """
            trap '' INT
            ptxas=$0 kib=$1 seconds=$2
            export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608
            exec 3<"$3" 4>"$4" 6<&0 2>&1
            assemble() {
              exec </dev/null 2>&1 5>&- 6<&-
              ulimit -c 0 && ulimit -v "$kib" && ulimit -t "$seconds" &&
                exec "$ptxas" --verbose --gpu-name="$chip" --output-file=/proc/self/fd/4 "$1"
            }
            now() { assemble /proc/self/fd/3; }
            early() {
              : | {
                cd -P /proc/self/fd && command exec 5>0 </dev/null || { read -r _ <&6; exit 1; }
                assemble "$PWD/5" &
                read -r _ <&6 && /bin/cat /proc/self/fd/3 >&5
                exec 5<&3
                wait $!
              }
            }
            printf 'ready\\0'
            while read -r when chip; do
              report=$("$when")
              printf '%d\\0%s\\0' $? "$report"
            done 2>/dev/null
            """;

    private static final Path CAT = Path.of("/bin/cat");

    private final FileChannel ptx;
    private final FileChannel cubin;
    private final Process shell;
    private final Scanner answers;

    /** The chip of the ptxas that has started early; empty if there is none. */
    private String expected = "";

    PtxasShell(ChildCommand command, Settings settings) throws IOException {
        Path program = settings.ptxas.orElseThrow().toAbsolutePath();
        Path directory = Files.createTempDirectory("kiln-ptxas-");
        Path in = directory.resolve("module.ptx");
        Path out = directory.resolve("module.cubin");
        try {
            List<String> arguments = List.of(
                    program.toString(),
                    Long.toString(settings.maxCompileMemory / 1024),
                    // The front's own limit comes first, unless the front is gone.
                    Long.toString(settings.maxCompileTime.toSeconds() + 2),
                    Files.createFile(in).toString(),
                    Files.createFile(out).toString());
            shell = command.ofShell(SCRIPT, arguments, List.of(program, in, CAT), out)
                    .redirectErrorStream(true)
                    .start();
            answers = new Scanner(shell.getInputStream(), UTF_8).useDelimiter("\0");
            String greeting = answers.hasNext() ? answers.next() : "";
            if (!greeting.endsWith("ready")) {
                throw new IOException("the shell for ptxas did not start: " + greeting);
            }
            ptx = FileChannel.open(in, WRITE);
            cubin = FileChannel.open(out, READ, WRITE);
        } finally {
            Files.deleteIfExists(in);
            Files.deleteIfExists(out);
            Files.delete(directory);
        }
    }

    /** @throws IOException if the shell has ended */
    Outcome run(ByteString code, String chip) throws IOException {
        boolean early = chip.equals(expected);
        if (!early && !expected.isEmpty()) {
            // It finds no PTX, and ends.
            ask("go");
        }
        SharedFile.write(ptx, 0, code);
        Outcome outcome = ask(early ? "go" : "now " + chip);
        if (early && outcome.status() != 0) {
            // It may have opened the pipe just too late, or be a ptxas that cannot read one.
            outcome = ask("now " + chip);
        }
        // The next caller's ptxas finds nothing of this one's.
        ptx.truncate(0);
        cubin.truncate(0);
        expected = chip;
        send("early " + chip);
        return outcome;
    }

    private void send(String line) throws IOException {
        shell.getOutputStream().write((line + "\n").getBytes(UTF_8));
        shell.getOutputStream().flush();
    }

    private Outcome ask(String line) throws IOException {
        send(line);
        int status = Integer.parseInt(answer());
        return new Outcome(status, answer(), SharedFile.read(cubin, 0, Math.toIntExact(cubin.size())));
    }

    private String answer() throws EOFException {
        if (!answers.hasNext()) {
            throw new EOFException("the shell has ended");
        }
        return answers.next();
    }

    boolean isAlive() {
        return shell.isAlive();
    }

    /** Any thread may call it. */
    void kill() {
        List<ProcessHandle> running = shell.descendants().toList();
        shell.toHandle().destroyForcibly();
        running.forEach(ProcessHandle::destroyForcibly);
    }

    @Override
    public void close() {
        kill();
        try (answers;
                ptx;
                cubin) {
            shell.getOutputStream().close();
        } catch (IOException _) {
            // A line that the dead shell never took cannot be flushed.
        }
    }
}
