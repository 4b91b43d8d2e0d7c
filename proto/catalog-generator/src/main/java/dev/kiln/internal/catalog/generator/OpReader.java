package dev.kiln.internal.catalog.generator;

import dev.kiln.internal.catalog.generator.Def.Named;
import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeForm.Kind;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.PartSpec;
import dev.kiln.internal.v1.ValueSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one op's record. It throws on whatever it does not understand, so that no field is dropped. */
final class OpReader {
    private static final Pattern IMPLICIT_TERMINATOR = Pattern.compile("SingleBlockImplicitTerminator<([\\w:]+)>.*");

    /** How an op's C++ names an attribute, which its record may not declare. */
    private static final Pattern CPP_ATTRIBUTE =
            Pattern.compile("get\\w+Attr(?:Str)?Name\\(\\)\\s*\\{\\s*return \"(\\w+)\";");

    private static final Map<String, AttributeSpec> CPP_ONLY_ATTRIBUTES = Map.of(
            "workgroup_attributions",
            attribute("workgroup_attributions", Kind.KIND_INTEGER, false, "number of workgroup memory arguments"));

    /** Names that match {@link #CPP_ATTRIBUTE}, but are keys inside another attribute. */
    private static final Set<String> NOT_OP_ATTRIBUTES = Set.of("elementtype");

    private final Def op;
    private final FormReader forms;
    private final List<String> traits;
    private final boolean infersResults;

    OpReader(Def op, FormReader forms, Set<String> classesThatInferResults) {
        this.infersResults = classesThatInferResults.contains(cppClass(op));
        this.op = op;
        this.forms = forms;
        this.traits = op.defs("traits").stream().flatMap(OpReader::traitNames).toList();
    }

    OpSpec read(Collection<OpReader> dialect) {
        List<Named> operands = op.dag("arguments").stream()
                .filter(argument -> argument.def().isA("TypeConstraint"))
                .toList();
        List<ValueSpec> operandSpecs = values(operands, "operand", "operands");
        return OpSpec.newBuilder()
                .setName(fullName(op))
                .setSummary(op.text("summary").replaceAll("\\s+", " "))
                .setDescription(
                        op.rawText("description").stripTrailing().stripIndent().strip())
                .addAllOperands(operandSpecs)
                .addAllResults(values(op.dag("results"), "result", "result"))
                .addAllAttributes(attributes(operandSpecs))
                .addAllRegions(op.dag("regions").stream().map(this::region).toList())
                .addAllSuccessors(
                        op.dag("successors").stream().map(this::successor).toList())
                .setOperandSegments(traits.contains("AttrSizedOperandSegments"))
                .setResultSegments(traits.contains("AttrSizedResultSegments"))
                .setInfersResults(infersResults)
                .setIsolated(traits.contains("IsIsolatedFromAbove"))
                .setImplicitTerminator(implicitTerminator(dialect))
                .setTerminator(traits.contains("IsTerminator"))
                .build();
    }

    private static Stream<String> traitNames(Def trait) {
        if (trait.isA("TraitList")) {
            return trait.defs("traits").stream().flatMap(OpReader::traitNames);
        }
        Stream<Def> bases = trait.has("baseInterfaces") ? trait.defs("baseInterfaces").stream() : Stream.empty();
        return Stream.concat(Stream.of(trait.text("trait")), bases.flatMap(OpReader::traitNames));
    }

    private static String fullName(Def op) {
        return op.def("opDialect").text("name") + "." + op.text("opName");
    }

    /** mlir-tblgen's rule: the record's name after its first underscore. */
    private static String cppClass(Def op) {
        return op.name().substring(op.name().indexOf('_') + 1);
    }

    private List<ValueSpec> values(List<Named> values, String unnamed, String unnamedVariadic) {
        List<ValueSpec> specs = new ArrayList<>();
        for (Named value : values) {
            Def type = value.def();
            Arity arity = arity(type);
            String name = value.name();
            if (name.isEmpty() && values.size() > 1) {
                name = unnamed + specs.size();
            } else if (name.isEmpty()) {
                name = arity == Arity.ARITY_VARIADIC ? unnamedVariadic : unnamed;
            }
            Def element = arity == Arity.ARITY_ONE ? type : type.def("baseType");
            specs.add(ValueSpec.newBuilder()
                    .setName(name)
                    .setArity(arity)
                    .setSummary(element.text("summary"))
                    .setFixedType(FixedTypes.of(element))
                    .setTypeClass(Def.unqualified(element.text("cppType")))
                    .setGroupSizesAttribute(type.text("segmentAttrName"))
                    .build());
        }
        return specs;
    }

    private static Arity arity(Def type) {
        if (type.isA("VariadicOfVariadic")) {
            return Arity.ARITY_NESTED;
        }
        if (type.isA("Variadic")) {
            return Arity.ARITY_VARIADIC;
        }
        return type.isA("Optional") ? Arity.ARITY_OPTIONAL : Arity.ARITY_ONE;
    }

    private List<AttributeSpec> attributes(List<ValueSpec> operands) {
        Map<String, AttributeSpec> specs = new LinkedHashMap<>();
        if (traits.contains("SymbolOpInterface::Trait")) {
            specs.put("sym_name", attribute("sym_name", Kind.KIND_STRING, true, "the symbol's name"));
        }
        for (Named argument : op.dag("arguments")) {
            Def def = argument.def();
            if (def.isA("Attr") || def.isA("Property")) {
                specs.put(requireName(argument), forms.read(argument, traits.contains("ConstantLike")));
            } else if (!def.isA("TypeConstraint")) {
                throw unsupported("argument '" + argument.name() + "' is no operand, attribute or property");
            }
        }
        if (traits.contains("SymbolOpInterface::Trait")) {
            specs.putIfAbsent(
                    "sym_visibility",
                    attribute("sym_visibility", Kind.KIND_STRING, false, "public, private or nested"));
        }
        Matcher named = CPP_ATTRIBUTE.matcher(op.text("extraClassDeclaration"));
        while (named.find()) {
            String name = named.group(1);
            if (!specs.containsKey(name) && !NOT_OP_ATTRIBUTES.contains(name)) {
                AttributeSpec spec = CPP_ONLY_ATTRIBUTES.get(name);
                if (spec == null) {
                    throw unsupported("its C++ uses an attribute '" + name + "'; add it to CPP_ONLY_ATTRIBUTES");
                }
                specs.put(name, spec);
            }
        }
        operands.forEach(operand -> specs.remove(operand.getGroupSizesAttribute()));
        return List.copyOf(specs.values());
    }

    private static AttributeSpec attribute(String name, Kind kind, boolean required, String summary) {
        return AttributeSpec.newBuilder()
                .setName(name)
                .setRequired(required)
                .setSummary(summary)
                .setForm(AttributeForm.newBuilder().setKind(kind))
                .build();
    }

    private PartSpec region(Named region) {
        Def constraint = region.def();
        return PartSpec.newBuilder()
                .setName(requireName(region))
                .setVariadic(constraint.isA("VariadicRegion"))
                .setMayBeEmpty(!constraint.isA("SizedRegion") && !constraint.isA("MinSizedRegion"))
                .build();
    }

    private PartSpec successor(Named successor) {
        return PartSpec.newBuilder()
                .setName(requireName(successor))
                .setVariadic(successor.def().isA("VariadicSuccessor"))
                .build();
    }

    private String implicitTerminator(Collection<OpReader> dialect) {
        for (String trait : traits) {
            Matcher match = IMPLICIT_TERMINATOR.matcher(trait);
            if (match.matches()) {
                String wanted = Def.unqualified(match.group(1));
                return dialect.stream()
                        .filter(other -> cppClass(other.op).equals(wanted))
                        .map(other -> fullName(other.op))
                        .findFirst()
                        .orElseThrow(() -> unsupported("its terminator " + wanted + " is not in its dialect's files"));
            }
        }
        return "";
    }

    private String requireName(Named field) {
        if (field.name().isEmpty()) {
            throw unsupported("a field of the kind " + field.def().name() + " has no name");
        }
        return field.name();
    }

    private IllegalStateException unsupported(String why) {
        return new IllegalStateException("cannot read " + fullName(op) + ": " + why);
    }
}
