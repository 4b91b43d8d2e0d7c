package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import dev.kiln.engine.cache.Cache;
import dev.kiln.engine.cache.Kind;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.pool.Job;
import dev.kiln.engine.pool.Pool;
import dev.kiln.engine.pool.Pools;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.StageOptions;
import dev.kiln.internal.Watching;
import dev.kiln.protocol.v1.Compile;
import dev.kiln.protocol.v1.Link;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.RunRequest;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Compiles programs, and keeps what comes of it: PTX for Compile, and executables for Run. */
public final class Artifacts {
    /** A response is kept as it is sent for a hit. */
    private static final Kind<CompileResponse> COMPILED = new Kind<>(
            "compiled",
            Kind.Scope.BUILD,
            CompileResponse::getSerializedSize,
            CompileResponse::toByteString,
            CompileResponse::parseFrom);

    private static final Kind<ByteString> EXECUTABLE = Kind.ofBytes("executable", Kind.Scope.PROCESSOR);

    /** One function's code for one device. */
    public record Linked(String key, ByteString executable) {}

    private final Pool compilers;
    private final Crashes crashes;
    private final Cache cache;
    private final Cubins cubins;

    public Artifacts(Pools pools, Crashes crashes, Cache cache, Cubins cubins) {
        this.cubins = cubins;
        this.crashes = crashes;
        this.cache = cache;
        compilers = pools.compilers();
    }

    /** The Compile call. It does not wait for the compiler. */
    public CompletableFuture<CompileResponse> compile(CompileRequest request, Visit visit) {
        String chip = Chips.require(request.getTarget().getChip()).name();
        CompileOptions options = request.getOptions();
        cubins.check(options);
        Source source = Source.of(visit.caller(), request.getProgram(), options);
        String id = source.artifactId(chip, options);
        return cache.get(
                        COMPILED,
                        id,
                        visit.left(),
                        abandoned -> cubins.forCompile(
                                crashes.submit(
                                        compilers,
                                        compileJob(id, source, chip, options),
                                        Suspect.ofCompile(source, chip),
                                        visit.until(abandoned)),
                                chip,
                                options,
                                abandoned))
                .thenApply(lookup -> {
                    cache.put(Source.KIND, source.digest(), source);
                    return lookup.hit()
                            ? lookup.value()
                            : lookup.value().toBuilder().clearCacheHit().build();
                });
    }

    /** What a run is of. It may block. */
    public Source source(RunRequest request, Caller caller) {
        return switch (request.getSourceCase()) {
            case PROGRAM -> Source.of(caller, request.getProgram(), request.getOptions());
            case ARTIFACT_ID -> withOptions(source(request.getArtifactId(), caller), request.getOptions());
            case SOURCE_NOT_SET -> throw new Failure(Reason.INVALID_REQUEST, "give program or artifact_id");
        };
    }

    /** Another caller's id is no different from one that never was. */
    private Source source(String artifactId, Caller caller) {
        return Optional.of(Source.digestOf(artifactId))
                .filter(digest -> !digest.isEmpty())
                .flatMap(digest -> cache.find(Source.KIND, digest))
                .filter(source -> source.owner().equals(caller))
                .orElseThrow(() -> new Failure(
                        Reason.ARTIFACT_NOT_FOUND,
                        "artifact_id: the cache does not hold '" + artifactId + "'; send the program again"));
    }

    /** A run may repeat its artifact's options, but not change them. */
    private static Source withOptions(Source artifact, CompileOptions options) {
        Source.forCode(options).getAllFields().forEach((field, value) -> {
            if (!value.equals(artifact.options().getField(field))) {
                throw new Failure(
                        Reason.INVALID_REQUEST,
                        "options.%s: the artifact has another %<s; leave this one out, or send the program"
                                .formatted(field.getName()));
            }
        });
        return artifact;
    }

    /** The code of the function that a run names, for a chip or, if that is empty, for the CPU device. */
    public CompletableFuture<Linked> link(Source source, String function, String chip, Watching watching, Visit visit) {
        return link(source, function, chip, watching, CompileOptions.getDefaultInstance(), visit);
    }

    /** The same with the stages that {@code stages}, which are {@link StageOptions}, ask for in the executable. */
    CompletableFuture<Linked> link(
            Source source, String function, String chip, Watching watching, CompileOptions stages, Visit visit) {
        String entry = function.isEmpty() ? "main" : function;
        // In front, since the entry is the caller's text and could spell any suffix.
        String prefix = StageOptions.areIn(stages) ? "stages-" + Source.hash(stages) + "-" : "";
        String key = prefix + source.digest() + "-" + chip + watching.label() + "-" + entry;
        return cache.get(
                        EXECUTABLE,
                        key,
                        visit.left(),
                        abandoned -> cubins.forRun(
                                crashes.submit(
                                        compilers,
                                        linkJob(source, entry, chip, watching, stages),
                                        Suspect.ofLink(source, entry, chip, watching),
                                        visit.until(abandoned)),
                                chip,
                                abandoned))
                .thenApply(lookup -> new Linked(key, lookup.value()));
    }

    private static Job<ByteString> linkJob(
            Source source, String entry, String chip, Watching watching, CompileOptions stages) {
        Request request = Request.newBuilder()
                .setLink(Link.newBuilder()
                        .setProgram(source.bytes())
                        .setOptions(source.options().toBuilder().mergeFrom(stages))
                        .setEntry(entry)
                        .setChip(chip)
                        .setSanitizes(watching.sanitizes())
                        .setCounts(watching.counts()))
                .build();
        return Job.of(request, Reply::getExecutable);
    }

    private static Job<CompileResponse> compileJob(String id, Source source, String chip, CompileOptions options) {
        Request request = Request.newBuilder()
                .setCompile(Compile.newBuilder()
                        .setProgram(source.bytes())
                        .setChip(chip)
                        .setOptions(options))
                .build();
        return Job.of(
                request,
                reply -> reply.getCompiled().toBuilder()
                        .setArtifactId(id)
                        .setCacheHit(true)
                        .build());
    }
}
