package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Printer;
import dev.kiln.mlir.internal.Scratch;
import java.util.List;
import java.util.Optional;

/** An MLIR type. A question that does not fit the kind of type throws. */
public final class Type extends Handle {
    /** A size, stride or offset that is known only at run time. */
    public static final long DYNAMIC = Long.MIN_VALUE;

    private static final String COMPLEX = "complex<";

    /** Where a memref's elements lie. */
    public record Layout(long offset, List<Long> strides) {}

    Type(Scope scope, long pointer) {
        super(scope, pointer);
    }

    public static Type function(Scope scope, List<Type> inputs, List<Type> results) {
        Scratch scratch = scope.scratch;
        return new Type(
                scope,
                MlirC.mlirFunctionTypeGet.call(
                        scope.raw(),
                        inputs.size(),
                        scratch.words(raw(inputs)),
                        results.size(),
                        scratch.words(raw(results))));
    }

    public boolean isInteger() {
        return MlirC.mlirTypeIsAInteger.test(raw());
    }

    public boolean isSignless() {
        return isInteger() && MlirC.mlirIntegerTypeIsSignless.test(raw());
    }

    public boolean isUnsigned() {
        return isInteger() && MlirC.mlirIntegerTypeIsUnsigned.test(raw());
    }

    public boolean isIndex() {
        return MlirC.mlirTypeIsAIndex.test(raw());
    }

    public boolean isFloat() {
        return MlirC.mlirTypeIsAFloat.test(raw());
    }

    /** Whether this is an integer, an index or a float. */
    public boolean isScalar() {
        return isInteger() || isIndex() || isFloat();
    }

    public boolean isComplex() {
        return toString().startsWith(COMPLEX);
    }

    /** The type of a complex number's two parts; any other type itself. */
    public Type part() {
        return isComplex()
                ? scope.type(toString().substring(COMPLEX.length(), toString().length() - 1))
                : this;
    }

    public boolean isVector() {
        return MlirC.mlirTypeIsAVector.test(raw());
    }

    /** Whether this is a memref with a rank. */
    public boolean isMemRef() {
        return MlirC.mlirTypeIsAMemRef.test(raw());
    }

    public boolean isUnrankedMemRef() {
        return MlirC.mlirTypeIsAUnrankedMemRef.test(raw());
    }

    public boolean isTensor() {
        return MlirC.mlirTypeIsATensor.test(raw());
    }

    public boolean isShaped() {
        return MlirC.mlirTypeIsAShaped.test(raw());
    }

    public boolean isFunction() {
        return MlirC.mlirTypeIsAFunction.test(raw());
    }

    /** The bits of a scalar; an index has 64. */
    public int width() {
        require(isScalar(), "a scalar");
        if (isIndex()) {
            return Long.SIZE;
        }
        return (isFloat() ? MlirC.mlirFloatTypeGetWidth : MlirC.mlirIntegerTypeGetWidth).integer(raw());
    }

    /** The type of a shaped type's elements; any other type is its own. */
    public Type element() {
        return isShaped() ? new Type(scope, MlirC.mlirShapedTypeGetElementType.call(raw())) : this;
    }

    public boolean hasRank() {
        return isShaped() && MlirC.mlirShapedTypeHasRank.test(raw());
    }

    public List<Long> shape() {
        require(hasRank(), "ranked");
        return list(MlirC.mlirShapedTypeGetRank.call(raw()), i -> MlirC.mlirShapedTypeGetDimSize.call(raw(), i));
    }

    public int rank() {
        return shape().size();
    }

    /** The product of a static shape. */
    public long elementCount() {
        require(!shape().contains(DYNAMIC), "of a static shape");
        return shape().stream().reduce(1L, Math::multiplyExact);
    }

    /** A memref's layout, unless strides cannot express it. */
    public Optional<Layout> layout() {
        require(isMemRef(), "a memref");
        Scratch.Out strides = scope.scratch.out(rank());
        Scratch.Out offset = scope.scratch.out();
        if (!MlirC.mlirMemRefTypeGetStridesAndOffset.test(raw(), strides.address(), offset.address())) {
            return Optional.empty();
        }
        return Optional.of(new Layout(offset.get(), list(rank(), i -> strides.get((int) i))));
    }

    /** Whether a memref is row-major, with no offset and no gaps. */
    public boolean hasIdentityLayout() {
        require(isMemRef(), "a memref");
        return MlirC.mlirAffineMapIsIdentity.test(MlirC.mlirMemRefTypeGetAffineMap.call(raw()));
    }

    public Optional<Attribute> memorySpace() {
        require(isMemRef(), "a memref");
        return Attribute.optional(scope, MlirC.mlirMemRefTypeGetMemorySpace.call(raw()));
    }

    /** A vector of this scalar type. */
    public Type vector(long length) {
        return scope.type("vector<" + length + "x" + this + ">");
    }

    /** This memref type in the default memory space. */
    public Type withoutMemorySpace() {
        require(isMemRef(), "a memref");
        long shape =
                scope.scratch.words(shape().stream().mapToLong(Long::longValue).toArray());
        long layout = MlirC.mlirMemRefTypeGetLayout.call(raw());
        return new Type(scope, MlirC.mlirMemRefTypeGet.call(element().raw(), rank(), shape, layout, 0));
    }

    public List<Type> inputs() {
        require(isFunction(), "a function type");
        return list(
                MlirC.mlirFunctionTypeGetNumInputs.call(raw()),
                i -> new Type(scope, MlirC.mlirFunctionTypeGetInput.call(raw(), i)));
    }

    public List<Type> results() {
        require(isFunction(), "a function type");
        return list(
                MlirC.mlirFunctionTypeGetNumResults.call(raw()),
                i -> new Type(scope, MlirC.mlirFunctionTypeGetResult.call(raw(), i)));
    }

    private void require(boolean holds, String what) {
        if (!holds) {
            throw new IllegalStateException(this + " is not " + what);
        }
    }

    @Override
    public String toString() {
        return scope.context.textsByType.computeIfAbsent(raw(), type -> Printer.print(MlirC.mlirTypePrint, type));
    }
}
