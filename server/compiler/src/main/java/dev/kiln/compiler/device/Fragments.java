package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.rewrite.ByteFloat;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Takes apart and puts together the registers in which a lane holds its share of a matrix of PTX's type {@code kind}. */
record Fragments(Emitter at, String kind) {
    private static final Set<String> FLOATS = Set.of("f16", "bf16", "f32", "f64");

    private static final Map<String, String> BYTE_FLOATS = Map.of("e4m3", "f8E4M3FN", "e5m2", "f8E5M2");

    /** The bits of an f32 that a tensor core reads as tf32. */
    private static final int TF32_BITS = -1 << 13;

    /** The type that an attribute such as {@code #nvvm.mma_type<f16>} names. */
    static String kind(Attribute type) {
        return type.toString().replaceAll(".*<|>", "");
    }

    /** The type of an element in memory. */
    Type element() {
        return at.type(
                FLOATS.contains(kind) ? kind : BYTE_FLOATS.containsKey(kind) ? "i8" : "i" + kind.replaceAll("\\D", ""));
    }

    int perRegister() {
        return Math.max(Integer.SIZE / element().width(), 1);
    }

    List<Value> unpack(List<Value> registers) {
        var elements = new ArrayList<Value>();
        for (Value register : registers) {
            elements.addAll(at.elements(Llvm.bitcast(at, element().vector(perRegister()), register)));
        }
        return elements;
    }

    /** The types of the registers of a result, which is one register or a struct of equal ones. */
    static List<Type> registers(Type result) {
        String text = result.toString();
        if (!text.startsWith("!llvm.struct")) {
            return List.of(result);
        }
        String[] fields =
                text.substring(text.indexOf('(') + 1, text.lastIndexOf(')')).split(", ", -1);
        return Collections.nCopies(fields.length, result.scope().type(fields[0]));
    }

    Value pack(List<Value> elements, Type result) {
        List<Type> registers = registers(result);
        Value whole = Llvm.mlirPoison(at, result);
        for (int i = 0; i < registers.size(); i++) {
            Value vector = at.vector(elements.subList(i * perRegister(), (i + 1) * perRegister()));
            Value register = Llvm.bitcast(at, registers.get(i), vector);
            whole = register.type().equals(result) ? register : insert(at, whole, register, i);
        }
        return whole;
    }

    static Value insert(Emitter at, Value struct, Value field, int position) {
        return Llvm.insertvalue(at, List.of((long) position), struct, field);
    }

    /** An element as an f64, which holds any of them exactly. */
    Value widen(Value element) {
        Type wide = at.type("f64");
        return switch (kind) {
            case "f64" -> element;
            case "f16", "bf16", "f32" -> Arith.extf(at, wide, element);
            case "e4m3", "e5m2" -> {
                Type type = at.type(Objects.requireNonNull(BYTE_FLOATS.get(kind)));
                yield Arith.extf(at, wide, ByteFloat.of(type).orElseThrow().widen(at, at.retype(element, type)));
            }
            case "tf32" -> {
                Value bits = Arith.andi(at, element, at.integer("i32", TF32_BITS));
                yield Arith.extf(at, wide, Arith.bitcast(at, at.type("f32"), bits));
            }
            default -> at.op(kind.startsWith("u") ? Arith.UITOFP : Arith.SITOFP, wide, element);
        };
    }

    /** An f64 as an element of an accumulator. */
    Value narrow(Value sum, boolean saturate) {
        if (element().isFloat()) {
            return kind.equals("f64") ? sum : Arith.truncf(at, element(), sum);
        }
        Value whole = Arith.fptosi(at, at.type("i64"), sum);
        if (saturate) {
            whole = at.min(at.max(whole, at.integer("i64", Integer.MIN_VALUE)), at.integer("i64", Integer.MAX_VALUE));
        }
        return Arith.trunci(at, element(), whole);
    }
}
