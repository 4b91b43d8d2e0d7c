package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.gpu.LaunchFuncOp;
import dev.kiln.sdk.dialect.gpu.ModuleOp;
import dev.kiln.v1.ModuleDef;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Collects the functions and kernels of one {@link Program}.
 *
 * <pre>{@code
 * ModuleBuilder module = ModuleBuilder.create();
 * module.function("main", f -> {
 *     Value x = f.addArgument(memref(f32, DYNAMIC));
 *     f.parallel(f.dim(x, 0), (body, i) -> body.store(body.add(MathOps.exp(body.load(x, i))), x, i));
 * });
 * Program program = module.build();
 * }</pre>
 */
public final class ModuleBuilder {
    private static final String KERNELS = "kernels";

    /** MLIR wants this on a module that launches kernels. */
    private static final String CONTAINER = "gpu.container_module";

    /** Stands in for a function's type until its body has declared the arguments. */
    private static final Type UNKNOWN_SIGNATURE = Type.function(List.of(), List.of());

    private final Block top = new Region(null, Region.State.OPEN).newBlock();
    private final Map<String, dev.kiln.v1.Attribute> attributes = new TreeMap<>();

    private ModuleBuilder() {}

    /** An empty module. */
    public static ModuleBuilder create() {
        return new ModuleBuilder();
    }

    /**
     * A module that holds a program's ops, each as its typed view, to read, edit and build again.
     *
     * @throws IllegalArgumentException if the program is text or bytecode, which {@link KilnClient#convert} turns into ops
     */
    public static ModuleBuilder forProgram(Program program) {
        dev.kiln.v1.Program proto = requireNonNull(program, "program").toProto();
        if (!proto.hasModule()) {
            throw new IllegalArgumentException(
                    "the program is not ops as messages; convert it to PROGRAM_FORM_MODULE first");
        }
        ModuleBuilder module = new ModuleBuilder();
        module.attributes.putAll(proto.getModule().getAttributesMap());
        MessageReader.readModule(proto.getModule().getOperationsList(), module.top);
        return module;
    }

    /** The module's top level. */
    public Block body() {
        return top;
    }

    /** Sets an attribute of the module itself. */
    public void setAttribute(String name, Attribute value) {
        attributes.put(
                requireNonNull(name, "name"), requireNonNull(value, "value").toProto());
    }

    /** Adds a host function with no results. The body declares the arguments, and need not return. */
    public Symbol function(String name, Consumer<Block> body) {
        return function(name, List.of(), body);
    }

    /** Adds a host function. The body declares the arguments, and ends with {@link Block#returns}. */
    public Symbol function(String name, List<Type> results, Consumer<Block> body) {
        Symbol symbol = Symbol.of(requireNonNull(name, "name"));
        Definition definition = new Definition(body, results, Func::returnOp);
        definition.addTo(
                top, Func.func().symName(name).functionType(UNKNOWN_SIGNATURE).body(definition));
        return symbol;
    }

    /** Adds a kernel to the {@code gpu.module} called "kernels". The body declares the arguments, and need not return. */
    public Symbol kernel(String name, Consumer<Block> body) {
        Symbol symbol = Symbol.of(KERNELS, requireNonNull(name, "name"));
        Definition definition = new Definition(body, List.of(), Gpu::returnOp);
        kernels()
                .append(kernels -> definition.addTo(
                        kernels,
                        Gpu.func()
                                .symName(name)
                                .functionType(UNKNOWN_SIGNATURE)
                                .body(definition)
                                .attribute("gpu.kernel", Attribute.of(true))));
        return symbol;
    }

    /** Adds any op to the module's top level, such as a {@code memref.global} or a {@code gpu.module}. */
    public <R> R add(OpBuilder<R> builder) {
        return top.add(builder);
    }

    /** The program as it is so far. */
    public Program build() {
        ModuleDef.Builder module = ModuleDef.newBuilder().putAllAttributes(attributes);
        MessageWriter writer = new MessageWriter(true);
        top.ops.forEach(op -> module.addOperations(writer.write(op)));
        boolean launches = top.ops.stream()
                .filter(op -> !op.opName().equals("builtin.module"))
                .flatMap(Op::walk)
                .anyMatch(LaunchFuncOp.class::isInstance);
        if (launches && !attributes.containsKey(CONTAINER)) {
            module.putAttributes(CONTAINER, Attribute.of(true).toProto());
        }
        return Program.forProto(
                dev.kiln.v1.Program.newBuilder().setModule(module).build());
    }

    private Block kernels() {
        return top.ops.stream()
                .filter(ModuleOp.class::isInstance)
                .map(ModuleOp.class::cast)
                .filter(module -> module.symName().equals(KERNELS))
                .findFirst()
                .orElseGet(() -> top.add(Gpu.module().symName(KERNELS).bodyRegion(empty -> {})))
                .bodyRegion()
                .entry();
    }

    /** Runs a function's body, adds the return that it may leave out, and gives the function its type. */
    private static final class Definition implements Consumer<Block> {
        private final Consumer<Block> body;
        private final List<Type> results;
        private final Supplier<OpBuilder<?>> terminator;
        private List<Type> arguments = List.of();

        Definition(Consumer<Block> body, List<Type> results, Supplier<OpBuilder<?>> terminator) {
            this.body = requireNonNull(body, "body");
            this.results = List.copyOf(results);
            this.terminator = terminator;
        }

        void addTo(Block parent, OpBuilder<?> function) {
            Op<?> op = function.build();
            parent.add(op);
            op.fields.attributes.put(
                    "function_type",
                    Attribute.of(Type.function(arguments, results).toString()));
        }

        @Override
        public void accept(Block entry) {
            body.accept(entry);
            arguments = entry.arguments.stream()
                    .map(argument -> argument.type().orElseThrow())
                    .toList();
            if (!entry.isTerminated()) {
                entry.add(terminator.get());
            }
        }
    }
}
