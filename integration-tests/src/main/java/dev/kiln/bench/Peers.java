package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.sdk.Tensor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The peers of the GPU benchmarks. */
final class Peers {
    /** These are numbers from NVIDIA's headers. */
    private static final int NO_TRANSPOSE = 0;

    private static final int TRANSPOSE = 1;
    private static final int CUDA_R_32F = 0;
    private static final int CUDA_R_16F = 2;
    private static final int CUDA_R_8I = 3;
    private static final int CUDA_R_32I = 10;
    private static final int CUDA_R_16BF = 14;

    private Peers() {}

    /** One of NVIDIA's libraries, which a {@link PeerProcess} calls. */
    interface OfNvidia extends Peer {
        Library library() throws Missing;

        double measure(Library library, Workload work, String device, double runSeconds) throws Exception;

        @Override
        default double seconds(GpuTable.Row row, Workload work, Trial trial) throws Exception {
            return PeerProcess.ofLibrary(row, trial);
        }
    }

    /** The driver's copy, of as many bytes as the work reads and writes. */
    record Copy() implements Peer {
        @Override
        public String name() {
            return "copy";
        }

        @Override
        public double seconds(GpuTable.Row row, Workload work, Trial trial) throws Exception {
            return Workloads.copy((int) (work.amount() / 2 / Float.BYTES)).secondsInKiln(trial);
        }
    }

    record Cublas() implements OfNvidia {
        /** With this, f32 factors are not cut to TF32. */
        private static final int CUBLAS_COMPUTE_32F = 68;

        private static final int CUBLAS_COMPUTE_32I = 72;
        private static final int CUBLAS_GEMM_DEFAULT = -1;

        @Override
        public String name() {
            return "cuBLAS";
        }

        @Override
        public Library library() throws Missing {
            return Library.find("libcublas.so.13", "libcublas.so.12");
        }

        @Override
        public double measure(Library cublas, Workload work, String device, double runSeconds) throws Exception {
            Tensor a = work.arguments().getFirst();
            int m = (int) a.shape()[0];
            int k = (int) a.shape()[1];
            int n = (int) work.arguments().getLast().shape()[1];
            int type = switch (a.elementType().toString()) {
                case "f16" -> CUDA_R_16F;
                case "bf16" -> CUDA_R_16BF;
                case "i8" -> CUDA_R_8I;
                default -> CUDA_R_32F;
            };
            // A product of bytes has its B transposed.
            boolean hasBytes = type == CUDA_R_8I;
            try (LocalGpu gpu = new LocalGpu(device, work)) {
                long handle = gpu.create(cublas, "cublasCreate_v2", "cublasDestroy_v2");
                // cuBLAS is column-major, so it gets the transposes: C' += B' A'.
                Object[] arguments = {
                    handle,
                    hasBytes ? TRANSPOSE : NO_TRANSPOSE,
                    NO_TRANSPOSE,
                    n,
                    m,
                    k,
                    gpu.one(),
                    gpu.argument(1),
                    type,
                    hasBytes ? k : n,
                    gpu.argument(0),
                    type,
                    k,
                    gpu.one(),
                    gpu.argument(2),
                    hasBytes ? CUDA_R_32I : CUDA_R_32F,
                    n,
                    hasBytes ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT
                };
                return gpu.seconds(runSeconds, () -> cublas.call("cublasGemmEx", arguments));
            }
        }
    }

    record Cusparse() implements OfNvidia {
        private static final int INDEX_32I = 2;
        private static final int BASE_ZERO = 0;
        private static final int SPMV_ALG_DEFAULT = 0;

        @Override
        public String name() {
            return "cuSPARSE";
        }

        @Override
        public Library library() throws Missing {
            return Library.find("libcusparse.so.12");
        }

        @Override
        public double measure(Library cusparse, Workload work, String device, double runSeconds) throws Exception {
            long entries = work.arguments().getFirst().size();
            long side = work.arguments().getLast().size();
            try (LocalGpu gpu = new LocalGpu(device, work)) {
                long handle = gpu.create(cusparse, "cusparseCreate", "cusparseDestroy");
                long matrix = gpu.create(
                        cusparse,
                        "cusparseCreateCoo",
                        "cusparseDestroySpMat",
                        side,
                        side,
                        entries,
                        gpu.argument(0),
                        gpu.argument(1),
                        gpu.argument(2),
                        INDEX_32I,
                        BASE_ZERO,
                        CUDA_R_32F);
                long x = gpu.create(
                        cusparse, "cusparseCreateDnVec", "cusparseDestroyDnVec", side, gpu.argument(3), CUDA_R_32F);
                long y = gpu.create(
                        cusparse, "cusparseCreateDnVec", "cusparseDestroyDnVec", side, gpu.argument(4), CUDA_R_32F);
                MemorySegment bytes = gpu.word();
                Object[] query = {
                    handle, NO_TRANSPOSE, gpu.one(), matrix, x, gpu.one(), y, CUDA_R_32F, SPMV_ALG_DEFAULT, bytes
                };
                cusparse.call("cusparseSpMV_bufferSize", query);
                Object[] arguments = query.clone();
                arguments[arguments.length - 1] = gpu.allocate(bytes.get(JAVA_LONG, 0));
                return gpu.seconds(runSeconds, () -> cusparse.call("cusparseSpMV", arguments));
            }
        }
    }

    /** One of the operations of {@code torch_peer.py}, which makes its own numbers and checks its own result. */
    record Torch(String operation) implements Peer {
        @Override
        public String name() {
            return "PyTorch";
        }

        @Override
        public double seconds(GpuTable.Row row, Workload work, Trial trial) throws Exception {
            List<String> arguments = new ArrayList<>(List.of(operation));
            Arrays.stream(work.arguments().getFirst().shape()).forEach(size -> arguments.add("" + size));
            try (Scratch scratch = Scratch.create()) {
                return inTorch(python(), scratch, "torch_peer.py", trial, arguments);
            }
        }
    }

    static String python() {
        return System.getenv().getOrDefault("KILN_PYTHON", "python3");
    }

    /** Runs a script that measures by {@code torch_timing.py}. */
    static double inTorch(String python, Scratch scratch, String script, Trial trial, List<String> arguments)
            throws Peer.Missing, IOException, InterruptedException {
        scratch.copy("torch_timing.py");
        List<String> command =
                new ArrayList<>(List.of(python, scratch.copy(script).toString(), trial.device(), "" + trial.seconds()));
        command.addAll(arguments);
        try {
            return PeerProcess.seconds(command);
        } catch (IOException _) {
            throw new Peer.Missing("there is no " + python + "; KILN_PYTHON names another");
        }
    }
}
