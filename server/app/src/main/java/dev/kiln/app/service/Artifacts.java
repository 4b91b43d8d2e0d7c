package dev.kiln.app.service;

import com.google.protobuf.ByteString;
import dev.kiln.app.caller.Caller;
import dev.kiln.app.caller.Visit;
import dev.kiln.app.config.Settings;
import dev.kiln.app.pool.Job;
import dev.kiln.app.pool.Pool;
import dev.kiln.app.pool.Pools;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.v1.Compile;
import dev.kiln.protocol.v1.Link;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.RunRequest;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;

/** Compiles programs, and keeps what comes of it: PTX for Compile, and executables for Run. */
@Singleton
public final class Artifacts {
    /** {@code response} is ready to send for a hit. */
    private record Artifact(Source source, CompileResponse response) {
        int bytes() {
            return source.bytes().size() + source.pipeline().length() + response.getSerializedSize();
        }
    }

    /** One function's code for one device. */
    public record Linked(String key, ByteString executable) {}

    private final Pool compilers;
    private final Crashes crashes;
    private final SharingCache<Artifact> artifacts;
    private final SharingCache<Linked> executables;

    Artifacts(Settings settings, Pools pools, Crashes crashes) {
        this.crashes = crashes;
        compilers = pools.compilers();
        long half = settings.cacheSize().asLongValue() / 2;
        artifacts = new SharingCache<>(half, Artifact::bytes);
        executables = new SharingCache<>(half, linked -> linked.executable().size());
    }

    /** The Compile call. It does not wait for the compiler. */
    public CompletableFuture<CompileResponse> compile(CompileRequest request, Visit visit) {
        String chip = Chips.require(request.getTarget().getChip()).name();
        CompileOptions options = request.getOptions();
        Source source = Source.of(visit.caller(), request.getProgram(), options.getPipeline());
        String id = source.digest() + "-" + chip + (options.getReturnStages() ? "-stages" : "");
        return artifacts
                .get(
                        id,
                        visit.left(),
                        abandoned -> crashes.submit(
                                compilers,
                                compileJob(id, source, chip, options),
                                Suspect.ofCompile(source, chip),
                                visit.until(abandoned)))
                .thenApply(lookup -> {
                    CompileResponse response = lookup.value().response();
                    return lookup.hit()
                            ? response
                            : response.toBuilder().clearCacheHit().build();
                });
    }

    /** What a run is of. */
    public Source source(RunRequest request, Caller caller) {
        if (request.getOptions().getReturnStages()) {
            throw new Failure(Reason.INVALID_REQUEST, "options.return_stages: only Compile returns stages");
        }
        String pipeline = request.getOptions().getPipeline();
        Source source = switch (request.getSourceCase()) {
            case PROGRAM -> Source.of(caller, request.getProgram(), pipeline);
            case ARTIFACT_ID -> source(request.getArtifactId(), caller);
            case SOURCE_NOT_SET -> throw new Failure(Reason.INVALID_REQUEST, "give program or artifact_id");
        };
        if (!pipeline.isEmpty() && !pipeline.equals(source.pipeline())) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "options.pipeline: the artifact has another pipeline; leave this one out, or send the program");
        }
        return source;
    }

    /** Another caller's id is no different from one that never was. */
    private Source source(String artifactId, Caller caller) {
        Artifact artifact = artifacts.find(artifactId);
        if (artifact == null || !artifact.source().owner().equals(caller)) {
            throw new Failure(
                    Reason.ARTIFACT_NOT_FOUND,
                    "artifact_id: the cache does not hold '" + artifactId + "'; send the program again");
        }
        return artifact.source();
    }

    /** The code of the function that a run names, for a chip or, if that is empty, for the CPU device. */
    public CompletableFuture<Linked> link(Source source, String function, String chip, Visit visit) {
        String entry = function.isEmpty() ? "main" : function;
        String key = source.digest() + "-" + chip + "-" + entry;
        Request request = Request.newBuilder()
                .setLink(Link.newBuilder()
                        .setProgram(source.bytes())
                        .setOptions(CompileOptions.newBuilder().setPipeline(source.pipeline()))
                        .setEntry(entry)
                        .setChip(chip))
                .build();
        Job<Linked> job = Job.of(request, reply -> new Linked(key, reply.getExecutable()));
        return executables
                .get(
                        key,
                        visit.left(),
                        abandoned -> crashes.submit(
                                compilers, job, Suspect.ofLink(source, entry, chip), visit.until(abandoned)))
                .thenApply(SharingCache.Lookup::value);
    }

    private static Job<Artifact> compileJob(String id, Source source, String chip, CompileOptions options) {
        Request request = Request.newBuilder()
                .setCompile(Compile.newBuilder()
                        .setProgram(source.bytes())
                        .setChip(chip)
                        .setOptions(options))
                .build();
        return Job.of(
                request,
                reply -> new Artifact(
                        source,
                        reply.getCompiled().toBuilder()
                                .setArtifactId(id)
                                .setCacheHit(true)
                                .build()));
    }
}
