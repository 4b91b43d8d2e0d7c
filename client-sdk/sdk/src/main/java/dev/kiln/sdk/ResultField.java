package dev.kiln.sdk;

import dev.kiln.v1.ValueDef;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of the named results of an op's definition.
 *
 * @param fixedType the only type that it can have, if there is one
 */
record ResultField(Count count, @Nullable Type fixedType) {
    enum Count {
        ONE,
        OPTIONAL,
        VARIADIC
    }

    /** How many of a message's results belong to each field. The sum differs from their number if they do not fit. */
    static List<Integer> share(List<ResultField> fields, List<ValueDef> given) {
        int variadics = (int)
                fields.stream().filter(field -> field.count == Count.VARIADIC).count();
        int spare = Math.max(
                0,
                given.size()
                        - (int) fields.stream()
                                .filter(field -> field.count == Count.ONE)
                                .count());
        // Beside a variadic field, only the last result's type tells whether an optional one is there.
        boolean optional = spare > 0
                && fields.stream()
                        .anyMatch(field -> field.count == Count.OPTIONAL
                                && (variadics == 0
                                        || given.get(given.size() - 1)
                                                .getType()
                                                .equals(String.valueOf(field.fixedType))));
        List<Integer> sizes = new ArrayList<>();
        for (ResultField field : fields) {
            sizes.add(
                    switch (field.count) {
                        case ONE -> 1;
                        case OPTIONAL -> optional ? 1 : 0;
                        case VARIADIC -> (spare - (optional ? 1 : 0)) / variadics;
                    });
        }
        return sizes;
    }
}
