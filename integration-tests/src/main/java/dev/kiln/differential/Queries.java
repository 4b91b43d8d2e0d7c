package dev.kiln.differential;

import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Writes an op of the kiln dialect over a matrix's elements, and prints a hash of its output. The reference stores the same keys
 * in an array, and works on that with plain loops.
 */
final class Queries {
    /**
     * @param start what follows the op's name, up to the region of the keys
     * @param end the rest of that region, and the others
     * @param reference sets each row's "%place" in the output, and what goes there as "%value"; a place of "%n" is none
     */
    private record Form(String start, String end, String reference, boolean isOrdered) {}

    private static final String ROW_NUMBERS = """
            } values {
            ^bb0(%j: index):
              %number = arith.index_cast %j : index to i32
              kiln.yield %number : i32""";

    /** Adds up "%term" over the rows "%j", whose keys are "%other". */
    private static final String TOTAL = """
            %total = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
              %other = memref.load %keys[%j] : memref<?xi32>
              %before = arith.cmpi ult, %j, %i : index
              %equal = arith.cmpi eq, %other, %own : i32
              TERM
              %next = arith.addi %sum, %term : i32
              scf.yield %next : i32
            }
            %rank = arith.index_cast %total : i32 to index
            %number = arith.index_cast %i : index to i32
            """;

    private static final String RANK = TOTAL.replace("TERM", """
            %greater = arith.cmpi sgt, %other, %own : i32
            %tie = arith.andi %equal, %before : i1
            %ahead = arith.ori %greater, %tie : i1
            %term = arith.extui %ahead : i1 to i32""");

    private static final List<Form> FORMS = List.of(
            new Form(
                    "scan exclusive %n by [\"addi\"] INTO values",
                    "kiln.yield KEY : i32",
                    TOTAL.replace("TERM", "%term = arith.select %before, %other, %zero : i32")
                            + choose("%true", "%i", "%total"),
                    true),
            new Form(
                    "compact %n INTO where",
                    "%passes = arith.cmpi sgt, KEY, %zero : i32\nkiln.yield %passes : i1\n" + ROW_NUMBERS,
                    TOTAL.replace("TERM", """
                            %kept = arith.cmpi sgt, %other, %zero : i32
                            %ahead = arith.andi %kept, %before : i1
                            %term = arith.extui %ahead : i1 to i32""") + "%passes = arith.cmpi sgt, %own, %zero : i32\n"
                            + choose("%passes", "%rank", "%number"),
                    true),
            new Form(
                    "sort %n descending [true] INTO keys",
                    "kiln.yield KEY : i32\n" + ROW_NUMBERS, RANK + choose("%true", "%rank", "%number"), true),
            new Form(
                    "top_k %n limit %c1 descending [true] INTO keys",
                    "kiln.yield KEY : i32\n" + ROW_NUMBERS,
                    RANK + "%first = arith.cmpi eq, %rank, %c0 : index\n" + choose("%first", "%rank", "%number"),
                    true),
            new Form(
                    "group_by %n INTO keys",
                    "kiln.yield KEY : i32",
                    TOTAL.replace("TERM", """
                            %repeats = arith.andi %equal, %before : i1
                            %term = arith.extui %repeats : i1 to i32""") + "%first = arith.cmpi eq, %rank, %c0 : index\n"
                            + choose("%first", "%i", "%own"),
                    false));

    /** The reference's time grows with the square of the rows. */
    private static final int MAX_ROWS = 1300;

    private final Scope scope;
    private final Draft draft;

    Queries(Scope scope) {
        this.scope = scope;
        draft = scope.draft;
    }

    private static String choose(String condition, String place, String value) {
        return "%%place = arith.select %s, %s, %%n : index\n%%value = arith.addi %s, %%zero : i32"
                .formatted(condition, place, value);
    }

    void write() {
        scope.find(matrix -> matrix.shape().count() <= MAX_ROWS)
                .ifPresent(matrix -> write(matrix, FORMS.get(draft.below(FORMS.size()))));
    }

    private void write(Matrix matrix, Form form) {
        String prefix = draft.name() + "_";
        UnaryOperator<String> named =
                text -> text.replace("INTO", "into(%out : memref<?xi32>)").replace("%", prefix);
        String columns = matrix.shape().columns().value(draft);
        draft.line(
                "%sn = arith.muli %s, %s : index", prefix, matrix.shape().rows().value(draft), columns);
        draft.line("%s", named.apply("""
                %c0 = arith.constant 0 : index
                %c1 = arith.constant 1 : index
                %zero = arith.constant 0 : i32
                %true = arith.constant true
                %room = arith.addi %n, %c1 : index
                %out = memref.alloc(%room) : memref<?xi32>
                linalg.fill ins(%zero : i32) outs(%out : memref<?xi32>)"""));
        draft.line(
                "%s",
                named.apply(Draft.either(
                        "%count = kiln." + form.start + " {\n^bb0(%i: index):",
                        "%keys = memref.alloc(%n) : memref<?xi32>\nscf.for %i = %c0 to %n step %c1 {")));
        String element = matrix.load(
                draft,
                scope.numbers.binary("arith.divui", prefix + "i", columns, "index"),
                scope.numbers.binary("arith.remui", prefix + "i", columns, "index"));
        String key = scope.numbers.convert(element, matrix.shape().element(), "i32");
        draft.line(
                "%s",
                named.apply(Draft.either(
                                form.end + "\n}",
                                """
                memref.store KEY, %keys[%i] : memref<?xi32>
                }
                scf.for %i = %c0 to %n step %c1 {
                %own = memref.load %keys[%i] : memref<?xi32>
                """ + form.reference + "\nmemref.store %value, %out[%place] : memref<?xi32>\n}"))
                        .replace("KEY", key));
        draft.line("%s", named.apply("""
                %hash = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
                  %element = memref.load %out[%i] : memref<?xi32>
                  %row = arith.index_cast %room : index to i32
                  %rest = arith.subi %room, %i : index
                  %weight = arith.index_cast WEIGHT : index to i32
                  %shifted = arith.addi %element, %row : i32
                  %mixed = arith.muli %element, %shifted : i32
                  %term = arith.muli %mixed, %weight : i32
                  %next = arith.addi %sum, %term : i32
                  scf.yield %next : i32
                }
                vector.print %hash : i32""".replace("WEIGHT", form.isOrdered ? "%rest" : "%c1")));
    }
}
