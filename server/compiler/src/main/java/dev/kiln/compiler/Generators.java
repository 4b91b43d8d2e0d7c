package dev.kiln.compiler;

import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.EqualGroups;
import dev.kiln.compiler.kernel.Generator;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.matmul.MatrixProducts;
import dev.kiln.compiler.parallel.Columns;
import dev.kiln.compiler.parallel.GridMapping;
import dev.kiln.compiler.parallel.GridReduction;
import dev.kiln.compiler.parallel.Jam;
import dev.kiln.compiler.parallel.MergeDimensions;
import dev.kiln.compiler.parallel.Rows;
import dev.kiln.compiler.parallel.SplitReduction;
import dev.kiln.compiler.parallel.Windows;
import dev.kiln.compiler.plan.Parallelize;
import java.util.List;

/** The generators of kernels. A group gets the variants of each in this order, until one of them always applies. */
final class Generators {
    private static final List<Generator> TUNED = List.of(
            MatrixProducts::variants,
            Windows::variants,
            Rows::variants,
            GridReduction::variants,
            Jam::variants,
            SplitReduction::variants,
            Columns::variants,
            GridMapping::variants);

    private static final List<Generator> GENERAL = List.of(GridReduction::variants, GridMapping::variants);

    private Generators() {}

    static void run(Unit unit) {
        var sizes = new EqualSizes();
        var aliasing = new Aliasing();
        try (var equal = new EqualGroups()) {
            for (ParallelLoop chosen : Parallelize.chosen(unit)) {
                boolean isTuned = unit.tuning().fastPaths() && !Parallelize.staysGeneral(chosen.op());
                var group = new Group(unit, chosen, isTuned, sizes.at(chosen.op()), aliasing);
                equal.generate(group, () -> generate(group));
            }
        }
    }

    private static void generate(Group group) {
        if (group.isTuned()) {
            group.with(MergeDimensions.run(group.loop(), group.sizes())).generate(TUNED);
        } else {
            group.generate(GENERAL);
        }
    }
}
