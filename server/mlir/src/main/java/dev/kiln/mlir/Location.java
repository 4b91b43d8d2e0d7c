package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Scratch;

/** Where an op came from. */
public final class Location extends Handle {
    /** A file, line and column. */
    public record Place(String file, int line, int column) {
        public static final Place UNKNOWN = new Place("", 0, 0);
    }

    Location(Scope scope, long pointer) {
        super(scope, pointer);
    }

    /** The first place in this location, which may be a name, a call site or a fusion of several. */
    public Place place() {
        if (MlirC.mlirLocationIsAFileLineColRange.test(raw())) {
            return new Place(
                    scope.context.name(MlirC.mlirLocationFileLineColRangeGetFilename.call(raw())),
                    MlirC.mlirLocationFileLineColRangeGetStartLine.integer(raw()),
                    MlirC.mlirLocationFileLineColRangeGetStartColumn.integer(raw()));
        }
        if (MlirC.mlirLocationIsAName.test(raw())) {
            return new Location(scope, MlirC.mlirLocationNameGetChildLoc.call(raw())).place();
        }
        if (MlirC.mlirLocationIsACallSite.test(raw())) {
            return new Location(scope, MlirC.mlirLocationCallSiteGetCallee.call(raw())).place();
        }
        int fused = MlirC.mlirLocationIsAFused.test(raw()) ? MlirC.mlirLocationFusedGetNumLocations.integer(raw()) : 0;
        if (fused == 0) {
            return Place.UNKNOWN;
        }
        Scratch.Out parts = scope.scratch.out(fused);
        MlirC.mlirLocationFusedGetLocations.call(raw(), parts.address());
        return new Location(scope, parts.get()).place();
    }
}
