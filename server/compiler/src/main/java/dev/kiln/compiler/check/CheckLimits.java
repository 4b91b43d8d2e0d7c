package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Op;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import dev.kiln.v1.Limits;
import dev.kiln.v1.Program;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Refuses a program that is past the server's limits, at the first moment at which that can be known. A limit of 0 is none. */
public final class CheckLimits {
    /** An op in generic form opens two brackets for its region, and its types and attributes open more. */
    private static final int BRACKETS_PER_LEVEL = 4;

    private final Limits limits;

    public CheckLimits(Limits limits) {
        this.limits = limits;
    }

    /** Before a program is read: messages can be counted, and deep text would overflow the parser's stack. */
    public void ofRequest(Program program) {
        if (limits.getMaxOps() > 0 && program.hasModule()) {
            checkOps(count(program.getModule().getOperationsList()));
        }
        if (limits.getMaxOps() > 0 && program.getMlirText().length() > limits.getMaxOps()) {
            checkOps(countNames(program.getMlirText()));
        }
        if (limits.getMaxNesting() > 0) {
            checkBrackets(program.getMlirText());
        }
    }

    /** Before a program is verified, which is slow for a deep one. */
    public void ofStructure(Unit unit) {
        int ops = unit.module().walk().size() - 1;
        checkOps(ops);
        if (limits.getMaxNesting() > 0 && ops > limits.getMaxNesting()) {
            checkNesting(unit, unit.module(), 0);
        }
    }

    /** For a verified program, before any pass expands its vectors or its constants. */
    public void ofSizes(Unit unit) {
        Set<Type> seen = new HashSet<>();
        double constantBytes = 0;
        for (Operation op : unit.module().walk()) {
            for (Value value : Buffers.valuesOf(op)) {
                Type type = value.type();
                if (seen.add(type) && type.isVector() && isPast(Bytes.elements(type), limits.getMaxVectorElements())) {
                    throw past(
                            unit,
                            op,
                            "has a " + type + ", with more elements",
                            "max-vector-size",
                            limits.getMaxVectorElements());
                }
            }
            constantBytes += constantBytes(op);
            if (isPast(constantBytes, limits.getMaxConstantBytes())) {
                throw past(
                        unit,
                        op,
                        "brings the program's constants and globals to more bytes",
                        "max-constant-size",
                        limits.getMaxConstantBytes());
            }
        }
    }

    private static long count(List<dev.kiln.v1.Operation> ops) {
        long count = ops.size();
        for (var op : ops) {
            for (var region : op.getRegionsList()) {
                for (var block : region.getBlocksList()) {
                    count += count(block.getOperationsList());
                }
            }
        }
        return count;
    }

    /** The ops that are written with their full names, which is nearly all. To parse a million takes seconds. */
    private static long countNames(String text) {
        var known = new HashMap<String, Boolean>();
        long count = 0;
        for (int i = 0; i < text.length(); i++) {
            int start = i;
            String name = "";
            if (text.charAt(i) == '"') {
                i = endOfString(text, i);
                name = text.startsWith("(", i + 1) ? text.substring(start + 1, i) : "";
            } else if (text.startsWith("//", i)) {
                i = endOfLine(text, i);
            } else if (isInName(text.charAt(i))) {
                while (i + 1 < text.length() && isInName(text.charAt(i + 1))) {
                    i++;
                }
                name = Character.isLetter(text.charAt(start)) ? text.substring(start, i + 1) : "";
            }
            count += name.indexOf('.') > 0
                            && !name.equals("builtin.module")
                            && known.computeIfAbsent(name, op -> Catalog.op(op).isPresent())
                    ? 1
                    : 0;
        }
        return count;
    }

    private static boolean isInName(char next) {
        return Character.isLetterOrDigit(next) || "._$%@^#!".indexOf(next) >= 0;
    }

    private void checkOps(long ops) {
        if (isPast((double) ops, limits.getMaxOps())) {
            throw new Failure(
                    Reason.PROGRAM_TOO_LARGE,
                    "the program has " + ops + " ops, but kiln.max-ops is " + limits.getMaxOps());
        }
    }

    private void checkBrackets(String text) {
        long most = (long) BRACKETS_PER_LEVEL * limits.getMaxNesting();
        int depth = 0;
        for (int i = 0; i < text.length(); i++) {
            switch (text.charAt(i)) {
                case '"' -> i = endOfString(text, i);
                case '/' -> i = text.startsWith("//", i) ? endOfLine(text, i) : i;
                case '(', '[', '{' -> depth++;
                case '<' -> depth += text.startsWith("<=", i) ? 0 : 1;
                case '-' -> i += text.startsWith("->", i) ? 1 : 0;
                case ')', ']', '}', '>' -> depth = Math.max(depth - 1, 0);
                default -> {}
            }
            if (depth > most) {
                throw new Failure(
                        Reason.PROGRAM_TOO_LARGE,
                        "line %d: more than %d brackets are open, which is %d times kiln.max-nesting"
                                .formatted(text.substring(0, i + 1).lines().count(), most, BRACKETS_PER_LEVEL));
            }
        }
    }

    private static int endOfString(String text, int start) {
        int i = start + 1;
        while (i < text.length() && text.charAt(i) != '"') {
            i += text.charAt(i) == '\\' ? 2 : 1;
        }
        return i;
    }

    private static int endOfLine(String text, int start) {
        int i = start;
        while (i < text.length() && text.charAt(i) != '\n' && text.charAt(i) != '\r') {
            i++;
        }
        return i;
    }

    private void checkNesting(Unit unit, Operation op, int depth) {
        if (depth > limits.getMaxNesting()) {
            throw past(unit, op, "is nested deeper", "max-nesting", limits.getMaxNesting());
        }
        for (Block block : op.blocks()) {
            block.operations().forEach(inner -> checkNesting(unit, inner, depth + 1));
        }
    }

    private static double constantBytes(Operation op) {
        return switch (Op.of(op)) {
            case Arith.Constant constant -> bytes(constant.result().type(), constant.value());
            case Llvm.MlirConstant constant -> bytes(constant.result().type(), constant.value());
            case Memref.Global global -> Symbols.isSplatGlobal(op) ? 0 : Bytes.of(global.type());
            case Llvm.MlirGlobal global -> Bytes.of(global.globalType());
            default -> 0;
        };
    }

    private static double bytes(Type type, Attribute value) {
        return type.isTensor() && value.splat().isPresent() ? 0 : Bytes.of(type);
    }

    private static boolean isPast(double amount, long limit) {
        return limit > 0 && amount > limit;
    }

    private static Failure past(Unit unit, Operation op, String excess, String setting, long limit) {
        return Failure.at(
                Reason.PROGRAM_TOO_LARGE, unit.sources().site(op), excess + " than kiln." + setting + ", " + limit);
    }
}
