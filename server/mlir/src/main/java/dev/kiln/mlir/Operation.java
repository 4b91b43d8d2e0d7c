package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Printer;
import dev.kiln.mlir.internal.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An op. Erasing it, or running a pass that does, leaves handles to it and its parts dangling. */
public final class Operation extends Handle {
    /** What an op may do to memory. To manage it is to allocate or free it. */
    public record Effects(boolean reads, boolean writes, boolean manages) {
        public boolean accesses() {
            return reads || writes;
        }
    }

    private @Nullable String name;

    Operation(Scope scope, long pointer) {
        super(scope, pointer);
    }

    public String name() {
        long op = raw();
        if (name == null) {
            name = scope.context.name(MlirC.mlirOperationGetName.call(op));
        }
        return name;
    }

    public boolean is(String name) {
        return name().equals(name);
    }

    /** Whether the op's name starts with one of these. */
    public boolean hasPrefix(List<String> prefixes) {
        String whole = name();
        for (int i = 0; i < prefixes.size(); i++) {
            if (whole.startsWith(prefixes.get(i))) {
                return true;
            }
        }
        return false;
    }

    public Location location() {
        return new Location(scope, MlirC.mlirOperationGetLocation.call(raw()));
    }

    public List<Value> operands() {
        return list(
                MlirC.mlirOperationGetNumOperands.call(raw()),
                i -> new Value(scope, MlirC.mlirOperationGetOperand.call(raw(), i)));
    }

    public Value operand(int position) {
        Objects.checkIndex(position, MlirC.mlirOperationGetNumOperands.call(raw()));
        return new Value(scope, MlirC.mlirOperationGetOperand.call(raw(), position));
    }

    public void setOperand(int position, Value value) {
        Objects.checkIndex(position, MlirC.mlirOperationGetNumOperands.call(raw()));
        MlirC.mlirOperationSetOperand.call(raw(), position, value.raw());
    }

    /** The operands of an op that has segment sizes, by group. */
    public List<List<Value>> operandGroups() {
        List<Value> operands = operands();
        var groups = new ArrayList<List<Value>>();
        int start = 0;
        for (long size : attribute("operandSegmentSizes").asLongs()) {
            groups.add(operands.subList(start, start + (int) size));
            start += (int) size;
        }
        return groups;
    }

    public List<Value> results() {
        return list(
                MlirC.mlirOperationGetNumResults.call(raw()),
                i -> new Value(scope, MlirC.mlirOperationGetResult.call(raw(), i)));
    }

    /** The first result. */
    public Value result() {
        Objects.checkIndex(0, MlirC.mlirOperationGetNumResults.call(raw()));
        return new Value(scope, MlirC.mlirOperationGetResult.call(raw(), 0));
    }

    public List<Region> regions() {
        return list(
                MlirC.mlirOperationGetNumRegions.call(raw()),
                i -> new Region(this, MlirC.mlirOperationGetRegion.call(raw(), i)));
    }

    public Region region(int position) {
        return regions().get(position);
    }

    /** The blocks of all regions. */
    public List<Block> blocks() {
        long regions = MlirC.mlirOperationGetNumRegions.call(raw());
        if (regions == 0) {
            return List.of();
        }
        var blocks = new ArrayList<Block>();
        for (long i = 0; i < regions; i++) {
            blocks.addAll(new Region(this, MlirC.mlirOperationGetRegion.call(raw(), i)).blocks());
        }
        return blocks;
    }

    /** The first block. */
    public Block body() {
        return blocks().getFirst();
    }

    public List<Block> successors() {
        return list(
                MlirC.mlirOperationGetNumSuccessors.call(raw()),
                i -> new Block(scope, MlirC.mlirOperationGetSuccessor.call(raw(), i)));
    }

    public Optional<Attribute> findAttribute(String name) {
        Scratch.Text key = scope.context.text(name);
        return Attribute.optional(
                scope, MlirC.mlirOperationGetAttributeByName.call(raw(), key.address(), key.length()));
    }

    public Attribute attribute(String name) {
        return findAttribute(name).orElseThrow(() -> new IllegalStateException(name() + " has no " + name));
    }

    public boolean hasAttribute(String name) {
        return findAttribute(name).isPresent();
    }

    public void setAttribute(String name, Attribute value) {
        Scratch.Text key = scope.context.text(name);
        boolean renames = name.equals(SymbolTables.NAME);
        if (renames) {
            scope.symbols.leaving(this);
        }
        MlirC.mlirOperationSetAttributeByName.call(raw(), key.address(), key.length(), value.raw());
        if (renames) {
            scope.symbols.entered(this);
        }
    }

    public void removeAttribute(String name) {
        Scratch.Text key = scope.context.text(name);
        if (name.equals(SymbolTables.NAME)) {
            scope.symbols.leaving(this);
        }
        MlirC.mlirOperationRemoveAttributeByName.call(raw(), key.address(), key.length());
    }

    /** Sets a property that the op does not store as an attribute, from the form that generic syntax gives it. */
    public void setProperty(String name, Attribute value) {
        if (!MlirC.kilnOperationSetProperty.test(raw(), scope.context.identifier(name), value.raw())) {
            throw scope.failure(value + " is no value for " + name);
        }
    }

    /** What {@link #setProperty} sets. */
    public Optional<Attribute> findProperty(String name) {
        return Attribute.optional(scope, MlirC.kilnOperationGetProperty.call(raw(), scope.context.identifier(name)));
    }

    /** The names of the attributes that the op's class does not store itself. */
    public List<String> discardableAttributeNames() {
        return list(
                MlirC.mlirOperationGetNumDiscardableAttributes.call(raw()),
                i -> scope.context.name(MlirC.mlirOperationGetDiscardableAttribute.firstOfPair(raw(), i)));
    }

    /** Gives a named linalg op that has no body the one that its name implies. Any other op stays as it is. */
    public void addImpliedBody() {
        if (!MlirC.kilnOperationAddImpliedBody.test(raw())) {
            throw scope.failure("has operands that do not fit");
        }
    }

    /** Sets where this op and its blocks' arguments came from. */
    public void setLocation(Location location) {
        MlirC.mlirOperationSetLocation.call(raw(), location.raw());
        for (Block block : blocks()) {
            block.arguments()
                    .forEach(argument -> MlirC.mlirBlockArgumentSetLocation.call(argument.raw(), location.raw()));
        }
    }

    /** Renames a symbol op, and all references to it from within its symbol table. */
    public void renameSymbol(String name) {
        Scratch.Text from = scope.scratch.text(symbol());
        Scratch.Text to = scope.scratch.text(name);
        long table = block().owner().raw();
        MlirC.mlirSymbolTableReplaceAllSymbolUses.call(from.address(), from.length(), to.address(), to.length(), table);
        setAttribute("sym_name", Attribute.string(scope, name));
    }

    /** The op of this name in this one's body. It takes constant time in a module. */
    public Optional<Operation> findSymbol(String name) {
        return scope.symbols.find(this, name);
    }

    /** The name of a symbol op. */
    public String symbol() {
        return attribute("sym_name").asString();
    }

    /** The block that holds this op. */
    public Block block() {
        return new Block(scope, MlirC.mlirOperationGetBlock.call(raw()));
    }

    /** The op that holds this one, or null for a top-level module. */
    public @Nullable Operation parent() {
        long parent = MlirC.mlirOperationGetParentOperation.call(raw());
        return parent == 0 ? null : new Operation(scope, parent);
    }

    /** The ops that hold this one, from the innermost. */
    public Stream<Operation> ancestors() {
        return Stream.iterate(parent(), Objects::nonNull, Operation::parent);
    }

    /** The op after this one, or null at the end of the block. */
    public @Nullable Operation next() {
        long next = MlirC.mlirOperationGetNextInBlock.call(raw());
        return next == 0 ? null : new Operation(scope, next);
    }

    /** Whether {@code other} is this op, or lies within it. */
    public boolean contains(Operation other) {
        Operation op = other;
        while (op != null && !op.equals(this)) {
            op = op.parent();
        }
        return op != null;
    }

    /** Whether {@code value} is defined within this op's regions. */
    public boolean defines(Value value) {
        return contains(value.block().owner());
    }

    /** This op and all within it, each before those that it holds. */
    public List<Operation> walk() {
        return walkPrefixed("");
    }

    /** The ops among {@link #walk()} whose names start with {@code prefix}. It costs next to nothing if there are none. */
    public List<Operation> walkPrefixed(String prefix) {
        Scratch.Text start = scope.context.text(prefix);
        Scratch.Out words = scope.walkRoom(0);
        long count = MlirC.kilnOperationWalk.call(
                raw(), start.address(), start.length(), words.address(), words.length() / 2);
        if (count == 0) {
            return List.of();
        }
        if (2 * count > words.length()) {
            scope.walkRoom(2 * count);
            return walkPrefixed(prefix);
        }
        long[] pairs = words.first(2 * (int) count);
        var ops = new Operation[(int) count];
        for (int i = 0; i < count; i++) {
            ops[i] = new Operation(scope, pairs[2 * i]);
            ops[i].name = scope.context.name(pairs[2 * i + 1]);
        }
        return List.of(ops);
    }

    /** The ops of this name among {@link #walk()}. */
    public List<Operation> walk(String name) {
        List<Operation> ops = walkPrefixed(name);
        return ops.isEmpty() ? ops : ops.stream().filter(op -> op.is(name)).toList();
    }

    /** Whether the two ops, with all within them, differ at most in their locations. */
    public boolean isEquivalentTo(Operation other) {
        return MlirC.kilnOperationIsEquivalent.test(raw(), other.raw());
    }

    /** Whether the op touches no memory, and MLIR would run it where it would not have run. It may still trap. */
    public boolean isPure() {
        return MlirC.kilnOperationIsPure.test(raw());
    }

    /** What this op itself, apart from its regions, may do to any memory. */
    public Effects effects() {
        return effects(0);
    }

    /** What this op itself, apart from its regions, may do to the memory behind an operand. */
    public Effects effectsOn(Value operand) {
        return effects(operand.raw());
    }

    private Effects effects(long value) {
        int bits = MlirC.kilnOperationGetEffects.integer(raw(), value);
        return new Effects((bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0);
    }

    /** Throws {@link MlirException} unless this op and all within it are valid. */
    public void verify() {
        if (!MlirC.mlirOperationVerify.test(raw())) {
            throw scope.failure("the program does not verify");
        }
    }

    /** Runs comma-separated passes on this op. The context keeps them for the next time. */
    public void runPasses(String passes) {
        scope.context.pipeline(name() + "(" + passes + ")").run(this);
    }

    /** Gives the results' users {@code values} instead, and erases this op. */
    public void replaceWith(List<Value> values) {
        List<Value> results = results();
        if (results.size() != values.size()) {
            throw new IllegalArgumentException(name() + " has " + results.size() + " results, not " + values.size());
        }
        for (int i = 0; i < values.size(); i++) {
            results.get(i).replaceUsesWith(values.get(i));
        }
        erase();
    }

    /** Removes and frees this op, whose results must be unused. */
    public void erase() {
        if (results().stream().anyMatch(result -> MlirC.mlirValueGetFirstUse.call(result.raw()) != 0)) {
            throw new IllegalStateException(name() + " still has users");
        }
        scope.symbols.leaving(this);
        MlirC.mlirOperationDestroy.call(raw());
    }

    /** Translates a module of the LLVM dialect. The result is an {@code LLVMModuleRef} that the caller owns. */
    public long translate(long llvmContext) {
        return scope.orFail(MlirC.mlirTranslateModuleToLLVMIR.call(raw(), llvmContext), "no translation to LLVM IR");
    }

    public byte[] toBytecode() {
        return Printer.collectBytes(callback -> MlirC.mlirOperationWriteBytecode.call(raw(), callback, 0));
    }

    /** The op in each dialect's own syntax. MLIR may crash here on an op that lacks parts, so verify it first. */
    public String toText() {
        long flags = MlirC.mlirOpPrintingFlagsCreate.call();
        MlirC.mlirOpPrintingFlagsAssumeVerified.call(flags);
        String text = Printer.collect(callback -> MlirC.mlirOperationPrintWithFlags.call(raw(), flags, callback, 0));
        MlirC.mlirOpPrintingFlagsDestroy.call(flags);
        return text;
    }

    @Override
    public String toString() {
        return Printer.print(MlirC.mlirOperationPrint, raw());
    }
}
