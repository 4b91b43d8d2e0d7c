package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Failure;
import dev.kiln.internal.KernelLog;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Device;
import dev.kiln.v1.Diagnostic;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.LongConsumer;

/** Launches a kernel that prints or asserts, waits for it, and reads its {@link KernelLog}. */
final class DeviceLog {
    private static final long BYTES = (long) (KernelLog.RECORDS + KernelLog.CAPACITY) * Long.BYTES;

    private DeviceLog() {}

    /** {@code launch} takes the log's address. */
    static void around(LongConsumer launch, Device device, List<Diagnostic> sites, Output output) {
        long log = device.allocate(BYTES);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment header = arena.allocate(JAVA_LONG, KernelLog.RECORDS);
            device.upload(log, header);
            Failure finding = null;
            try {
                launch.accept(log);
            } catch (Failure e) {
                // It is the sanitizer's, and leaves the log whole.
                finding = e;
            }
            device.download(header, log);
            long used = header.getAtIndex(JAVA_LONG, KernelLog.USED);
            long failed = header.getAtIndex(JAVA_LONG, KernelLog.FAILED);
            if (used > 0 && used <= KernelLog.CAPACITY) {
                MemorySegment records = arena.allocate(JAVA_LONG, used);
                device.download(records, log + header.byteSize());
                var words = new Words(records.address());
                while (words.address() < records.address() + records.byteSize()) {
                    output.print(sites.get((int) words.next()).getMessage(), words);
                }
            }
            if (finding != null) {
                throw finding;
            }
            if (failed != 0) {
                Diagnostic site = sites.get((int) failed - 1);
                throw Failure.at(Reason.PROGRAM_FAILED, site, site.getMessage());
            }
            long rowAndSite = ~header.getAtIndex(JAVA_LONG, KernelLog.FAILED_ROW);
            if (rowAndSite != -1) {
                Diagnostic site = sites.get((int) (rowAndSite & ((1 << KernelLog.SITE_BITS) - 1)));
                throw Failure.at(
                        Reason.PROGRAM_FAILED,
                        site,
                        site.getMessage() + KernelLog.describeRow(rowAndSite >>> KernelLog.SITE_BITS));
            }
            if (used > KernelLog.CAPACITY) {
                throw new RunError(
                        Reason.RESPONSE_TOO_LARGE,
                        "launches a kernel whose prints and their values number " + used + ", but one launch may have "
                                + KernelLog.CAPACITY);
            }
        } finally {
            device.free(log, BYTES);
        }
    }
}
