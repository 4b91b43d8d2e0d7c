package dev.kiln.engine.caller;

import dev.kiln.engine.config.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** The memory that each caller holds, over all of its requests and executors. */
public final class Ledger {
    private record Amount(long host, long device) {
        static final Amount NONE = new Amount(0, 0);

        Amount plus(long moreHost, long moreDevice) {
            return new Amount(host + moreHost, device + moreDevice);
        }
    }

    /** One holder's part of a caller's memory. */
    public final class Account implements AutoCloseable {
        private final Caller caller;
        private Amount held = Amount.NONE;

        private Account(Caller caller) {
            this.caller = caller;
        }

        /** Holds these amounts from now on, or else says which limit is in the way. Holding less is never refused. */
        public Optional<String> hold(long host, long device) {
            synchronized (Ledger.this) {
                Amount others = totals.getOrDefault(caller, Amount.NONE).plus(-held.host, -held.device);
                if (device < 0 || device > maxDevice - others.device) {
                    return refusal("device", others.device + held.device, maxDevice);
                }
                if (host < 0 || host > maxHost - others.host) {
                    return refusal("host", others.host + held.host, maxHost);
                }
                held = new Amount(host, device);
                Amount total = others.plus(host, device);
                totals.compute(caller, (_, _) -> total.equals(Amount.NONE) ? null : total);
                return Optional.empty();
            }
        }

        @Override
        public void close() {
            var _ = hold(0, 0);
        }
    }

    private final long maxHost;
    private final long maxDevice;
    private final Map<Caller, Amount> totals = new HashMap<>();

    public Ledger(Settings settings) {
        maxHost = settings.maxHostMemory;
        maxDevice = settings.maxDeviceMemory == 0 ? Long.MAX_VALUE : settings.maxDeviceMemory;
    }

    /** Of all callers. */
    public long hostBytes() {
        return total(Amount::host);
    }

    /** Of all callers, on all devices. */
    public long deviceBytes() {
        return total(Amount::device);
    }

    private synchronized long total(ToLongFunction<Amount> side) {
        return totals.values().stream().mapToLong(side).sum();
    }

    public Account open(Caller caller) {
        return new Account(caller);
    }

    private static Optional<String> refusal(String side, long held, long limit) {
        return Optional.of("kiln.max-%s-memory is %d, and the caller holds %d".formatted(side, limit, held));
    }
}
