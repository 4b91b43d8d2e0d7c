package dev.kiln.runtime.cpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Watch;
import dev.kiln.v1.Diagnostic;
import java.lang.foreign.MemorySegment;

/** Runs one run's launches under the {@link WatcherCode}, counts its memory in the budget, and turns what it finds into errors. */
final class Watcher implements Watch {
    private static final long WANTS_MEMORY = -1;
    private static final long FOUND = -2;

    /** A site and a text. A finding has an error and two notes. */
    private static final int REMARK_BYTES = 512;

    private static final int COUNTS_WORDS = 11;
    private static final long MEMORY_STEP = 1 << 20;

    private final WatcherCode code;
    private final Executable executable;
    private long allowedBytes;

    Watcher(WatcherCode code, Executable executable) {
        this.code = code;
        this.executable = executable;
        code.call("open", flag(executable.getSanitizes()), flag(executable.getCounts()), executable.getSitesCount());
    }

    private static long flag(boolean set) {
        return set ? 1 : 0;
    }

    @Override
    public boolean sanitizes() {
        return executable.getSanitizes();
    }

    @Override
    public void poison(long hostAddress, long bytes) {
        if (sanitizes()) {
            code.call("poison", hostAddress, bytes);
        }
    }

    @Override
    public void add(long address, long bytes, Name name, State state) {
        boolean blank = sanitizes() && state == State.BLANK;
        code.call("add", address, bytes, name.site(), name.argument(), flag(blank), flag(state == State.FREED));
    }

    @Override
    public void remove(long address) {
        code.call("remove", address);
    }

    @Override
    public void overwritten(long address, long bytes) {
        code.call("overwritten", address, bytes);
    }

    @Override
    public void written(long address) {
        code.call("written", address);
    }

    @Override
    public void expectWrites(long address) {
        if (sanitizes()) {
            code.call("expect_writes", address);
        }
    }

    /** Runs all blocks in order, and returns a KernelStatus. */
    int launch(long kernel, long sizes, long parameters, long sharedBytes) {
        code.call("prepare", kernel, sizes, parameters, sharedBytes, code.stack(), WatcherCode.STACK_BYTES);
        long status;
        do {
            allow(code.call("bytes"));
            status = code.call("resume", allowedBytes);
        } while (status == WANTS_MEMORY);
        if (status == FOUND) {
            throw finding();
        }
        return (int) status;
    }

    private void allow(long bytes) {
        if (bytes > allowedBytes) {
            long more = Math.ceilDiv(bytes - allowedBytes, MEMORY_STEP) * MEMORY_STEP;
            try {
                Budget.take(more, 0);
            } catch (RunError e) {
                throw new RunError(
                        e.reason(), "is %s, which ".formatted(sanitizes() ? "sanitized" : "profiled") + e.getMessage());
            }
            allowedBytes += more;
        }
    }

    private RuntimeException finding() {
        MemorySegment remarks = NativeCalls.memory(code.call("remarks"), 3 * REMARK_BYTES);
        if (site(remarks, 0) < 0) {
            return new RunError(Reason.PROGRAM_FAILED, text(remarks, 0));
        }
        Diagnostic.Builder error = executable.getSites(site(remarks, 0)).toBuilder();
        for (int note = 1; note < 3; note++) {
            if (site(remarks, note) >= 0) {
                error.addNotes(executable.getSites(site(remarks, note)).toBuilder()
                        .setSeverity(Diagnostic.Severity.SEVERITY_NOTE)
                        .setMessage(text(remarks, note)));
            }
        }
        return Failure.at(Reason.PROGRAM_FAILED, error.build(), text(remarks, 0));
    }

    private static int site(MemorySegment remarks, long position) {
        return (int) remarks.get(JAVA_LONG, position * REMARK_BYTES);
    }

    private static String text(MemorySegment remarks, long position) {
        return remarks.getString(position * REMARK_BYTES + Long.BYTES);
    }

    @Override
    public Launch lastLaunch() {
        if (!executable.getCounts()) {
            return Launch.NONE;
        }
        long[] words = NativeCalls.memory(code.call("counts"), COUNTS_WORDS * Long.BYTES)
                .toArray(JAVA_LONG);
        return new Launch(
                new Counts(words[0], words[1], words[2], words[3], words[4], words[5], words[6]),
                new Loss((int) words[7], words[8]),
                new Loss((int) words[9], words[10]));
    }

    @Override
    public void close() {
        code.call("close");
        Budget.giveBack(allowedBytes, 0);
    }
}
