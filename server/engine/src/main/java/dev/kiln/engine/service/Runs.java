package dev.kiln.engine.service;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import com.google.common.collect.Multimaps;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.config.LimitSettings;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Pool;
import dev.kiln.engine.pool.Pools;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.StageOptions;
import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.Executable;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import dev.kiln.v1.Limits;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Stage;
import dev.kiln.v1.StopRequest;
import dev.kiln.v1.StopResponse;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** The Run call. */
public final class Runs {
    private final Capabilities capabilities;
    private final Artifacts artifacts;
    private final Pool executors;
    private final Crashes crashes;
    private final Limits limits;

    /** The runs under way that have a key, and whether each is to stop. */
    private final Multimap<List<Object>, AtomicBoolean> stoppable =
            Multimaps.synchronizedListMultimap(ArrayListMultimap.create());

    public Runs(Settings settings, Capabilities capabilities, Artifacts artifacts, Pools pools, Crashes crashes) {
        this.crashes = crashes;
        this.capabilities = capabilities;
        this.artifacts = artifacts;
        executors = pools.executors();
        limits = LimitSettings.of(settings);
    }

    /** Blocks until the run has ended. A GPU that is full or taken passes it on to the next that the request allows. */
    public RunResponse run(RunRequest request, Visit visit) {
        var stopped = new AtomicBoolean();
        List<Object> key = List.of(visit.caller(), request.getStopKey());
        if (!request.getStopKey().isEmpty()) {
            stoppable.put(key, stopped);
        }
        try {
            return run(request, stopped::get, visit);
        } finally {
            stoppable.remove(key, stopped);
        }
    }

    /** The Stop call. */
    public StopResponse stop(StopRequest request, Visit visit) {
        Collection<AtomicBoolean> runs = stoppable.removeAll(List.of(visit.caller(), request.getStopKey()));
        runs.forEach(stopped -> stopped.set(true));
        return StopResponse.newBuilder().setFound(!runs.isEmpty()).build();
    }

    private RunResponse run(RunRequest request, BooleanSupplier stopped, Visit visit) {
        Source source = artifacts.source(request, visit.caller());
        List<Device> devices = capabilities.devices(deviceName(request));
        SharedArguments arguments = SharedArguments.check(request.getArgumentsList());
        for (Device device : devices.subList(0, devices.size() - 1)) {
            try {
                return run(request, source, arguments, device, stopped, visit);
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof Failure failure && failure.reason() == Reason.DEVICE_NOT_AVAILABLE)) {
                    throw e;
                }
            }
        }
        return run(request, source, arguments, devices.getLast(), stopped, visit);
    }

    private static String deviceName(RunRequest request) {
        if (request.getSanitize() && request.getDevice().startsWith("cuda")) {
            throw cannotSanitize(request.getDevice(), "name 'cpu' or no device");
        }
        return request.getSanitize() && request.getDevice().isEmpty() ? "cpu" : request.getDevice();
    }

    /** The error for a run that asks a GPU for the sanitizer. */
    public static Failure cannotSanitize(String device, String remedy) {
        return new Failure(
                Reason.INVALID_REQUEST,
                "sanitize: only the CPU device has the sanitizer, and this run is on '" + device + "'; " + remedy);
    }

    private RunResponse run(
            RunRequest request,
            Source source,
            SharedArguments arguments,
            Device device,
            BooleanSupplier stopped,
            Visit visit) {
        long start = System.nanoTime();
        Watching watching = Watching.of(request, device.getChip());
        CompileOptions stages = StageOptions.of(request.getOptions());
        Artifacts.Linked linked = artifacts
                .link(source, request.getEntry(), device.getChip(), watching, stages, visit)
                .join();
        List<Stage> dumped = List.of();
        if (StageOptions.areIn(stages)) {
            Executable executable = parse(linked);
            if (!stages.getStopAfter().isEmpty()) {
                return RunResponse.newBuilder()
                        .setDevice(device.getName())
                        .addAllDiagnostics(executable.getDiagnosticsList())
                        .addAllStages(executable.getStagesList())
                        .build();
            }
            dumped = executable.getStagesList();
            linked = new Artifacts.Linked(
                    linked.key(), executable.toBuilder().clearStages().build().toByteString());
        }
        RunJob job = new RunJob(
                linked,
                System.nanoTime() - start,
                device.getName(),
                arguments,
                request.getPlainValues(),
                request.getProfile(),
                capabilities.warnings(deviceName(request)),
                limits,
                stopped,
                visit.room());
        Suspect suspect =
                Suspect.ofRun(source, request.getEntry(), device.getChip(), watching, request.getArgumentsList());
        RunResponse response = crashes.submit(executors, job, suspect, visit).join();
        return dumped.isEmpty()
                ? response
                : response.toBuilder().addAllStages(dumped).build();
    }

    private static Executable parse(Artifacts.Linked linked) {
        try {
            return Executable.parseFrom(linked.executable());
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }
}
