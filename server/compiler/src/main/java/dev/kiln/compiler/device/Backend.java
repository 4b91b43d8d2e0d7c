package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import java.util.List;

/** The last steps for one kind of device. Both kinds get the same LLVM IR. */
public interface Backend {
    /** Refuses the ops of a lowered gpu.module that the device lacks, and picks the machine for the rest. */
    TargetMachine accept(Unit unit, List<Operation> ops);

    /** Generates the code. {@code kernels} are the lowered functions, and {@code names} theirs in {@code module}. */
    byte[] emit(LlvmModule module, List<Operation> kernels, List<String> names, boolean straight);
}
