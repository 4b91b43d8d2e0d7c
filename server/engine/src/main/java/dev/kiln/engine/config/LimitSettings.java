package dev.kiln.engine.config;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Nanos;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Chunks;
import dev.kiln.v1.Limits;
import java.time.Duration;

/** The settings that are limits, as the message that callers and children get. */
public final class LimitSettings {
    private LimitSettings() {}

    /** Device memory is 0 if only the devices themselves limit it. */
    public static Limits of(Settings settings) {
        return Limits.newBuilder()
                .setMaxRequestBytes(settings.maxRequestSize)
                .setMaxResponseBytes(settings.maxResponseSize)
                .setMaxChunkBytes(Chunks.MAX_BYTES)
                .setMaxOutputCharacters(settings.maxOutputSize)
                .setMaxCompileTime(Nanos.toDuration(settings.maxCompileTime.toNanos()))
                .setMaxCompileMemoryBytes(settings.maxCompileMemory)
                .setMaxRunTime(Nanos.toDuration(settings.maxRunTime.toNanos()))
                .setMaxHostMemoryBytes(settings.maxHostMemory)
                .setMaxDeviceMemoryBytes(settings.maxDeviceMemory)
                .setMaxCpuThreads(settings.maxCpuThreads)
                .setMaxWorkspaces(settings.maxWorkspaces)
                .setMaxWorkspacesPerCaller(settings.maxWorkspacesPerCaller)
                .setMaxIdleTime(Nanos.toDuration(settings.maxIdleTime.toNanos()))
                .setMaxQueueLength(settings.maxQueueLength)
                .setMaxOps(settings.maxOps)
                .setMaxNesting(settings.maxNesting)
                .setMaxVectorElements(settings.maxVectorSize)
                .setMaxConstantBytes(settings.maxConstantSize)
                .build();
    }

    /** The failure of something that {@code went} on for longer than a setting allows. */
    public static Failure tooLong(String went, String setting, Duration limit) {
        return new Failure(
                Reason.TIME_LIMIT_EXCEEDED,
                went + " for longer than kiln." + setting + ", " + limit.toMillis() / 1000.0 + " s");
    }
}
