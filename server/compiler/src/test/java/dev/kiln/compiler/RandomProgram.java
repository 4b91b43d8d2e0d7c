package dev.kiln.compiler;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A valid program of random ops, which between them have every kind of field. In an op's pattern, {@code $f}, {@code $i},
 * {@code $x}, {@code $b} and {@code $m} are values in scope (f32, i32, index, i1, memref), {@code $n} is a number,
 * {@code $(a|b)} is one of its choices, {@code $new} is a new name, and {@code $body} is more ops.
 */
final class RandomProgram {
    private record Shape(char result, String pattern) {}

    private record Name(char type, String id) {}

    private static final Pattern HOLE = Pattern.compile("\\$(new|body|[fixbmn]|\\((.*?)\\))");
    private static final List<Shape> SHAPES = List.of(
            new Shape('f', "arith.constant $(0.1|-0.0|1.0e-45|3.0e38|0x7FC00001|0xFF800000) : f32"),
            new Shape('i', "arith.constant $(-2147483648|4294967295|$n) : i32"),
            new Shape('f', "arith.$(addf|mulf|maxnumf) $f, $f $(|fastmath<fast>|fastmath<nnan,contract>) : f32"),
            new Shape('i', "arith.$(addi|muli) $i, $i $(|overflow<nsw>|overflow<nsw, nuw>) : i32"),
            new Shape('i', "llvm.$(add|shl) $i, $i $(|overflow<nuw>|overflow<nsw, nuw>) : i32"),
            new Shape('b', "arith.cmpi $(eq|slt|uge), $x, $x : index"),
            new Shape('b', "llvm.fcmp \"$(oeq|uno|_true)\" $f, $f : f32"),
            new Shape('x', "gpu.$(thread_id|block_dim) $(x|y|z) $(|upper_bound $n)"),
            new Shape('x', "affine.min affine_map<(d0)[s0] -> (d0 * $n + s0, d0 mod $n)>($x)[$x]"),
            new Shape('x', "affine.linearize_index $(|disjoint) [$x, $x] by ($(4|$x), $n) : index"),
            new Shape('m', "memref.alloc($x) $(|{alignment = 64}|{note = \"a \\22 \\FF é\", x.flag}) : memref<?xf32>"),
            new Shape(
                    'f',
                    "memref.load $m[$x] $(|{nontemporal = true}|{sizes = [1, 2.5 : f16, @a::@b]}) : memref<?xf32>"),
            new Shape('?', "memref.subview $m[$x] [$x] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>"),
            new Shape('?', "vector.transfer_read $m[$x], $f $(|{in_bounds = [true]}) : memref<?xf32>, vector<4xf32>"),
            new Shape('?', "arith.constant dense<$(1|[1, -2, 3])> : $(vector|tensor)<3x$(i8|i64|i128)>"),
            new Shape('?', "gpu.wait async"),
            new Shape('f', "scf.if $b -> f32 {\n$body scf.yield $f : f32\n} else {\n$body scf.yield $f : f32\n}"),
            new Shape(
                    'i', "scf.for $new = $x to $x step $x iter_args($new = $i) -> i32 {\n$body scf.yield $i : i32\n}"),
            new Shape(
                    'i',
                    "affine.parallel ($new, $new) = (0, max(1, $n)) to ($n, min(9, $n)) step (1, $n) reduce (\"$(addi|maxs|xori)\") -> i32 {\n$body affine.yield $i : i32\n}"),
            new Shape(
                    'i',
                    "scf.execute_region -> i32 {\ncf.switch $i : i32, [default: ^a($i : i32), -$n: ^b, $n: ^a($i : i32)]\n"
                            + "^a($new: i32):\n$body scf.yield $i : i32\n^b:\ncf.cond_br $b, ^a($i : i32), ^b\n}"));

    private final Random random;
    private final List<Name> visible = new ArrayList<>();
    private int names;
    private int depth;

    RandomProgram(Random random) {
        this.random = random;
        "fixbm".chars().forEach(type -> visible.add(new Name((char) type, "%" + (char) type)));
    }

    String toMlir() {
        return "func.func @main(%f: f32, %i: i32, %x: index, %b: i1, %m: memref<?xf32> {llvm.noalias}) {\n" + ops(25)
                + "return\n}";
    }

    private String ops(int count) {
        int outer = visible.size();
        depth++;
        String ops =
                IntStream.range(0, depth > 3 ? 0 : count).mapToObj(_ -> op()).collect(Collectors.joining());
        depth--;
        visible.subList(outer, visible.size()).clear();
        return ops;
    }

    private String op() {
        Shape shape = pick(SHAPES);
        String text = fill(shape.pattern());
        visible.add(new Name(shape.result(), "%v" + names++));
        return visible.getLast().id() + " = " + text + "\n";
    }

    private String fill(String pattern) {
        return HOLE.matcher(pattern)
                .replaceAll(hole -> Matcher.quoteReplacement(
                        switch (hole.group(1)) {
                            case "new" -> "%v" + names++;
                            case "body" -> ops(random.nextInt(5));
                            case "n" -> Integer.toString(1 + random.nextInt(100));
                            case String type
                            when hole.group(2) == null ->
                                pick(visible.stream()
                                                .filter(name -> name.type() == type.charAt(0))
                                                .toList())
                                        .id();
                            default -> fill(pick(List.of(hole.group(2).split("\\|", -1))));
                        }));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
