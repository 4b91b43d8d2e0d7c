package dev.kiln.compiler;

import static dev.kiln.compiler.Pass.pass;

import dev.kiln.compiler.attention.FuseAttention;
import dev.kiln.compiler.check.CheckAddresses;
import dev.kiln.compiler.check.CheckSupport;
import dev.kiln.compiler.dependence.SpreadLoops;
import dev.kiln.compiler.device.CheckDivisions;
import dev.kiln.compiler.device.DynamicStack;
import dev.kiln.compiler.device.KernelOutput;
import dev.kiln.compiler.host.FreeGarbage;
import dev.kiln.compiler.host.NameBuffers;
import dev.kiln.compiler.host.NotePoisonStores;
import dev.kiln.compiler.host.PlaceMemory;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.plan.InlineCalls;
import dev.kiln.compiler.plan.LoopBounds;
import dev.kiln.compiler.plan.Parallelize;
import dev.kiln.compiler.plan.Planner;
import dev.kiln.compiler.primitives.Primitives;
import dev.kiln.compiler.rewrite.AssumeAlignment;
import dev.kiln.compiler.rewrite.DropUnused;
import dev.kiln.compiler.rewrite.ExpandAtomics;
import dev.kiln.compiler.rewrite.ExpandByteFloats;
import dev.kiln.compiler.rewrite.ExpandMath;
import dev.kiln.compiler.rewrite.ExpandMemoryOps;
import dev.kiln.compiler.rewrite.ExpandVectors;
import dev.kiln.compiler.rewrite.HoistAllocas;
import dev.kiln.compiler.rewrite.InlineAsync;
import dev.kiln.compiler.rewrite.LowerAffine;
import dev.kiln.compiler.rewrite.LowerLinalg;
import dev.kiln.compiler.rewrite.LowerMatrices;
import dev.kiln.compiler.rewrite.MatrixShapes;
import dev.kiln.compiler.rewrite.StockPasses;
import dev.kiln.compiler.rewrite.WideIntegers;
import dev.kiln.compiler.sparse.SparseKernels;
import dev.kiln.compiler.sparse.Sparsify;
import dev.kiln.compiler.tensor.Bufferize;
import dev.kiln.compiler.tensor.Globals;
import dev.kiln.compiler.tensor.Splats;
import dev.kiln.compiler.tensor.Tensors;
import java.util.List;

/** All passes over a whole program, in order. Each {@code gpu.module} and the host's code are then lowered on their own. */
final class Passes {
    /** Leaves memrefs, scalars, vectors and the loops of scf. */
    static final List<Pass> NORMALIZE = List.of(
            pass("drop-unused", DropUnused::run),
            pass("remember-op-names", Unit::rememberOpNames),
            pass("check-matrix-shapes", MatrixShapes::check),
            pass("check-source", CheckSupport::ofSource),
            pass("inline-async", InlineAsync::run),
            pass("expand-kiln-scalars", Primitives::expandScalars),
            pass("lower-globals", Globals::run),
            pass("expand-splat-globals", Splats::ofGlobals),
            pass("find-tensors", Tensors::find),
            pass("prepare-tensors", Tensors::prepare).when(Tensors::wereFound),
            pass("sparsify", Sparsify::run),
            pass("assume-alignment", AssumeAlignment::run),
            pass("bufferize", Bufferize::run).when(Tensors::wereFound),
            pass("lower-ownership", Bufferize::lowerOwnership).when(unit -> !Tensors.wereFound(unit)),
            pass("lower-linalg", LowerLinalg::run),
            pass("expand-vectors", ExpandVectors::run),
            pass("simplify", StockPasses::simplify),
            pass("check-support", CheckSupport::run),
            pass("lower-affine", LowerAffine::run),
            pass("expand-memory-ops", ExpandMemoryOps::run),
            pass("parallelize", SpreadLoops::run)
                    .when(unit -> unit.request().options().getParallelize()));

    /** Replaces the host's parallel loops and sparse ops by kernels and their launches. */
    static final List<Pass> KERNELS = List.of(
            pass("check-addresses", CheckAddresses::run).when(Passes::isRun),
            pass("inline-calls", InlineCalls::run),
            pass("generate-primitives", Primitives::generate),
            pass("choose-loops", Parallelize::choose),
            pass("mark-divisions", CheckDivisions::mark).when(Passes::isRun),
            pass("check-bounds", LoopBounds::run),
            pass("plan", Planner::run),
            pass("generate-attention", FuseAttention::run),
            pass("generate", Generators::run),
            pass("generate-sparse", SparseKernels::run),
            pass("lower-matrices", LowerMatrices::run),
            pass("expand-math", ExpandMath::run),
            pass("expand-atomics", ExpandAtomics::run),
            pass("expand-byte-floats", ExpandByteFloats::run),
            pass("expand-wide-integers", WideIntegers::run),
            pass("hoist-allocas", HoistAllocas::run),
            pass("remark-on-no-kernel", Parallelize::remarkOnNoKernel));

    /** What only a run needs: the runtime's part in memory, checks and output. */
    static final List<Pass> RUN = List.of(
            pass("dynamic-stack", DynamicStack::run)
                    .when(unit -> unit.tuning().chip().isPresent()),
            pass("place-memory", PlaceMemory::run),
            pass("free-garbage", FreeGarbage::run).when(Tensors::wereFound),
            pass("name-buffers", NameBuffers::run).when(unit -> unit.watching().sanitizes()),
            pass("note-poison-stores", NotePoisonStores::run)
                    .when(unit -> unit.watching().sanitizes()),
            pass("check-divisions", CheckDivisions::insert),
            pass("kernel-output", KernelOutput::run));

    private Passes() {}

    static void run(Unit unit, List<Pass> passes) {
        passes.forEach(pass -> pass.runOn(unit));
    }

    private static boolean isRun(Unit unit) {
        return unit.request().isRun();
    }
}
