package dev.kiln.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeForm.Kind;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.PartSpec;
import dev.kiln.internal.v1.ValueSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogTest {
    @Test
    void dialects_areSortedAndAllHaveOps() {
        assertThat(Catalog.dialects())
                .isSorted()
                .contains("builtin", "func", "arith", "math", "index", "cf", "scf", "affine", "memref", "vector")
                .contains("gpu", "llvm", "ub")
                .allSatisfy(dialect ->
                        assertThat(Catalog.opNames(dialect)).isNotEmpty().isSorted());
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu.thread", "nope.op", "gpu", "", ".", "../gpu.thread_id"})
    void op_unknown_isEmpty(String name) {
        assertThat(Catalog.op(name)).isEmpty();
    }

    @Test
    void dialect_unknown_throws() {
        assertThatIllegalArgumentException().isThrownBy(() -> Catalog.dialect("nope"));
        assertThat(Catalog.opNames("nope")).isEmpty();
    }

    @Test
    void op_unnamedFields_areNamed() {
        ValueSpec result = op("gpu.thread_id").getResults(0);
        assertThat(result.getName()).isEqualTo("result");
        assertThat(result.getFixedType()).isEqualTo("index");
        assertThat(op("affine.if").getOperands(0).getName()).isEqualTo("operands");
        assertThat(op("llvm.intr.sadd.with.overflow").getOperandsList())
                .extracting(ValueSpec::getName)
                .containsExactly("operand0", "operand1");
    }

    @Test
    void op_nestedVariadic_namesItsSizesAndHidesThem() {
        OpSpec op = op("cf.switch");
        assertThat(op.getOperands(2).getArity()).isEqualTo(Arity.ARITY_NESTED);
        assertThat(op.getOperands(2).getGroupSizesAttribute()).isEqualTo("case_operand_segments");
        assertThat(op.getAttributesList()).extracting(AttributeSpec::getName).containsExactly("case_values");
        assertThat(op.getOperandSegments()).isTrue();
        assertThat(op.getSuccessorsList()).extracting(PartSpec::getVariadic).containsExactly(false, true);
    }

    @ParameterizedTest
    @CsvSource({"arith.cmpi,true", "memref.load,true", "arith.addf,true", "affine.load,false", "arith.extf,false"})
    void op_resultInference_followsMlir(String name, boolean infers) {
        assertThat(op(name).getInfersResults()).isEqualTo(infers);
    }

    @ParameterizedTest
    @CsvSource({"scf.for,scf.yield", "affine.parallel,affine.yield", "scf.parallel,scf.reduce", "func.func,''"})
    void op_implicitTerminator_isAnOpName(String name, String terminator) {
        assertThat(op(name).getImplicitTerminator()).isEqualTo(terminator);
    }

    @ParameterizedTest
    @CsvSource({
        "gpu.thread_id, dimension, KIND_ENUM, '', true",
        "gpu.thread_id, upper_bound, KIND_INTEGER, index, false",
        "gpu.launch_func, kernel, KIND_SYMBOL, '', true",
        "gpu.func, sym_name, KIND_STRING, '', true",
        "gpu.func, workgroup_attributions, KIND_INTEGER, '', false",
        "gpu.func, known_block_size, KIND_DENSE_ARRAY, i32, false",
        "gpu.spmv, computeType, KIND_TYPE, '', true",
        "builtin.module, sym_name, KIND_STRING, '', false",
        "affine.load, map, KIND_AFFINE_MAP, '', true",
        "affine.if, condition, KIND_INTEGER_SET, '', true",
        "affine.parallel, lowerBoundsGroups, KIND_DENSE_ELEMENTS, i32, true",
        "affine.parallel, steps, KIND_ARRAY, '', true",
        "affine.linearize_index, disjoint, KIND_UNIT, '', false",
        "arith.constant, value, KIND_CONSTANT, '', true",
        "arith.addf, fastmath, KIND_ENUM, '', false",
        "arith.cmpi, predicate, KIND_ENUM, i64, true",
        "llvm.mlir.constant, value, KIND_CONSTANT, '', true",
        "llvm.func, linkage, KIND_ENUM, '', false",
        "llvm.add, overflowFlags, KIND_ENUM, i32, false",
        "llvm.intr.matrix.multiply, lhs_rows, KIND_INTEGER, i32, true",
    })
    void op_attribute_hasItsForm(String op, String name, Kind kind, String type, boolean required) {
        AttributeSpec attribute = attribute(op, name);
        assertThat(attribute.getForm().getKind()).isEqualTo(kind);
        assertThat(attribute.getForm().getType()).isEqualTo(type);
        assertThat(attribute.getRequired()).isEqualTo(required);
    }

    @Test
    void enumOf_enumOfAnotherDialect_isFound() {
        AttributeForm element =
                attribute("affine.parallel", "reductions").getForm().getElement();
        var kinds = Catalog.enumOf(op("affine.parallel"), element);
        assertThat(kinds.getDialect()).isEqualTo("arith");
        assertThat(kinds.getCasesList()).extracting(EnumCase::getName).contains("addf", "assign", "maxs");
    }

    private static OpSpec op(String name) {
        return Catalog.op(name).orElseThrow();
    }

    private static AttributeSpec attribute(String op, String name) {
        return op(op).getAttributesList().stream()
                .filter(attribute -> attribute.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
