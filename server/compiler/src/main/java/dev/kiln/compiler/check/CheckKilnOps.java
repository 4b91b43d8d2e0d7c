package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Op;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** The rules of the kiln dialect that its TableGen file cannot state. */
final class CheckKilnOps {
    private static final int MAX_BITS = 128;

    private final Unit unit;
    private final Operation op;

    private CheckKilnOps(Unit unit, Operation op) {
        this.unit = unit;
        this.op = op;
    }

    static void check(Unit unit) {
        unit.module().walkPrefixed(KilnOps.PREFIX).forEach(op -> new CheckKilnOps(unit, op).check());
    }

    private void check() {
        if (KilnOps.hasRows(op)) {
            checkRegions();
            checkValues();
        } else if (op.is(Kiln.YIELD)) {
            require(KilnOps.hasRows(op.block().owner()), "must end a region of a kiln op");
        } else if (Op.of(op) instanceof Kiln.Random random) {
            Type type = random.result().type();
            require(Bytes.of(type) * Byte.SIZE <= MAX_BITS, "has 128 bits to give, which are too few for " + type);
            require(
                    random.distribution() == Kiln.Distribution.UNIFORM
                            || type.element().isFloat(),
                    "gives normal numbers as floats only, not as " + type);
        }
    }

    private void checkRegions() {
        Type index = op.scope().type("index");
        List<Type> row = Collections.nCopies(
                Kiln.Reduce.match(op).map(reduce -> reduce.sizes().size()).orElse(1), index);
        require(!row.isEmpty(), "needs at least one size");
        for (String predicate : List.of(KilnOps.WHERE, KilnOps.STARTS)) {
            checkRegion(predicate, row);
            requireYield(predicate, List.of(op.scope().type("i1")));
        }
        checkRegion(KilnOps.KEYS, row);
        checkRegion(KilnOps.VALUES, op.is(Kiln.HASH_JOIN) ? Collections.nCopies(2, index) : row);
        List<Type> values = KilnOps.types(op, KilnOps.VALUES);
        checkRegion(
                KilnOps.COMBINER,
                Collections.nCopies(2, values).stream().flatMap(List::stream).toList());
        requireYield(KilnOps.COMBINER, values);
        KilnOps.block(op, KilnOps.COMBINER).stream()
                .flatMap(block -> block.operations().stream())
                .flatMap(inner -> inner.walkPrefixed(KilnOps.PREFIX).stream())
                .filter(inner -> inner.is(Kiln.FAIL) || inner.name().startsWith(KilnOps.CHECKED_PREFIX))
                .forEach(inner -> {
                    throw unit.invalid(
                            inner,
                            "cannot stand in a combiner, whose partial results are of no row; combine in a wider type, and check the cast of the total");
                });
    }

    private void checkRegion(String name, List<Type> arguments) {
        KilnOps.block(op, name).ifPresent(block -> {
            List<Type> given = Emitter.types(block.arguments());
            require(
                    given.equals(arguments),
                    "needs the arguments " + arguments + " in '" + name + "', but has " + given);
            require(block.operations().getLast().is(Kiln.YIELD), "must end '" + name + "' with kiln.yield");
            for (Type type : KilnOps.types(op, name)) {
                require(
                        type.isScalar() && type.width() <= (type.isFloat() ? Double.SIZE : MAX_BITS),
                        "yields " + type + " from '" + name
                                + "', but takes only integers of up to 128 bits and floats of up to 64");
            }
            require(!KilnOps.yielded(op, name).isEmpty(), "yields nothing from '" + name + "'");
        });
    }

    private void requireYield(String region, List<Type> types) {
        List<Type> given = KilnOps.types(op, region);
        require(
                given.isEmpty() || given.equals(types),
                "must yield " + types + " from '" + region + "', but yields " + given);
    }

    private void checkValues() {
        List<Type> keys = KilnOps.types(op, KilnOps.KEYS);
        List<Type> values = KilnOps.types(op, KilnOps.VALUES);
        keys.forEach(key -> require(
                !key.isFloat() || key.width() > Byte.SIZE, "cannot have a key of " + key + "; extend it to f16"));
        require(
                KilnOps.descending(op).size() == keys.size(),
                "needs an entry of 'descending' for each of its " + keys.size() + " keys");
        List<Type> outputs = KilnOps.outputs(op).stream()
                .map(column -> column.type().element())
                .toList();
        switch (Op.of(op)) {
            case Kiln.Reduce reduce -> {
                requireTypes("results", Emitter.types(reduce.totals()), values);
                checkCombining(reduce.initial(), true);
            }
            case Kiln.Scan scan -> {
                requireTypes("outputs", outputs, values);
                checkCombining(scan.initial(), scan.exclusive());
            }
            case Kiln.GroupBy _ -> {
                requireTypes(
                        "outputs",
                        outputs,
                        Stream.concat(keys.stream(), values.stream()).toList());
                checkReductions(values);
            }
            default -> requireTypes("outputs", outputs, values);
        }
    }

    private void checkCombining(List<Value> initial, boolean combinerNeedsInitial) {
        List<Type> values = KilnOps.types(op, KilnOps.VALUES);
        boolean hasCombiner = KilnOps.block(op, KilnOps.COMBINER).isPresent();
        require(hasCombiner != op.hasAttribute(Kiln.Scan.REDUCTIONS), "needs either 'reductions' or a combiner");
        if (!hasCombiner) {
            checkReductions(values);
        }
        if (!initial.isEmpty() || (hasCombiner && combinerNeedsInitial)) {
            requireTypes("initial values", Emitter.types(initial), values);
        }
    }

    private void checkReductions(List<Type> values) {
        List<String> kinds = KilnOps.reductions(op);
        require(kinds.size() == values.size(), "has " + kinds.size() + " reductions for " + values.size() + " values");
        for (int i = 0; i < kinds.size(); i++) {
            Type type = values.get(i);
            boolean computes = type.isFloat() ? type.width() > Byte.SIZE : type.isSignless() || type.isIndex();
            require(
                    computes
                            && Reduction.named(kinds.get(i))
                                    .filter(kind -> kind.fits(type))
                                    .isPresent(),
                    "cannot reduce " + type + " by '" + kinds.get(i) + "'");
        }
    }

    private void requireTypes(String what, List<Type> given, List<Type> needed) {
        require(given.equals(needed), "needs " + what + " of " + needed + ", as it yields, but has " + given);
    }

    private void require(boolean holds, String complaint) {
        if (!holds) {
            throw unit.invalid(op, complaint);
        }
    }
}
