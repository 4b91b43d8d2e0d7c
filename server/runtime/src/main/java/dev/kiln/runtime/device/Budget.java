package dev.kiln.runtime.device;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import java.util.Optional;

/**
 * Counts the memory that programs hold in this process, and gets leave for more before it is taken. The limits are a
 * caller's, over all of its processes, so only the lender knows them.
 */
public final class Budget {
    /** Grants memory. */
    public interface Lender {
        /** Asks to hold these totals from now on. Gives the reason, as a predicate, if that is refused. */
        Optional<String> hold(long hostBytes, long deviceBytes);
    }

    /** The budget of the thread that runs programs. Without one, nothing is refused. */
    public static final ScopedValue<Budget> CURRENT = ScopedValue.newInstance();

    /** Asking takes a round trip, so only whole steps are declared, and a small run never asks. */
    private static final long STEP = 1 << 20;

    /** A loop that allocates and frees less than this asks once. */
    private static final long SLACK = 64 << 20;

    private final Lender lender;
    private final Runnable trim;
    private long host;
    private long device;
    private long hostGranted;
    private long deviceGranted;

    /** {@code trim} gives back what can be spared, before a refusal stands. */
    public Budget(Lender lender, Runnable trim) {
        this.lender = lender;
        this.trim = trim;
    }

    /** Call it before the memory is taken. */
    public static void take(long hostBytes, long deviceBytes) {
        if (CURRENT.isBound()) {
            CURRENT.get().grow(hostBytes, deviceBytes);
        }
    }

    public static void giveBack(long hostBytes, long deviceBytes) {
        if (CURRENT.isBound()) {
            Budget budget = CURRENT.get();
            budget.host -= hostBytes;
            budget.device -= deviceBytes;
            budget.shrink(SLACK);
        }
    }

    /** Returns what was granted and is no longer used. */
    public void settle() {
        shrink(0);
    }

    private void grow(long hostBytes, long deviceBytes) {
        boolean asks = steps(host + hostBytes) > hostGranted || steps(device + deviceBytes) > deviceGranted;
        if (asks && declare(host + hostBytes, device + deviceBytes).isPresent()) {
            trim.run();
            declare(host + hostBytes, device + deviceBytes).ifPresent(refusal -> {
                throw new RunError(
                        Reason.OUT_OF_MEMORY, "needs " + Math.max(hostBytes, deviceBytes) + " bytes, but " + refusal);
            });
        }
        host += hostBytes;
        device += deviceBytes;
    }

    private void shrink(long slack) {
        if (hostGranted - steps(host) > slack || deviceGranted - steps(device) > slack) {
            var _ = declare(host, device);
        }
    }

    private Optional<String> declare(long hostBytes, long deviceBytes) {
        Optional<String> refusal = lender.hold(steps(hostBytes), steps(deviceBytes));
        if (refusal.isEmpty()) {
            hostGranted = steps(hostBytes);
            deviceGranted = steps(deviceBytes);
        }
        return refusal;
    }

    private static long steps(long bytes) {
        return bytes / STEP * STEP;
    }
}
