package dev.kiln.compiler;

import static dev.kiln.compiler.TestCompiler.compile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.TextFormat;
import dev.kiln.compiler.ir.SourceMap;
import dev.kiln.compiler.program.ProgramReader;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Context;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Scope;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Program;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs as messages, written here in protobuf's text format. */
class MessagesTest {
    /** A function of an index, an f32 and a memref, whose first block has these ops. */
    private static Program function(String ops, String moreBlocks) throws TextFormat.ParseException {
        return TextFormat.parse("""
                module { operations { name: 'func.func'
                  attributes { key: 'sym_name' value { string_value: 'main' } }
                  attributes { key: 'function_type' value { string_value: '(index, f32, memref<?xf32>) -> ()' } }
                  regions { blocks {
                    arguments [{ id: 'i' type: 'index' }, { id: 'f' type: 'f32' }, { id: 'm' type: 'memref<?xf32>' }]
                    operations [OPS] } MORE } } }
                """.replace("OPS", ops).replace("MORE", moreBlocks), Program.class);
    }

    private static String print(Program program) {
        try (var context = new Context(List.of());
                Scope scope = context.open()) {
            Operation module = ProgramReader.read(program, scope, new SourceMap());
            module.verify();
            return module.toString();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            name: 'memref.load' operands [{key: 'memref' value {ids: 'm'}}, {key: 'indices' value {ids: 'i'}}] | memref.load %arg2[%arg0] : memref<?xf32>
            name: 'arith.constant' results {type: 'f16'} attributes {key: 'value' value {int_value: 2}} | arith.constant 2.000000e+00 : f16
            name: 'arith.constant' results {type: 'i8'} attributes {key: 'value' value {int_value: -3}} | arith.constant -3 : i8
            name: 'arith.constant' results {type: 'vector<2xi1>'} attributes {key: 'value' value {list_value {values [{bool_value: true}, {bool_value: false}]}}} | dense<[true, false]>
            name: 'arith.negf' operands {key: 'operand' value {ids: 'f'}} attributes {key: 'fastmath' value {string_value: 'nnan, ninf'}} | fastmath<nnan,ninf>
            name: 'memref.alloc' results {type: 'memref<?xf32>'} operands {key: 'dynamicSizes' value {ids: 'i'}} | memref.alloc(%arg0)
            name: 'gpu.wait' results {id: 't'} | gpu.wait async
            name: 'scf.for' operands [{key: 'lowerBound' value {ids: 'i'}}, {key: 'upperBound' value {ids: 'i'}}, {key: 'step' value {ids: 'i'}}] regions {blocks {arguments {type: 'index'}}} | scf.for %arg3 = %arg0 to %arg0 step %arg0
            name: 'scf.execute_region' results {id: 'r'} regions {blocks {operations {name: 'scf.yield' operands {key: 'results' value {ids: 'f'}}}}} | scf.execute_region -> f32
            name: 'llvm.mlir.undef' results {id: 'u' type: 'i32'}}, {name: 'llvm.add' operands [{key: 'lhs' value {ids: 'u'}}, {key: 'rhs' value {ids: 'u'}}] attributes {key: 'overflowFlags' value {string_value: 'nsw'}} | overflow<nsw>
            name: 'gpu.wait' attributes {key: 'my.note' value {string_value: 'a "b" }'}} | my.note = "a \\22b\\22 }"
            """)
    void read_plainValues_becomeTheOp(String op, String printed) throws Exception {
        assertThat(print(function("{" + op + "}, {name: 'func.return'}", ""))).contains(printed);
    }

    @Test
    void read_valueDefinedInALaterBlock_isFound() throws Exception {
        Program program = function("{name: 'cf.br' successors: 'define'}", """
                blocks { label: 'use' operations [{name: 'arith.negf' operands {key: 'operand' value {ids: 'x'}}}, {name: 'func.return'}] }
                blocks { label: 'define' operations [
                  {name: 'math.exp' results {id: 'x'} operands {key: 'operand' value {ids: 'f'}}}, {name: 'cf.br' successors: 'use'}] }
                """);

        assertThat(print(program)).containsSubsequence("arith.negf", "math.exp");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            name: 'gpu.threadid' | is unknown; the nearest names are gpu.thread_id
            name: 'nowhere' | is unknown; an op's name starts with one of affine,
            name: 'arith.negf' operands {key: 'x' value {ids: 'f'}} | has no operand 'x'; the operands are operand
            name: 'arith.negf' | needs the operand 'operand'
            name: 'arith.negf' operands {key: 'operand' value {ids: ['f', 'f']}} | takes one value, not 2
            name: 'arith.negf' operands {key: 'operand' value {ids: 'g'}} | uses the undefined value 'g'
            name: 'arith.negf' operands {key: 'operand' value {ids: 'i'}} | must be floating-point
            name: 'arith.negf' operands {key: 'operand' value {ids: 'f'}} results {id: 'm'} | 'm', which is already defined
            name: 'arith.negf' operands {key: 'operand' value {ids: 'f'}} results [{id: 'a'}, {id: 'b'}] | cannot have 2 result(s)
            name: 'memref.load' operands {key: 'memref' value {ids: 'f'}} | operand 'memref' must be memref
            name: 'memref.alloc' results {id: 'a'} | needs a type for its result 'memref'
            name: 'memref.alloc' results {type: 'memref<4xf33>'} | 'memref<4xf33>' is not a type
            name: 'gpu.thread_id' | needs the attribute 'dimension'
            name: 'gpu.thread_id' attributes {key: 'dim' value {string_value: 'x'}} | has no attribute 'dim'; the attributes are dimension, upper_bound
            name: 'gpu.thread_id' attributes {key: 'dimension' value {string_value: 'w'}} | 'w' is not one of x, y, z
            name: 'gpu.thread_id' attributes {key: 'dimension' value {int_value: 0}} | expected string_value, but got int_value
            name: 'gpu.lane_id' attributes {key: 'upper_bound' value {mlir: '"four"'}} | attribute 'upper_bound' must be index attribute
            name: 'arith.constant' results {type: 'i8'} attributes {key: 'value' value {int_value: 256}} | 256 does not fit in i8
            name: 'arith.constant' results {type: 'i32'} attributes {key: 'value' value {float_value: 1.5}} | expected int_value
            name: 'arith.constant' attributes {key: 'value' value {int_value: 1}} | the result needs one
            name: 'gpu.wait' regions {} | takes 0 region(s), not 1
            name: 'cf.br' successors: 'out' | branches to 'out', which labels no block
            """)
    void compile_badOp_namesTheCauseAndThePlace(String op, String cause) throws Exception {
        Program program = function("{" + op + " location {file: 'App.java' line: 7}}, {name: 'func.return'}", "");

        Failure failure = catchThrowableOfType(Failure.class, () -> compile(program, ""));

        assertThat(failure).hasMessageStartingWith("App.java:7: '").hasMessageContaining(cause);
        assertThat(failure.reason()).isEqualTo(Reason.INVALID_PROGRAM);
        Diagnostic diagnostic = failure.diagnostics().getFirst();
        assertThat(diagnostic.getOpPath()).isEqualTo("operations[0].regions[0].blocks[0].operations[0]");
        assertThat(op).contains("'" + diagnostic.getOpName() + "'");
    }
}
