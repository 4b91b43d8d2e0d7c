package dev.kiln.app.caller;

import dev.kiln.app.config.LimitSettings;
import dev.kiln.app.config.Settings;
import dev.kiln.app.telemetry.Metrics;
import dev.kiln.v1.Limits;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** The memory that each caller holds, over all of its requests and executors. */
@Singleton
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

    Ledger(Settings settings) {
        Limits limits = LimitSettings.of(settings);
        maxHost = limits.getMaxHostMemoryBytes();
        maxDevice = limits.getMaxDeviceMemoryBytes() == 0 ? Long.MAX_VALUE : limits.getMaxDeviceMemoryBytes();
        Metrics.HELD_MEMORY.follow(() -> total(Amount::host), "host");
        Metrics.HELD_MEMORY.follow(() -> total(Amount::device), "device");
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
