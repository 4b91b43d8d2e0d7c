package dev.kiln.examples.tpch;

import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** The fields of the queries' results. */
final class Fields {
    private Fields() {}

    static Field integer(String name, int bits) {
        return Field.notNullable(name, new ArrowType.Int(bits, true));
    }

    static Field decimal(String name, int scale) {
        return Field.notNullable(name, new ArrowType.Decimal(38, scale, 128));
    }

    static Field date(String name) {
        return Field.notNullable(name, new ArrowType.Date(DateUnit.DAY));
    }
}
