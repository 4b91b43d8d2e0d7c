package dev.kiln.sdk.served;

import static dev.kiln.sdk.Type.i128;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.index;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.sdk.arrow.Table;
import dev.kiln.testing.SharedClient;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.UInt1Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArrowTest {
    private static final List<String> WORDS = List.of("", "AUTO", "AUTOMOBILE", "Zürich \"1\"", "AUT");
    private static final DictionaryEncoding ENCODING = new DictionaryEncoding(7, false, new ArrowType.Int(8, true));
    private static final Schema SCHEMA = new Schema(List.of(
            Field.nullable("price", new ArrowType.Decimal(38, 2, 128)),
            Field.nullable("day", new ArrowType.Date(DateUnit.DAY)),
            Field.nullable("name", ArrowType.Utf8.INSTANCE),
            Field.nullable("note", ArrowType.LargeUtf8.INSTANCE),
            Field.nullable("flag", ArrowType.Bool.INSTANCE),
            new Field("segment", new FieldType(true, ENCODING.getIndexType(), ENCODING), List.of()),
            Field.notNullable("small", new ArrowType.Int(8, false))));

    private static final Workspace WORKSPACE = SharedClient.KILN.open("cpu");

    private final Random random = new Random(2024);
    private final BufferAllocator allocator = new RootAllocator();
    private final VarCharVector words = new VarCharVector("words", allocator);
    private final DictionaryProvider dictionaries =
            new DictionaryProvider.MapDictionaryProvider(new Dictionary(words, ENCODING));

    ArrowTest() {
        IntStream.range(0, WORDS.size())
                .forEach(i -> words.setSafe(i, WORDS.get(i).getBytes(UTF_8)));
        words.setValueCount(WORDS.size());
    }

    /** The allocator throws if a test has left any memory. */
    @AfterEach
    void free() {
        words.close();
        allocator.close();
    }

    @AfterAll
    static void close() {
        WORKSPACE.close();
    }

    /** A quarter of each column that may be is null. */
    private VectorSchemaRoot batch(int rows) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(SCHEMA, allocator);
        List<Consumer<Integer>> setters = List.of(
                i -> ((DecimalVector) batch.getVector(0))
                        .setSafe(
                                i,
                                new BigDecimal(new BigInteger(100, random).subtract(BigInteger.ONE.shiftLeft(99)), 2)),
                i -> ((DateDayVector) batch.getVector(1)).setSafe(i, random.nextInt(-9000, 9000)),
                i -> ((VarCharVector) batch.getVector(2))
                        .setSafe(i, WORDS.get(random.nextInt(5)).getBytes(UTF_8)),
                i -> ((LargeVarCharVector) batch.getVector(3)).setSafe(i, ("#" + i).getBytes(UTF_8)),
                i -> ((BitVector) batch.getVector(4)).setSafe(i, random.nextInt(2)),
                i -> ((TinyIntVector) batch.getVector(5)).setSafe(i, random.nextInt(5)));
        for (int row = 0; row < rows; row++) {
            for (Consumer<Integer> setter : setters) {
                if (random.nextInt(4) > 0) {
                    setter.accept(row);
                }
            }
            ((UInt1Vector) batch.getVector(6)).setSafe(row, random.nextInt(256));
        }
        batch.setRowCount(rows);
        return batch;
    }

    private static List<List<Object>> cells(VectorSchemaRoot batch, IntStream rows) {
        return rows.mapToObj(row -> batch.getFieldVectors().stream()
                        .map(vector -> vector.getObject(row))
                        .toList())
                .toList();
    }

    private Program program(List<Type> results, BiFunction<Block, Table, List<Value>> body) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function(
                "main",
                results,
                f -> f.returns(
                        body.apply(f, Table.declare(f, SCHEMA, dictionaries)).toArray(Value[]::new)));
        return module.build();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 8, 1001, 70_000})
    void download_ofAnUploadedSlice_hasTheSameCells(int rows) {
        try (VectorSchemaRoot whole = batch(rows + 3);
                VectorSchemaRoot slice = whole.slice(3, rows);
                DeviceTable table = DeviceTable.upload(WORKSPACE, slice, dictionaries);
                VectorSchemaRoot back = table.download(allocator, rows)) {
            assertThat(back.getRowCount()).isEqualTo(rows);
            assertThat(cells(back, IntStream.range(0, rows))).isEqualTo(cells(whole, IntStream.range(3, rows + 3)));
        }
    }

    @Test
    void formulas_overEachKindOfColumn_agreeWithJava() {
        Program program = program(
                List.of(i128, i64, i64, i64),
                (_, t) -> t.rows()
                        .reduce(
                                Aggregate.sum(i -> t.column("price")
                                        .isValid(i)
                                        .select(
                                                t.at("price", i),
                                                t.at("price", i).like(0))),
                                Aggregate.sum(i ->
                                        t.column("name").startsWith(i, "AUTO").to(i64)),
                                Aggregate.sum(i -> t.column("segment")
                                        .equalTo(i, WORDS.get(3))
                                        .to(i64)),
                                Aggregate.sum(i -> t.at("small", i).to(i64))));
        try (VectorSchemaRoot batch = batch(3000);
                DeviceTable table = DeviceTable.upload(WORKSPACE, batch, dictionaries)) {
            List<List<Object>> rows = cells(batch, IntStream.range(0, 3000));

            RunResult result =
                    WORKSPACE.run(Call.forProgram(program).withSanitize().withArguments(DeviceTable.arguments(table)));

            assertThat(new BigDecimal(result.result(0).toBigInteger(), 2))
                    .isEqualTo(rows.stream()
                            .map(row -> (BigDecimal) row.get(0))
                            .filter(Objects::nonNull)
                            .reduce(BigDecimal.ZERO, BigDecimal::add));
            assertThat(result.result(1).toLong())
                    .isEqualTo(rows.stream()
                            .filter(row -> String.valueOf(row.get(2)).startsWith("AUTO"))
                            .count());
            assertThat(result.result(2).toLong())
                    .isEqualTo(rows.stream()
                            .filter(row -> Byte.valueOf((byte) 3).equals(row.get(5)))
                            .count());
            assertThat(result.result(3).toLong())
                    .isEqualTo(rows.stream()
                            .mapToLong(row -> Byte.toUnsignedLong((Byte) row.get(6)))
                            .sum());
        }
    }

    @Test
    void gather_rowsThatPassAFilter_keepsNullsStringsAndIndices() {
        Program program = program(List.of(index), (f, t) -> {
            Table out = Table.declare(f, SCHEMA, dictionaries);
            Value rows = t.rows()
                    .where(i -> t.at("small", i).atLeast(200))
                    .select(List::of)
                    .collect()
                    .getFirst();
            IntStream.range(0, t.columns().size())
                    .forEach(i -> out.columns().get(i).gather(t.columns().get(i), rows));
            return List.of(rows.size());
        });
        try (VectorSchemaRoot batch = batch(2000);
                DeviceTable table = DeviceTable.upload(WORKSPACE, batch, dictionaries);
                DeviceTable roomy = DeviceTable.allocate(WORKSPACE, SCHEMA, 2000, 30_000, dictionaries);
                DeviceTable tight = DeviceTable.allocate(WORKSPACE, SCHEMA, 2000, 10, dictionaries)) {
            Call call = Call.forProgram(program).withSanitize();
            int count = (int) WORKSPACE
                    .run(call.withArguments(DeviceTable.arguments(table, roomy)))
                    .result(0)
                    .toLong();
            WORKSPACE.run(call.withArguments(DeviceTable.arguments(table, tight)));

            try (VectorSchemaRoot kept = roomy.download(allocator, count)) {
                assertThat(cells(kept, IntStream.range(0, count)))
                        .isEqualTo(cells(
                                batch,
                                IntStream.range(0, 2000)
                                        .filter(i -> ((UInt1Vector) batch.getVector(6)).getValueAsLong(i) >= 200)));
            }
            assertThatThrownBy(() -> tight.download(allocator, count)).hasMessageContainingAll("'name'", "room for 10");
        }
    }

    @Test
    void upload_batchThatKilnCannotHold_namesTheColumn() {
        try (VectorSchemaRoot batch = batch(9);
                VectorSchemaRoot wide = VectorSchemaRoot.create(
                        new Schema(List.of(Field.nullable("huge", new ArrowType.Decimal(70, 0, 256)))), allocator)) {
            assertThatThrownBy(() -> DeviceTable.upload(WORKSPACE, batch))
                    .hasMessageContainingAll("'segment'", "dictionary 7");
            assertThatThrownBy(() -> DeviceTable.upload(WORKSPACE, wide))
                    .hasMessageContainingAll("'huge'", "128-bit decimals");
            batch.getVector("small").setNull(4);
            assertThatThrownBy(() -> DeviceTable.upload(WORKSPACE, batch, dictionaries))
                    .hasMessageContainingAll("'small'", "1 nulls", "not nullable");
        }
    }
}
