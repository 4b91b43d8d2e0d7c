package dev.kiln.sdk.usage;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.google.protobuf.TextFormat;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Op;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Region;
import dev.kiln.sdk.UntypedOp;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.NegfOp;
import dev.kiln.sdk.dialect.cf.Cf;
import dev.kiln.sdk.dialect.cf.SwitchOp;
import dev.kiln.sdk.dialect.func.FuncOp;
import dev.kiln.v1.ModuleDef;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading messages into views, and changing finished blocks. */
class EditTest {
    @Test
    void forProgram_blocksOutOfOrder_buildsTheSameProgram() {
        ModuleBuilder module = ModuleBuilder.create();
        module.setAttribute("test.mark", Attribute.of(7));
        module.function("main", List.of(i32), f -> {
            Block last = f.newBlock();
            Block middle = f.newBlock();
            Value flag = f.addArgument(i32);
            f.add(Cf.switchOp(flag, middle).caseOperands(List.of(List.of())).caseDestinations(middle));
            Value late = middle.constant(i32, 1);
            middle.add(Cf.br(last));
            last.returns(late);
        });

        ModuleBuilder read = ModuleBuilder.forProgram(module.build());

        assertThat(read.build()).isEqualTo(module.build());
        Region body = FuncOp.from(read.body().ops().get(0)).body();
        SwitchOp branch = SwitchOp.from(body.entry().ops().get(0));
        assertThat(branch.defaultDestination()).isSameAs(body.blocks().get(2));
        assertThat(branch.caseDestinations()).containsExactly(body.blocks().get(2));
        assertThat(branch.caseOperands()).containsExactly(List.of());
    }

    @Test
    void forProgram_opWithNoClassHere_isGenericAndKeepsItsFields() throws IOException {
        Program program = parse("""
            operations { name: "tosa.const" results { id: "v0" type: "tensor<f32>" }
                         discardable_attributes { key: "note" value { int_value: 1 } } }""");
        ModuleBuilder read = ModuleBuilder.forProgram(program);
        assertThat(read.body().ops().get(0)).isInstanceOf(UntypedOp.class);
        assertThat(read.build()).isEqualTo(program);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        operations { name: "func.return" operands { key: "operands" value { ids: "x" } } } | undefined value 'x'
        operations { name: "cf.br" successors: "exit" }                                    | undefined block 'exit'
        operations { name: "gpu.barrier" results { id: "x" } }                             | cannot have 1 results
        operations { name: "a.b" results { id: "x" } results { id: "x" } }                 | is defined twice
        """)
    void forProgram_brokenMessage_namesTheCause(String module, String cause) throws IOException {
        Program program = parse(module);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModuleBuilder.forProgram(program))
                .withMessageContaining(cause);
    }

    @Test
    void forProgram_text_saysToConvertIt() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModuleBuilder.forProgram(Program.forText("")))
                .withMessageContaining("convert");
    }

    @Test
    void remove_oneOfTwoEqualOps_needsItsUsesReplaced() {
        Block main = ViewTest.main(f -> {
            f.index(1);
            f.returns(f.index(1));
        });
        List<Op<?>> ops = main.ops();
        assertThatIllegalStateException()
                .isThrownBy(() -> main.remove(ops.get(1)))
                .withMessageContaining("func.return");

        ops.get(1).opResults().get(0).replaceUsesWith(ops.get(0).opResults().get(0));
        main.remove(ops.get(1));

        assertThat(main.ops()).hasSize(2).first().isSameAs(ops.get(0));
        assertThat(ops.get(0).opResults().get(0).users()).containsExactly(ops.get(2));
    }

    @Test
    void replaceUsesWith_aValueMadeFromTheOld_leavesThatOpAlone() {
        Block main = ViewTest.main(f -> f.returns(f.addArgument(f32)));
        Value argument = main.arguments().get(0);
        main.insertBefore(main.ops().get(0), block -> argument.replaceUsesWith(block.add(Arith.negf(argument))));

        NegfOp negate = NegfOp.from(main.ops().get(0));
        assertThat(negate.operand()).isSameAs(argument);
        assertThat(main.ops().get(1).opOperands().get("operands")).containsExactly(negate.result());
    }

    @Test
    void edits_withAValueOfAnotherProgram_areRefusedAtThatCall() {
        Block main = ViewTest.main(f -> f.returns(f.addArgument(f32)));
        Value foreign = ViewTest.main(f -> f.addArgument(f32)).arguments().get(0);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> main.arguments().get(0).replaceUsesWith(foreign));
        assertThatIllegalArgumentException().isThrownBy(() -> main.ops().get(0).setOpOperand("operands", foreign));
    }

    private static Program parse(String module) throws IOException {
        return Program.forProto(dev.kiln.v1.Program.newBuilder()
                .setModule(TextFormat.parse(module, ModuleDef.class))
                .build());
    }
}
