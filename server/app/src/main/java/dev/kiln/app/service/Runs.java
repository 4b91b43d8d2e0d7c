package dev.kiln.app.service;

import dev.kiln.app.config.Settings;
import dev.kiln.app.pool.Pool;
import dev.kiln.app.pool.Pools;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Device;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletionStage;

/** The Run call. */
@Singleton
public final class Runs {
    private final Capabilities capabilities;
    private final Artifacts artifacts;
    private final Pool executors;
    private final long maxResponseBytes;

    Runs(Settings settings, Capabilities capabilities, Artifacts artifacts, Pools pools) {
        this.capabilities = capabilities;
        this.artifacts = artifacts;
        executors = pools.executors();
        maxResponseBytes = settings.maxResponseSize().asLongValue();
    }

    /** Blocks until the run has ended. {@code left} completes if the caller goes away. */
    public RunResponse run(RunRequest request, CompletionStage<?> left) {
        Source source = source(request);
        Device device = capabilities.device(request.getDevice());
        Arguments arguments = Arguments.check(request.getArgumentsList());
        String entry = request.getEntry().isEmpty() ? "main" : request.getEntry();
        Artifacts.Linked linked =
                artifacts.link(source, entry, device.getChip(), left).join();
        RunJob job = new RunJob(linked, device.getName(), arguments, request.getPlainValues(), maxResponseBytes);
        return executors.submit(job, left).join();
    }

    private Source source(RunRequest request) {
        if (request.getOptions().getReturnStages()) {
            throw new Failure(Reason.INVALID_REQUEST, "options.return_stages: only Compile returns stages");
        }
        String pipeline = request.getOptions().getPipeline();
        Source source = switch (request.getSourceCase()) {
            case PROGRAM -> Source.of(request.getProgram(), pipeline);
            case ARTIFACT_ID -> artifacts.source(request.getArtifactId());
            case SOURCE_NOT_SET -> throw new Failure(Reason.INVALID_REQUEST, "give program or artifact_id");
        };
        if (!pipeline.isEmpty() && !pipeline.equals(source.pipeline())) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "options.pipeline: the artifact has another pipeline; leave this one out, or send the program");
        }
        return source;
    }
}
