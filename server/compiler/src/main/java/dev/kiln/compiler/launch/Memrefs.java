package dev.kiln.compiler.launch;

import static dev.kiln.compiler.launch.StepWriter.ONE;
import static dev.kiln.compiler.launch.StepWriter.ZERO;
import static dev.kiln.compiler.launch.StepWriter.constant;

import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Escapes;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.launch.Symbolic.View;
import dev.kiln.compiler.launch.Symbolic.Word;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.LaunchPlan.Operand;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/** Writes the host's allocations and views. A view is only arithmetic on a memref's offset, sizes and strides. */
final class Memrefs {
    private final StepWriter plan;
    private final Bindings values;

    Memrefs(StepWriter plan, Bindings values) {
        this.plan = plan;
        this.values = values;
    }

    /** The op's results; empty if plans lack it. */
    Optional<List<Symbolic>> evaluate(Operation op) {
        return switch (op.name()) {
            case Memref.ALLOC -> result(op, allocate(Memref.Alloc.of(op)));
            case Memref.DEALLOC -> {
                plan.add(plan.stepAt(op)
                        .setFree(LaunchPlan.Free.newBuilder()
                                .setAddress(source(op).address())));
                yield Optional.of(List.of());
            }
            case Memref.CAST, Memref.MEMORY_SPACE_CAST, Memref.ASSUME_ALIGNMENT -> result(op, source(op));
            case Memref.SUBVIEW -> result(op, subview(Memref.Subview.of(op)));
            case Memref.REINTERPRET_CAST -> result(op, reinterpret(Memref.ReinterpretCast.of(op)));
            case Memref.EXPAND_SHAPE -> result(op, expand(Memref.ExpandShape.of(op)));
            case Memref.COLLAPSE_SHAPE -> result(op, collapse(op));
            case Memref.RANK -> word(constant(source(op).sizes().size()));
            case Memref.DIM -> word(size(op));
            case Memref.EXTRACT_STRIDED_METADATA -> Optional.of(metadata(source(op)));
            case Memref.EXTRACT_ALIGNED_POINTER_AS_INDEX -> {
                if (Escapes.captures(op, 0)) {
                    throw new NoPlan(op, "takes a buffer's address");
                }
                yield word(source(op).address());
            }
            default -> Optional.empty();
        };
    }

    private View source(Operation op) {
        return values.view(op.operand(0));
    }

    private static Optional<List<Symbolic>> word(Operand operand) {
        return Optional.of(List.of(new Word(operand)));
    }

    /** What the result's type says holds over what was computed. An unranked one keeps its rank in the plan. */
    private static Optional<List<Symbolic>> result(Operation op, View view) {
        Type type = op.result().type();
        if (!type.isMemRef()) {
            return Optional.of(List.of(view));
        }
        if (type.rank() != view.sizes().size()) {
            throw new NoPlan(op, "changes a memref's rank");
        }
        List<Operand> words = view.words();
        return Optional.of(List.of(ofType(op, type, words::get)));
    }

    /** A memref with what its type says, and with {@code open} for the other positions among {@link View#words}. */
    static View ofType(Operation op, Type type, IntFunction<Operand> open) {
        Type.Layout layout = type.layout().orElseThrow(() -> Bindings.noPlaceFor(op, type));
        var numbers = new ArrayList<>(List.of(Type.DYNAMIC, layout.offset()));
        numbers.addAll(type.shape());
        numbers.addAll(layout.strides());
        var words = new ArrayList<Operand>();
        for (long number : numbers) {
            words.add(number == Type.DYNAMIC ? open.apply(words.size()) : constant(number));
        }
        return View.of(words);
    }

    /** The distance between neighbours in memory, which is a power of two. */
    static long elementBytes(Operation op, Type element) {
        if (element.isVector() && element.rank() == 1 && Pointers.isPackable(element.element())) {
            return Bytes.padded(element);
        }
        if (!Bindings.fitsAWord(element.part()) && !(element.isInteger() && Integer.bitCount(element.width()) == 1)) {
            throw new NoPlan(op, "has elements of " + element + ", whose size plans do not know");
        }
        return Bytes.padded(element);
    }

    /** Of a memref with no gaps. */
    Operand bytes(Operation op, Type type, List<Operand> sizes) {
        return sizes.stream().reduce(constant(elementBytes(op, type.element())), plan::multiply);
    }

    private View allocate(Memref.Alloc alloc) {
        Operation op = alloc.operation();
        Type type = op.result().type();
        if (!type.hasIdentityLayout()) {
            throw new NoPlan(op, "allocates a memref with a layout");
        }
        if (op.findAttribute(Memref.Alloc.ALIGNMENT).map(Attribute::asLong).orElse(0L) > StepWriter.ALIGNMENT) {
            throw new NoPlan(op, "asks for an alignment of more than " + StepWriter.ALIGNMENT + " bytes");
        }
        List<Operand> sizes = mixed(type.shape(), alloc.dynamicSizes());
        return new View(plan.allocate(op, bytes(op, type, sizes)), ZERO, sizes, dense(sizes, ONE));
    }

    /** The strides of dimensions with no gaps between them, the last of which has this one. */
    private List<Operand> dense(List<Operand> sizes, Operand innermost) {
        var strides = new ArrayList<Operand>();
        Operand stride = innermost;
        for (Operand size : sizes.reversed()) {
            strides.addFirst(stride);
            stride = plan.multiply(stride, size);
        }
        return strides;
    }

    private List<Operand> mixed(List<Long> numbers, List<Value> operands) {
        Iterator<Value> dynamic = operands.iterator();
        return numbers.stream()
                .map(number -> number == Type.DYNAMIC ? values.word(dynamic.next()) : constant(number))
                .toList();
    }

    private View subview(Memref.Subview subview) {
        View source = values.view(subview.source());
        List<Long> staticSizes = subview.staticSizes();
        List<Operand> starts = mixed(subview.staticOffsets(), subview.offsets());
        List<Operand> lengths = mixed(staticSizes, subview.sizes());
        List<Operand> steps = mixed(subview.staticStrides(), subview.strides());
        List<Long> shape = subview.result().type().shape();
        Operand offset = source.offset();
        var sizes = new ArrayList<Operand>();
        var strides = new ArrayList<Operand>();
        for (int i = 0; i < starts.size(); i++) {
            offset = plan.add(
                    offset, plan.multiply(starts.get(i), source.strides().get(i)));
            boolean dropped = staticSizes.get(i) == 1 && (sizes.size() == shape.size() || shape.get(sizes.size()) != 1);
            if (!dropped) {
                sizes.add(lengths.get(i));
                strides.add(plan.multiply(steps.get(i), source.strides().get(i)));
            }
        }
        return new View(source.address(), offset, sizes, strides);
    }

    private View reinterpret(Memref.ReinterpretCast cast) {
        return new View(
                values.view(cast.source()).address(),
                mixed(cast.staticOffsets(), cast.offsets()).getFirst(),
                mixed(cast.staticSizes(), cast.sizes()),
                mixed(cast.staticStrides(), cast.strides()));
    }

    private static List<List<Long>> groups(Operation reshape) {
        return reshape.attribute(Memref.ExpandShape.REASSOCIATION).asArray().stream()
                .map(Attribute::asLongs)
                .toList();
    }

    private View expand(Memref.ExpandShape expand) {
        View source = source(expand.operation());
        List<Operand> sizes = mixed(expand.staticOutputShape(), expand.outputShape());
        List<List<Long>> groups = groups(expand.operation());
        var strides = new ArrayList<Operand>();
        for (int i = 0; i < groups.size(); i++) {
            int first = strides.size();
            strides.addAll(dense(
                    sizes.subList(first, first + groups.get(i).size()),
                    source.strides().get(i)));
        }
        return new View(source.address(), source.offset(), sizes, groups.isEmpty() ? dense(sizes, ONE) : strides);
    }

    /** A group's stride is that of its innermost dimension with more than one element. */
    private View collapse(Operation op) {
        View source = source(op);
        var sizes = new ArrayList<Operand>();
        var strides = new ArrayList<Operand>();
        for (List<Long> group : groups(op)) {
            Operand size = ONE;
            Operand stride = source.strides().get(group.getFirst().intValue());
            for (long dimension : group) {
                Operand part = source.sizes().get((int) dimension);
                size = plan.multiply(size, part);
                stride = plan.select(
                        plan.equal(part, ONE), stride, source.strides().get((int) dimension));
            }
            sizes.add(size);
            strides.add(stride);
        }
        return new View(source.address(), source.offset(), sizes, strides);
    }

    private Operand size(Operation dim) {
        List<Operand> sizes = source(dim).sizes();
        Operand dimension = values.word(Memref.Dim.of(dim).index());
        Operand size = sizes.isEmpty() ? ZERO : sizes.getFirst();
        for (int i = 1; i < sizes.size(); i++) {
            size = plan.select(plan.equal(dimension, constant(i)), sizes.get(i), size);
        }
        return size;
    }

    private static List<Symbolic> metadata(View view) {
        var parts = new ArrayList<Symbolic>(List.of(new View(view.address(), ZERO, List.of(), List.of())));
        view.words().stream().skip(1).map(Word::new).forEach(parts::add);
        return parts;
    }
}
