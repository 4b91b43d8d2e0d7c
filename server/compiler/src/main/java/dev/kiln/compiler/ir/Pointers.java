package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Emits code that works with addresses, and knows the LLVM type that each of MLIR's types lowers to. */
public final class Pointers {
    /** In {@code llvm.getelementptr}'s constant indices, marks one that is an operand. */
    private static final long DYNAMIC_INDEX = Integer.MIN_VALUE;

    /** Marks an op that gives an address only for a look at its bits, so that nothing can write through it. */
    public static final String INSPECTS = "kiln.inspects";

    private static final Set<Integer> WHOLE_BYTES = Set.of(8, 16, 32, 64);

    private Pointers() {}

    public static boolean isPointer(Type type) {
        return type.toString().startsWith("!llvm.ptr");
    }

    /** Whether a vector and an array lay out elements of this type alike. */
    public static boolean isPackable(Type element) {
        return element.isScalar() && WHOLE_BYTES.contains(element.width());
    }

    public static Type llvmType(Type type) {
        return type.scope().type(llvmName(type));
    }

    private static String llvmName(Type type) {
        String name = type.toString();
        if (type.isIndex() || type.isInteger() || (type.isFloat() && type.width() <= Byte.SIZE)) {
            return "i" + type.width();
        }
        if (Buffers.isTensorMap(type)) {
            return "i64";
        }
        if (type.isMemRef()) {
            String array = ", array<" + type.rank() + " x i64>";
            return "!llvm.struct<(ptr, ptr, i64" + (type.rank() == 0 ? "" : array + array) + ")>";
        }
        if (type.isVector()) {
            List<Long> shape = type.rank() == 0 ? List.of(1L) : type.shape();
            name = "vector<" + shape.getLast() + "x" + llvmName(type.element()) + ">";
            for (long size : shape.subList(0, shape.size() - 1).reversed()) {
                name = "!llvm.array<" + size + " x " + name + ">";
            }
        }
        return name.replaceFirst("^complex<(.*)>$", "!llvm.struct<($1, $1)>");
    }

    /** The address of element {@code index}, an i64, in an array of {@code element}. */
    public static Value element(Emitter at, Value pointer, Type element, Value index) {
        return Llvm.getelementptr(at, pointer.type(), List.of(DYNAMIC_INDEX), element, pointer, List.of(index));
    }

    /** A pointer, so many bytes further. */
    public static Value advance(Emitter at, Value pointer, Value bytes) {
        return Constants.is(bytes, 0)
                ? pointer
                : element(at, pointer, at.type("i8"), bytes.type().isIndex() ? Numbers.cast(at, bytes, "i64") : bytes);
    }

    /** The address of an {@code llvm.mlir.global}, as a pointer of this type. */
    public static Value global(Emitter at, String name, String type) {
        return Llvm.mlirAddressof(at, at.type(type), List.of(name));
    }

    /** The address of the word at {@code position}. */
    public static Value word(Emitter at, Value pointer, long position) {
        return element(at, pointer, at.type("i64"), at.integer("i64", position));
    }

    /** Reads a value of any type from an address that is aligned to {@code alignment}. */
    public static Value load(Emitter at, Value pointer, Type type, int alignment) {
        Value loaded = Llvm.Load.create(at, llvmType(type), pointer)
                .setAlignment(alignment)
                .result();
        return at.retype(loaded, type);
    }

    public static void store(Emitter at, Value value, Value pointer, int alignment) {
        Llvm.Store.create(at, at.retype(value, llvmType(value.type())), pointer).setAlignment(alignment);
    }

    /** The bytes between neighbouring elements of this type, as an index. */
    public static Value sizeOf(Emitter at, Type type) {
        Value none = Llvm.mlirZero(at, at.type("!llvm.ptr"));
        return base(at, element(at, none, llvmType(type), at.integer("i64", 1)));
    }

    /** The size of a memref that has no gaps. */
    public static Value bytes(Emitter at, Value memref) {
        Value bytes = sizeOf(at, memref.type().element());
        for (int dimension = 0; dimension < memref.type().rank(); dimension++) {
            bytes = at.multiply(bytes, at.size(memref, dimension));
        }
        return bytes;
    }

    /** As an index, a pointer, or the address that a memref's offset counts from. Nothing may write through it. */
    public static Value base(Emitter at, Value buffer) {
        if (isPointer(buffer.type())) {
            return Arith.indexCast(at, at.type("index"), Llvm.ptrtoint(at, at.type("i64"), buffer));
        }
        Operation address =
                Memref.ExtractAlignedPointerAsIndex.create(at, buffer).operation();
        address.setAttribute(INSPECTS, Attribute.unit(at.scope()));
        return address.result();
    }

    /** A strided memref's offset, and then its strides. */
    public static List<Value> offsetAndStrides(Emitter at, Value memref) {
        Type type = memref.type();
        String space = type.memorySpace().map(attribute -> ", " + attribute).orElse("");
        List<Type> indices = Collections.nCopies(type.rank(), at.type("index"));
        var metadata = Memref.ExtractStridedMetadata.create(
                at, at.type("memref<" + type.element() + space + ">"), indices, indices, memref);
        var layout = new ArrayList<>(metadata.strides());
        layout.addFirst(metadata.offset());
        return layout;
    }

    /** The address of an element of a strided memref, as an index. */
    public static Value address(Emitter at, Value memref, List<Value> indices) {
        List<Value> layout = offsetAndStrides(at, memref);
        Value elements = layout.getFirst();
        for (int i = 0; i < indices.size(); i++) {
            elements = at.add(elements, at.multiply(indices.get(i), layout.get(i + 1)));
        }
        return at.add(
                base(at, memref), at.multiply(elements, sizeOf(at, memref.type().element())));
    }
}
