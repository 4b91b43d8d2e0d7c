package dev.kiln.sdk;

import dev.kiln.v1.Location;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** What a builder collects and its op then owns. Results, successors and regions are keyed by their fields' order. */
final class OpFields {
    final String name;
    final boolean isolated;
    final boolean terminator;
    Location location = CallSite.find();

    final Map<String, Attribute> attributes = new LinkedHashMap<>();
    final Map<String, List<Value>> operands = new LinkedHashMap<>();
    final Map<String, List<Integer>> groupSizes = new LinkedHashMap<>();

    /** Operands given as numbers, which become constants when the op is added. */
    final Map<String, Long> indexOperands = new LinkedHashMap<>();

    final NavigableMap<Integer, List<Value>> results = new TreeMap<>();
    final NavigableMap<Integer, List<Block>> successors = new TreeMap<>();
    final NavigableMap<Integer, List<Consumer<Block>>> bodies = new TreeMap<>();

    OpFields(String name, boolean isolated, boolean terminator) {
        this.name = name;
        this.isolated = isolated;
        this.terminator = terminator;
    }

    @Override
    public String toString() {
        return "'" + name + "' at " + CallSite.describe(location);
    }
}
