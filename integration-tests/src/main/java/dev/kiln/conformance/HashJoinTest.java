package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Columns.longs;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.i8;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Rows;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.dialect.kiln.JoinKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HashJoinTest extends OnRows {
    private static final Program BUILD = function(f -> {
        Value key = column(f, i64);
        return f.rows(key.size())
                .where(i -> i.notEqualTo(1))
                .hashTableInto(column(f, i64), i -> List.of(key.at(i), key.at(i).to(i8)));
    });

    private static Program probe(JoinKind kind) {
        return function(f -> {
            Value key = column(f, i64);
            return f.rows(key.size())
                    .where(i -> i.notEqualTo(2))
                    .join(
                            kind,
                            column(f, i64),
                            i -> List.of(key.at(i), key.at(i).to(i8)),
                            List::of)
                    .into(column(f, index), column(f, index));
        });
    }

    @ParameterizedTest
    @CsvSource({"0, 5, ANY", "5, 0, ANY", "60, 90, EQUAL", "40, 1537, EXTREME", "300, 700, SKEWED", "2500, 3000, ANY"})
    void join_eachKindWithRepeatedKeys_matchesJava(int built, int probed, Columns.Spread spread) {
        long[] build = spread.keys(random, built);
        long[] probe = spread.keys(random, probed);
        IntStream.range(0, Math.min(built, probed) / 2).forEach(i -> probe[2 * i] = build[i]);
        List<Tensor> tables = runBoth(BUILD, Tensor.of(build), poisoned("i64", 4 + 5L * built)).stream()
                .map(result -> result.argument(1))
                .toList();

        for (JoinKind kind : JoinKind.values()) {
            List<List<Long>> expected = join(kind, build, probe);
            int room = expected.size() + 1;
            for (RunResult result : runBoth(
                    probe(kind),
                    Tensor.of(probe),
                    kind == JoinKind.LEFT ? tables.getLast() : tables.getFirst(),
                    poisoned("index", room),
                    poisoned("index", room))) {
                long[] rows = result.argument(2).toLongArray();
                long[] matches = result.argument(3).toLongArray();
                assertThat(result.result(0).toLong()).isEqualTo(expected.size());
                assertThat(rows).isEqualTo(longs(expected.stream().mapToLong(List::getFirst), room));
                Set<List<Long>> pairs = IntStream.range(0, expected.size())
                        .mapToObj(i -> List.of(rows[i], matches[i]))
                        .collect(Collectors.toSet());
                assertThat(pairs).hasSameSizeAs(expected);
                assertThat(new HashSet<>(kind == JoinKind.SEMI ? join(JoinKind.INNER, build, probe) : expected)
                                .containsAll(pairs))
                        .isTrue();
            }
        }
    }

    private static List<List<Long>> join(JoinKind kind, long[] build, long[] probe) {
        var pairs = new ArrayList<List<Long>>();
        IntStream.range(0, probe.length).filter(i -> i != 2).forEach(i -> {
            List<Long> matches = IntStream.range(0, build.length)
                    .filter(j -> j != 1 && build[j] == probe[i])
                    .mapToObj(j -> (long) j)
                    .toList();
            List<Long> none = matches.isEmpty() ? List.of(-1L) : List.of();
            List<Long> given = switch (kind) {
                case INNER -> matches;
                case LEFT -> matches.isEmpty() ? none : matches;
                case SEMI -> matches.stream().limit(1).toList();
                case ANTI -> none;
            };
            given.forEach(match -> pairs.add(List.of((long) i, match)));
        });
        return pairs;
    }

    @Test
    void table_inAWorkspace_isRefusedUntilBuiltAndThenKept() {
        try (Workspace workspace = Kiln.CLIENT.open(device)) {
            DeviceBuffer keys = workspace.upload(Tensor.of(new long[] {7, 7, 9, 7}));
            DeviceBuffer small = workspace.allocate(i64, 10);
            DeviceBuffer rows = workspace.upload(poisoned("index", 3));
            DeviceBuffer matches = workspace.allocate(index, 3);
            Program inner = probe(JoinKind.INNER);

            long needed = workspace.run(BUILD, keys, small).result(0).toLong();
            refused(
                    "PROGRAM_FAILED",
                    () -> workspace.run(inner, keys, small, rows, matches),
                    "kiln.hash_join",
                    "keys of [i64, i8]",
                    "large enough");
            DeviceBuffer table = workspace.allocate(i64, needed);
            workspace.run(BUILD, keys, table);

            assertThat(needed).isEqualTo(24);
            assertThat(workspace
                            .run(inner, keys, table, rows, matches)
                            .result(0)
                            .toLong())
                    .isEqualTo(6);
            assertThat(rows.download().toLongArray()).containsExactly(0, 0, 1);
            assertThat(workspace.run(inner, keys, table, rows, matches).transferredBytes())
                    .isLessThan(Long.BYTES * needed);
        }
    }

    @Test
    void join_tableOfOtherKeys_isAnError() {
        Program program = function(f -> {
            Value key = column(f, i64);
            Rows rows = f.rows(key.size());
            return rows.join(
                            JoinKind.SEMI,
                            rows.hashTable(i -> List.of(key.at(i))),
                            i -> List.of(key.at(i).to(i32)),
                            (i, _) -> List.of(i))
                    .into(column(f, index));
        });

        refused(
                "PROGRAM_FAILED",
                () -> run(program, Tensor.of(new long[] {1}), poisoned("index", 1)),
                "keys of [i32]",
                "HashJoinTest.java");
    }
}
