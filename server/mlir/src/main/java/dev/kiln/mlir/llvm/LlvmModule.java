package dev.kiln.mlir.llvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.internal.CFunction;
import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Scratch;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongUnaryOperator;

/** A module of LLVM IR for one target, with an LLVM context of its own. */
public final class LlvmModule implements AutoCloseable {
    private static final int SEVERITY_ERROR = 0;
    private static final int RETURN_STATUS = 2;
    private static final long HANDLER = Native.callback(MethodHandles.lookup(), "handle", 2);
    private static final Map<Long, String> FIRST_ERRORS = new ConcurrentHashMap<>();

    private final TargetMachine machine;
    private final long context = LlvmC.LLVMContextCreate.call();
    private long pointer;

    private LlvmModule(TargetMachine machine, LongUnaryOperator making) {
        this.machine = machine;
        // LLVM's own handler exits the process on an error.
        LlvmC.LLVMContextSetDiagnosticHandler.call(context, HANDLER, context);
        try {
            pointer = retarget(making.applyAsLong(context));
        } catch (RuntimeException e) {
            LlvmC.LLVMContextDispose.call(context);
            throw e;
        }
    }

    /** Translates a {@code builtin.module} or {@code gpu.module} that holds only LLVM and NVVM ops. */
    public static LlvmModule translate(Operation module, TargetMachine machine) {
        // Accesses get their alignment as they are translated. LLVM's default layout would give an i64 only 4 bytes.
        module.setAttribute("llvm.data_layout", Attribute.string(module.scope(), machine.layoutText));
        return new LlvmModule(machine, module::translate);
    }

    /** Parses LLVM's text form. */
    public static LlvmModule parse(String source, TargetMachine machine) {
        return new LlvmModule(machine, context -> parseIn(context, source));
    }

    private static long parseIn(long context, String source) {
        try (var scratch = new Scratch()) {
            Scratch.Out module = scratch.out();
            Scratch.Out error = scratch.out();
            long buffer = Llvm.buffer(source.getBytes(UTF_8));
            if (LlvmC.LLVMParseIRInContext.integer(context, buffer, module.address(), error.address()) != 0) {
                throw new LlvmException(Llvm.take(error.get()));
            }
            return module.get();
        }
    }

    static long handle(long diagnostic, long context) {
        try {
            if (LlvmC.LLVMGetDiagInfoSeverity.integer(diagnostic) == SEVERITY_ERROR) {
                FIRST_ERRORS.putIfAbsent(context, Llvm.take(LlvmC.LLVMGetDiagInfoDescription.call(diagnostic)));
            }
            return 0;
        } catch (Throwable _) {
            return 1; // An exception that left an upcall would end the JVM.
        }
    }

    private void throwIfFailed(boolean failed) {
        String error = FIRST_ERRORS.remove(context);
        if (error != null || failed) {
            throw new LlvmException(error == null ? "LLVM failed, and gave no reason" : error.strip());
        }
    }

    private long retarget(long module) {
        try (var scratch = new Scratch()) {
            LlvmC.LLVMSetTarget.call(module, scratch.cString(machine.triple));
        }
        LlvmC.LLVMSetModuleDataLayout.call(module, machine.layout());
        return module;
    }

    public List<Global> functions() {
        return globals(raw(), LlvmC.LLVMGetFirstFunction, LlvmC.LLVMGetNextFunction);
    }

    public List<Global> variables() {
        return globals(raw(), LlvmC.LLVMGetFirstGlobal, LlvmC.LLVMGetNextGlobal);
    }

    private List<Global> globals(long module, CFunction first, CFunction next) {
        var globals = new ArrayList<Global>();
        for (long global = first.call(module); global != 0; global = next.call(global)) {
            globals.add(new Global(this, global));
        }
        return globals;
    }

    public TargetMachine machine() {
        return machine;
    }

    /** Declares a function, so that linking brings it in. The definition's type replaces this one's. */
    public void declare(String name) {
        try (var scratch = new Scratch()) {
            long type = LlvmC.LLVMFunctionType.call(LlvmC.LLVMVoidTypeInContext.call(context), 0, 0, 0);
            LlvmC.LLVMAddFunction.call(raw(), scratch.cString(name), type);
        }
    }

    public byte[] toBitcode() {
        long buffer = LlvmC.LLVMWriteBitcodeToMemoryBuffer.call(raw());
        try {
            return Native.bytes(LlvmC.LLVMGetBufferStart.call(buffer), LlvmC.LLVMGetBufferSize.call(buffer));
        } finally {
            LlvmC.LLVMDisposeMemoryBuffer.call(buffer);
        }
    }

    /** Adds all of a module in LLVM's text form. */
    public void link(String source) {
        throwIfFailed(LlvmC.LLVMLinkModules2.integer(raw(), retarget(parseIn(context, source))) != 0);
    }

    /** Adds those functions of a bitcode library that this module calls, and reads no others. */
    public void linkNeeded(byte[] bitcode) {
        try (var scratch = new Scratch()) {
            Scratch.Out read = scratch.out();
            throwIfFailed(
                    LlvmC.LLVMGetBitcodeModuleInContext2.integer(context, Llvm.buffer(bitcode), read.address()) != 0);
            long library = retarget(read.get());
            for (Global function : globals(library, LlvmC.LLVMGetFirstFunction, LlvmC.LLVMGetNextFunction)) {
                function.linkOnlyIfNeeded();
            }
            throwIfFailed(LlvmC.LLVMLinkModules2.integer(raw(), library) != 0);
        }
    }

    /** Throws unless the IR is valid. LLVM's passes may crash on IR that is not. */
    public void verify() {
        try (var scratch = new Scratch()) {
            Scratch.Out message = scratch.out();
            boolean broken = LlvmC.LLVMVerifyModule.integer(raw(), RETURN_STATUS, message.address()) != 0;
            String complaint = Llvm.take(message.get());
            if (broken) {
                throw new LlvmException(complaint.strip());
            }
        }
    }

    /** Runs a pipeline, written as for {@code opt -passes}. */
    public void runPasses(String passes) {
        long options = LlvmC.LLVMCreatePassBuilderOptions.call();
        try (var scratch = new Scratch()) {
            LlvmException.check(LlvmC.LLVMRunPasses.call(raw(), scratch.cString(passes), machine.raw(), options));
        } finally {
            LlvmC.LLVMDisposePassBuilderOptions.call(options);
        }
        throwIfFailed(false);
    }

    /** Generates PTX or an object file, as the target machine does. */
    public byte[] emit() {
        byte[] code = machine.emit(raw());

        throwIfFailed(false);
        return code;
    }

    long layout() {
        return machine.layout();
    }

    long raw() {
        if (pointer == 0) {
            throw new IllegalStateException("the LLVM module is closed");
        }
        return pointer;
    }

    @Override
    public String toString() {
        return Llvm.take(LlvmC.LLVMPrintModuleToString.call(raw()));
    }

    @Override
    public void close() {
        if (pointer != 0) {
            FIRST_ERRORS.remove(context);
            LlvmC.LLVMContextDispose.call(context);
            pointer = 0;
        }
    }
}
