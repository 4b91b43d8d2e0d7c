package dev.kiln.compiler.parallel;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.contraction.Term;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The loads of a loop whose iterations each read a small window, with any inner loops unrolled. */
final class Taps {
    /**
     * A load, alone or in the branch of a mask.
     *
     * @param site the values of the inner loops' indices
     */
    record Tap(Term term, Map<Value, Long> site) {}

    private final Indices indices;
    private final Map<Operation, Term> terms = new HashMap<>();
    private final List<Tap> taps = new ArrayList<>();
    private final List<Access> accesses;
    private final Map<Value, Optional<Indices.Affine>> forms = new HashMap<>();
    private final int most;
    private int work;

    private Taps(Indices indices, int most) {
        this.indices = indices;
        this.most = most;
        accesses = Access.within(indices.loop().op());
    }

    /** Empty unless the loop has at most so many, and nothing else but arithmetic and the stores of its own elements. */
    static Optional<Taps> of(Indices indices, int most) {
        ParallelLoop loop = indices.loop();
        var taps = new Taps(indices, most);
        return Optional.of(taps)
                .filter(_ -> taps.hasSumOfIndices()
                        && loop.ranges().stream().allMatch(range -> Constants.is(range.step(), 1))
                        && taps.gather(loop.body(), Map.of())
                        && loop.indices().stream().anyMatch(taps::slidesAlong)
                        && indices.separatesIterations()
                        && taps.storesLast());
    }

    /** A quick test, which most loops fail. */
    private boolean hasSumOfIndices() {
        return accesses.stream()
                .flatMap(access -> access.indices().stream())
                .anyMatch(index ->
                        index.definition().isPresent() && indices.loop().op().defines(index));
    }

    private boolean gather(List<Operation> ops, Map<Value, Long> site) {
        for (Operation op : ops) {
            Optional<InnerLoop> inner = InnerLoop.of(op, most);
            boolean isKnown = inner.isPresent()
                    ? inner.get().sites().stream()
                            .allMatch(own -> gather(inner.get().body(), join(site, own)))
                    : (Traps.isHarmless(op) || addTap(op, site) || isPlainStore(op));
            work += op.results().stream()
                            .allMatch(result -> result.type().isIndex()
                                    || result.type().toString().equals("i1"))
                    ? 0
                    : 1;
            if (!isKnown || taps.size() > most) {
                return false;
            }
        }
        return true;
    }

    private boolean addTap(Operation op, Map<Value, Long> site) {
        List<Value> variables = Stream.concat(indices.loop().indices().stream(), site.keySet().stream())
                .toList();
        Optional<Term> term = Optional.ofNullable(terms.get(op))
                .or(() -> Optional.of(op)
                        .filter(_ ->
                                op.results().size() == 1 && op.walk().stream().allMatch(Repeats::onlyComputes))
                        .flatMap(_ -> Term.of(indices, op.result(), variables))
                        .filter(found -> !found.hasPrologue(op.result())
                                && found.load().indices().stream()
                                        .allMatch(index -> form(index).isPresent())));
        term.ifPresent(found -> {
            terms.put(op, found);
            taps.add(new Tap(found, site));
        });
        return term.isPresent();
    }

    private boolean isPlainStore(Operation op) {
        ParallelLoop loop = indices.loop();
        return Access.ofElement(op, loop)
                .filter(store -> store.isStore()
                        && op.block().equals(loop.op().body())
                        && store.indices().stream().allMatch(index -> indices.isAffine(index, loop.indices())))
                .isPresent();
    }

    /** Whether each stored memref is reached at just one element, and not after its store. */
    private boolean storesLast() {
        return accesses.stream().filter(Access::isStore).allMatch(store -> {
            List<Access> own = accesses.stream()
                    .filter(access -> access.memref().equals(store.memref()))
                    .toList();
            return own.getLast().equals(store) && own.stream().allMatch(access -> indices.areEqual(access, store));
        });
    }

    Indices indices() {
        return indices;
    }

    List<Access> accesses() {
        return accesses;
    }

    /** About how many ops an iteration has, beside those for its indices. */
    int work() {
        return work;
    }

    Optional<Term> termOf(Operation op) {
        return Optional.ofNullable(terms.get(op));
    }

    boolean isStored(Value memref) {
        return accesses.stream()
                .anyMatch(access -> access.isStore() && access.memref().equals(memref));
    }

    boolean masksAlong(Value index) {
        return terms.values().stream().anyMatch(term -> term.masksAlong(indices, index));
    }

    /** Whether an iteration reads one memref at several places along a dimension that moves with this index. */
    boolean slidesAlong(Value index) {
        var seen = new HashMap<List<Object>, Object>();
        for (Tap tap : taps) {
            List<Value> place = tap.term.load().indices();
            for (int i = 0; i < place.size(); i++) {
                if (indices.sources(place.get(i)).contains(index)) {
                    Object own = key(place.get(i), tap.site);
                    if (!seen.computeIfAbsent(List.of(tap.term.load().memref(), i), _ -> own)
                            .equals(own)) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    /** How many loads some iterations need together. Each is given by its indices' distances from the first one's. */
    int distinct(List<Map<Value, Long>> iterations) {
        return (int) iterations.stream()
                .flatMap(iteration -> taps.stream().map(tap -> key(tap.term, join(iteration, tap.site))))
                .distinct()
                .count();
    }

    /** It is equal for loads that give the same value. */
    Object key(Term term, Map<Value, Long> site) {
        return List.of(
                term.load().memref(),
                term.load().indices().stream().map(index -> key(index, site)).toList(),
                term.mask().map(mask -> List.of(key(mask.condition(), site), mask.padding())));
    }

    private Object key(Value value, Map<Value, Long> site) {
        Optional<Indices.Affine> affine = form(value);
        if (affine.isPresent()) {
            var weights = new HashMap<>(affine.get().weights());
            Linear base = affine.get().base();
            for (Map.Entry<Value, Linear> weight : weights.entrySet()) {
                base = base.plus(weight.getValue().times(site.getOrDefault(weight.getKey(), 0L)));
            }
            weights.keySet().retainAll(indices.loop().indices());
            return List.of(weights, base);
        }
        return value.definition()
                .filter(_ -> indices.loop().op().defines(value))
                .<Object>map(op -> List.of(
                        value,
                        op.operands().stream()
                                .map(operand -> key(operand, site))
                                .toList()))
                .orElse(value);
    }

    private Optional<Indices.Affine> form(Value value) {
        return forms.computeIfAbsent(value, _ -> value.type().isIndex() ? indices.affine(value) : Optional.empty());
    }

    /** All ways to give each variable a number below its count; the last moves fastest. */
    static List<Map<Value, Long>> sites(List<Value> variables, List<Integer> counts) {
        List<Map<Value, Long>> sites = List.of(Map.of());
        for (int i = 0; i < variables.size(); i++) {
            Value variable = variables.get(i);
            int count = counts.get(i);
            sites = sites.stream()
                    .flatMap(site ->
                            LongStream.range(0, count).mapToObj(number -> join(site, Map.of(variable, number))))
                    .toList();
        }
        return sites;
    }

    static Map<Value, Long> join(Map<Value, Long> site, Map<Value, Long> more) {
        var both = new HashMap<>(site);
        both.putAll(more);
        return both;
    }
}
