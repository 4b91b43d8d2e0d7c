package dev.kiln.mlir;

import dev.kiln.mlir.internal.CFunction;
import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Printer;
import dev.kiln.mlir.internal.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An MLIR attribute. A question that does not fit the kind of attribute throws. */
public final class Attribute extends Handle {
    Attribute(Scope scope, long pointer) {
        super(scope, pointer);
    }

    static Optional<Attribute> optional(Scope scope, long pointer) {
        return pointer == 0 ? Optional.empty() : Optional.of(new Attribute(scope, pointer));
    }

    public static Attribute unit(Scope scope) {
        return new Attribute(scope, MlirC.mlirUnitAttrGet.call(scope.raw()));
    }

    /** An integer or an index; bits beyond the type's width are dropped. */
    public static Attribute integer(Type type, long value) {
        if (!type.isInteger() && !type.isIndex()) {
            throw new IllegalArgumentException(type + " is not an integer type");
        }
        if (type.width() > Long.SIZE) {
            return type.scope.attribute(value + " : " + type);
        }
        long bits = type.width() == Long.SIZE ? value : value & ((1L << type.width()) - 1);
        return new Attribute(type.scope, MlirC.mlirIntegerAttrGet.call(type.raw(), bits));
    }

    /** A float, rounded to the type. */
    public static Attribute floating(Type type, double value) {
        if (!type.isFloat()) {
            throw new IllegalArgumentException(type + " is not a float type");
        }
        Scope scope = type.scope;
        return new Attribute(
                scope, Native.callWithDouble(MlirC.mlirFloatAttrDoubleGet, scope.raw(), type.raw(), value));
    }

    public static Attribute string(Scope scope, String value) {
        Scratch.Text text = scope.scratch.text(value);
        return new Attribute(scope, MlirC.mlirStringAttrGet.call(scope.raw(), text.address(), text.length()));
    }

    /** A reference to a symbol, through the symbol tables that come before it in {@code path}. */
    public static Attribute symbol(Scope scope, List<String> path) {
        List<Attribute> nested =
                path.stream().skip(1).map(name -> symbol(scope, List.of(name))).toList();
        Scratch.Text root = scope.scratch.text(path.getFirst());
        return new Attribute(
                scope,
                MlirC.mlirSymbolRefAttrGet.call(
                        scope.raw(), root.address(), root.length(), nested.size(), scope.scratch.words(raw(nested))));
    }

    public static Attribute of(Type type) {
        return new Attribute(type.scope, MlirC.mlirTypeAttrGet.call(type.raw()));
    }

    public static Attribute array(Scope scope, List<Attribute> elements) {
        return new Attribute(
                scope, MlirC.mlirArrayAttrGet.call(scope.raw(), elements.size(), scope.scratch.words(raw(elements))));
    }

    /** {@code array<i32: ...>}. */
    public static Attribute denseI32(Scope scope, int... values) {
        return new Attribute(
                scope, MlirC.mlirDenseI32ArrayGet.call(scope.raw(), values.length, scope.scratch.ints(values)));
    }

    /** {@code array<i64: ...>}. */
    public static Attribute denseI64(Scope scope, long... values) {
        return new Attribute(
                scope, MlirC.mlirDenseI64ArrayGet.call(scope.raw(), values.length, scope.scratch.words(values)));
    }

    /** {@code dense<...>} of a static shape, with one element for all or one for each. */
    public static Attribute denseElements(Type shaped, List<Attribute> elements) {
        if ((elements.size() != 1 && elements.size() != shaped.elementCount())
                || !elements.stream().allMatch(element -> element.type().equals(shaped.element()))) {
            throw new IllegalArgumentException("the elements do not fit " + shaped);
        }
        Scope scope = shaped.scope;
        return new Attribute(
                scope,
                MlirC.mlirDenseElementsAttrGet.call(shaped.raw(), elements.size(), scope.scratch.words(raw(elements))));
    }

    /** The type of a typed attribute, else {@code none}. */
    public Type type() {
        return new Type(scope, MlirC.mlirAttributeGetType.call(raw()));
    }

    public boolean isInteger() {
        return MlirC.mlirAttributeIsAInteger.test(raw());
    }

    public boolean isFloat() {
        return MlirC.mlirAttributeIsAFloat.test(raw());
    }

    public boolean isString() {
        return MlirC.mlirAttributeIsAString.test(raw());
    }

    public boolean isSymbol() {
        return MlirC.mlirAttributeIsASymbolRef.test(raw());
    }

    public boolean isArray() {
        return MlirC.mlirAttributeIsAArray.test(raw());
    }

    /** The one element of {@code dense<...>} whose elements are all equal. A complex one is an array of its parts. */
    public Optional<Attribute> splat() {
        return MlirC.mlirAttributeIsADenseElements.test(raw()) && MlirC.mlirDenseElementsAttrIsSplat.test(raw())
                ? optional(scope, MlirC.mlirDenseElementsAttrGetSplatValue.call(raw()))
                : Optional.empty();
    }

    /** An integer of at most 64 bits, sign-extended. */
    public long asLong() {
        return MlirC.mlirIntegerAttrGetValueSInt.call(as(MlirC.mlirAttributeIsAInteger));
    }

    /** A float, rounded to a double. */
    public double asDouble() {
        return Native.callForDouble(MlirC.mlirFloatAttrGetValueDouble, as(MlirC.mlirAttributeIsAFloat));
    }

    public String asString() {
        return scope.context.string(MlirC.mlirStringAttrGetValue, as(MlirC.mlirAttributeIsAString));
    }

    public Type asType() {
        return new Type(scope, MlirC.mlirTypeAttrGetValue.call(as(MlirC.mlirAttributeIsAType)));
    }

    public Location asLocation() {
        return new Location(scope, MlirC.mlirLocationFromAttribute.call(as(MlirC.mlirAttributeIsALocation)));
    }

    public AffineMap asAffineMap() {
        return new AffineMap(scope, MlirC.mlirAffineMapAttrGetValue.call(as(MlirC.mlirAttributeIsAAffineMap)));
    }

    private String rootOf(long symbol) {
        return scope.context.string(MlirC.mlirSymbolRefAttrGetRootReference, symbol);
    }

    public List<String> asSymbolPath() {
        long symbol = as(MlirC.mlirAttributeIsASymbolRef);
        var path = new ArrayList<>(List.of(rootOf(symbol)));
        path.addAll(list(
                MlirC.mlirSymbolRefAttrGetNumNestedReferences.call(symbol),
                i -> rootOf(MlirC.mlirSymbolRefAttrGetNestedReference.call(symbol, i))));
        return path;
    }

    public List<Attribute> asArray() {
        long array = as(MlirC.mlirAttributeIsAArray);
        return list(
                MlirC.mlirArrayAttrGetNumElements.call(array),
                i -> new Attribute(scope, MlirC.mlirArrayAttrGetElement.call(array, i)));
    }

    /** The numbers of an array of integers, or of a dense array of i32 or i64, or of dense elements of i32. */
    public List<Long> asLongs() {
        if (isArray()) {
            return asArray().stream().map(Attribute::asLong).toList();
        }
        if (MlirC.mlirAttributeIsADenseIntElements.test(raw())
                && type().element().width() == Integer.SIZE) {
            return list(type().elementCount(), i -> (long) MlirC.mlirDenseElementsAttrGetInt32Value.integer(raw(), i));
        }
        if (MlirC.mlirAttributeIsADenseI64Array.test(raw())) {
            return list(
                    MlirC.mlirDenseArrayGetNumElements.call(raw()),
                    i -> MlirC.mlirDenseI64ArrayGetElement.call(raw(), i));
        }
        long array = as(MlirC.mlirAttributeIsADenseI32Array);
        return list(MlirC.mlirDenseArrayGetNumElements.call(array), i ->
                (long) MlirC.mlirDenseI32ArrayGetElement.integer(array, i));
    }

    public List<Boolean> asBooleans() {
        long array = as(MlirC.mlirAttributeIsADenseBoolArray);
        return list(
                MlirC.mlirDenseArrayGetNumElements.call(array), i -> MlirC.mlirDenseBoolArrayGetElement.test(array, i));
    }

    private long as(CFunction isOfKind) {
        if (!isOfKind.test(raw())) {
            throw new IllegalStateException(this + " fails " + isOfKind);
        }
        return raw();
    }

    @Override
    public String toString() {
        return Printer.print(MlirC.mlirAttributePrint, raw());
    }
}
