package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.engine.pool.Ptxas;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelResources;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds machine code to what the compilers make. Each method is a step that follows a compiler's job. */
public final class Cubins {
    private static final Logger LOG = Logger.getLogger(Cubins.class.getName());
    private static final Executor THREADS = Thread::startVirtualThread;
    private static final String RESOURCES =
            "\\s+(\\d+) bytes stack frame, (\\d+) bytes spill stores, (\\d+) bytes spill loads"
                    + "[^\\n]*\\n[^\\n]*Used (\\d+) registers";

    private final Ptxas ptxas;

    public Cubins(Ptxas ptxas) {
        this.ptxas = ptxas;
    }

    void check(CompileOptions options) {
        if (options.getCubin() && !ptxas.isPresent()) {
            throw new Failure(
                    Reason.PTXAS_NOT_AVAILABLE,
                    "options.cubin: this server has no ptxas; its operator can set kiln.ptxas");
        }
    }

    CompletionStage<CompileResponse> forCompile(
            CompletionStage<CompileResponse> compiled,
            String chip,
            CompileOptions options,
            CompletionStage<?> abandoned) {
        return options.getCubin()
                ? compiled.thenApplyAsync(
                        response -> assemble(response, chip, abandoned.toCompletableFuture()), THREADS)
                : compiled;
    }

    /** The cache keeps an executable, and so saves the driver from compiling its PTX in every new executor. */
    CompletionStage<ByteString> forRun(CompletionStage<ByteString> linked, String chip, CompletionStage<?> abandoned) {
        return ptxas.isPresent() && !chip.isEmpty()
                ? linked.thenApplyAsync(
                        executable -> assemble(executable, chip, abandoned.toCompletableFuture()), THREADS)
                : linked;
    }

    private CompileResponse assemble(CompileResponse compiled, String chip, CompletableFuture<?> abandoned) {
        CompileResponse.Builder response = compiled.toBuilder();
        for (DeviceModule.Builder module : response.getModulesBuilderList()) {
            Ptxas.Assembled assembled = ptxas.assemble(module.getPtxBytes(), chip, abandoned);
            module.setCubin(assembled.cubin());
            module.getKernelsBuilderList().forEach(kernel -> addResources(kernel, assembled.report()));
        }
        return response.build();
    }

    private static void addResources(Kernel.Builder kernel, String report) {
        Matcher found = Pattern.compile("Function properties for " + Pattern.quote(kernel.getName()) + RESOURCES)
                .matcher(report);
        if (found.find()) {
            kernel.setResources(KernelResources.newBuilder()
                    .setStackBytes(Integer.parseInt(found.group(1)))
                    .setSpillStoreBytes(Integer.parseInt(found.group(2)))
                    .setSpillLoadBytes(Integer.parseInt(found.group(3)))
                    .setRegisters(Integer.parseInt(found.group(4))));
        }
    }

    private ByteString assemble(ByteString linked, String chip, CompletableFuture<?> abandoned) {
        try {
            Executable.Builder executable = Executable.parseFrom(linked).toBuilder();
            for (DeviceImage.Builder image : executable.getImagesBuilderList()) {
                try {
                    image.setCubin(
                            ptxas.assemble(image.getCode(), chip, abandoned).cubin());
                } catch (Failure failure) {
                    // This ptxas may be older than the driver, which then has the last word on the PTX.
                    LOG.info("A run gets PTX, and no cubin, because of %s".formatted(failure.reason()));
                    image.setRefusal(String.valueOf(failure.getMessage()));
                }
            }
            return executable.build().toByteString();
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }
}
