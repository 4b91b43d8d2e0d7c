package dev.kiln.engine.service;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.PartSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.v1.AttributeInfo;
import dev.kiln.v1.AttributeInfo.Kind;
import dev.kiln.v1.FieldInfo;
import dev.kiln.v1.GetOpRequest;
import dev.kiln.v1.GetOpResponse;
import dev.kiln.v1.ListOpsRequest;
import dev.kiln.v1.ListOpsResponse;
import dev.kiln.v1.OpInfo;
import java.util.Comparator;
import java.util.List;

/** The ListOps and GetOp calls: the catalog in the API's own messages, so that the catalog's may change. */
public final class Ops {
    private Ops() {}

    public static ListOpsResponse list(ListOpsRequest request) {
        String dialect = request.getDialect();
        if (!dialect.isEmpty() && !Catalog.dialects().contains(dialect)) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "dialect: unknown dialect '" + dialect + "'; the dialects are "
                            + String.join(", ", Catalog.dialects()));
        }
        List<OpInfo> ops = (dialect.isEmpty() ? Catalog.dialects() : List.of(dialect))
                .stream()
                        .flatMap(name -> Catalog.dialect(name).getOpsList().stream())
                        .map(op -> brief(op).build())
                        .sorted(Comparator.comparing(OpInfo::getName))
                        .toList();
        return ListOpsResponse.newBuilder().addAllOps(ops).build();
    }

    public static GetOpResponse get(GetOpRequest request) {
        OpSpec op = Catalog.op(request.getName())
                .orElseThrow(() -> new Failure(
                        Reason.OP_NOT_FOUND,
                        "name: unknown op '" + request.getName() + "'; ListOps (GET /v1/ops) has the names"));
        OpInfo.Builder info = brief(op)
                .setDescription(op.getDescription())
                .setInfersResultTypes(op.getInfersResults())
                .setIsolatedFromAbove(op.getIsolated())
                .setTerminator(op.getTerminator())
                .setImplicitTerminator(op.getImplicitTerminator());
        op.getOperandsList().forEach(operand -> info.addOperands(field(operand)));
        op.getResultsList().forEach(result -> info.addResults(field(result)));
        op.getAttributesList().forEach(attribute -> info.addAttributes(attribute(op, attribute)));
        op.getRegionsList().forEach(region -> info.addRegions(field(region)));
        op.getSuccessorsList().forEach(successor -> info.addSuccessors(field(successor)));
        return GetOpResponse.newBuilder().setOp(info).build();
    }

    private static OpInfo.Builder brief(OpSpec op) {
        return OpInfo.newBuilder().setName(op.getName()).setSummary(op.getSummary());
    }

    private static FieldInfo.Builder field(ValueSpec value) {
        return FieldInfo.newBuilder()
                .setName(value.getName())
                .setArity(FieldInfo.Arity.valueOf(value.getArity().name()))
                .setSummary(value.getSummary())
                .setFixedType(value.getFixedType());
    }

    private static FieldInfo.Builder field(PartSpec part) {
        return FieldInfo.newBuilder()
                .setName(part.getName())
                .setArity(part.getVariadic() ? FieldInfo.Arity.ARITY_VARIADIC : FieldInfo.Arity.ARITY_ONE);
    }

    private static AttributeInfo.Builder attribute(OpSpec op, AttributeSpec attribute) {
        return form(op, attribute.getForm())
                .setName(attribute.getName())
                .setRequired(attribute.getRequired())
                .setSummary(attribute.getSummary());
    }

    private static AttributeInfo.Builder form(OpSpec op, AttributeForm form) {
        return switch (form.getKind()) {
            case KIND_UNSPECIFIED, UNRECOGNIZED -> kind(Kind.KIND_MLIR);
            case KIND_UNIT -> kind(Kind.KIND_UNIT);
            case KIND_BOOL -> kind(Kind.KIND_BOOL);
            case KIND_INTEGER -> kind(Kind.KIND_INTEGER);
            case KIND_FLOAT -> kind(Kind.KIND_FLOAT);
            case KIND_STRING -> kind(Kind.KIND_STRING);
            case KIND_SYMBOL -> kind(Kind.KIND_SYMBOL);
            case KIND_TYPE -> kind(Kind.KIND_TYPE);
            case KIND_AFFINE_MAP -> kind(Kind.KIND_AFFINE_MAP);
            case KIND_INTEGER_SET -> kind(Kind.KIND_INTEGER_SET);
            case KIND_CONSTANT -> kind(Kind.KIND_CONSTANT);
            case KIND_ENUM -> cases(Catalog.enumOf(op, form));
            case KIND_ARRAY -> listOf(form(op, form.getElement()));
            case KIND_DENSE_ARRAY, KIND_DENSE_ELEMENTS -> listOf(kind(kindOfScalar(form.getType())));
        };
    }

    private static Kind kindOfScalar(String type) {
        if (type.equals("i1")) {
            return Kind.KIND_BOOL;
        }
        return type.startsWith("f") || type.startsWith("bf") ? Kind.KIND_FLOAT : Kind.KIND_INTEGER;
    }

    private static AttributeInfo.Builder cases(EnumSpec spec) {
        return kind(spec.getFlags() ? Kind.KIND_FLAGS : Kind.KIND_ENUM)
                .addAllEnumCases(
                        spec.getCasesList().stream().map(EnumCase::getName).toList());
    }

    private static AttributeInfo.Builder listOf(AttributeInfo.Builder element) {
        return element.setListDepth(element.getListDepth() + 1);
    }

    private static AttributeInfo.Builder kind(Kind kind) {
        return AttributeInfo.newBuilder().setKind(kind);
    }
}
