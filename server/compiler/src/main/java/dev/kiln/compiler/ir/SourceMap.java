package dev.kiln.compiler.ir;

import dev.kiln.mlir.Location.Place;
import dev.kiln.mlir.Operation;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Diagnostic.Severity;
import dev.kiln.v1.Location;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Leads from a place in the IR back to the op or the line that the user wrote. */
public final class SourceMap {
    /** The file name of places in a program's text. */
    public static final String TEXT = "<input>";

    /** An op that came as a message is at a line of this file: its position in {@link #messageOps}. */
    private static final String MESSAGES = "<messages>";

    private static final Pattern OP_IN_MESSAGE = Pattern.compile("^(?:custom op )?'(\\w+\\.[\\w.]+)'");

    /** The parser gives these the place of the op that they end. */
    private static final Pattern IMPLIED_TERMINATOR = Pattern.compile(".*\\.(yield|reduce|in_parallel)");

    private final List<Map.Entry<dev.kiln.mlir.Location, String>> unresolved = new ArrayList<>();
    private final List<Diagnostic> messageOps = new ArrayList<>();
    private final Map<Place, String> originalNames = new HashMap<>();

    /** The place for an op that came as a message, and that {@code site} describes. */
    public Place add(Diagnostic site) {
        messageOps.add(site);
        return new Place(MESSAGES, messageOps.size() - 1, 0);
    }

    /** Whether the program came as messages. */
    public boolean hasMessages() {
        return !messageOps.isEmpty();
    }

    /** Has the ops that this one is lowered to speak in its name, unless ops of other names share its place. */
    void remember(Operation op) {
        unresolved.add(Map.entry(op.location(), op.name()));
    }

    /** Most compiles never ask, so places are read only now. */
    private String originalName(Place place) {
        for (var op : unresolved) {
            if (!IMPLIED_TERMINATOR.matcher(op.getValue()).matches()) {
                originalNames.merge(op.getKey().place(), op.getValue(), (one, other) -> one.equals(other) ? one : "");
            }
        }
        unresolved.clear();
        return originalNames.getOrDefault(place, "");
    }

    /** A diagnostic that says which op this is, and nothing else yet. */
    public Diagnostic site(Operation op) {
        Diagnostic.Builder site = site(op.location().place());
        return (site.getOpName().isEmpty() ? site.setOpName(op.name()) : site).build();
    }

    private Diagnostic.Builder site(Place place) {
        if (place.file().equals(MESSAGES) && place.line() >= 0 && place.line() < messageOps.size()) {
            return messageOps.get(place.line()).toBuilder();
        }
        Diagnostic.Builder site = Diagnostic.newBuilder().setOpName(originalName(place));
        if (place.line() != 0) {
            site.setLocation(Location.newBuilder()
                    .setFile(place.file())
                    .setLine(place.line())
                    .setColumn(place.column()));
        }
        return site;
    }

    /** Where the user made {@code op}, for a program that leaves the server. */
    public Place origin(Operation op) {
        Location at = site(op.location().place()).getLocation();
        return new Place(at.getFile(), at.getLine(), at.getColumn());
    }

    /** One of MLIR's diagnostics, in the user's terms. */
    public Diagnostic translate(dev.kiln.mlir.Diagnostic said) {
        Diagnostic.Builder diagnostic = site(said.place()).setMessage(said.message());
        Matcher named = OP_IN_MESSAGE.matcher(said.message());
        if (diagnostic.getOpName().isEmpty() && named.find()) {
            diagnostic.setOpName(named.group(1));
        }
        said.notes().forEach(note -> diagnostic.addNotes(translate(note)));
        return diagnostic
                .setSeverity(
                        switch (said.severity()) {
                            case ERROR -> Severity.SEVERITY_ERROR;
                            case WARNING -> Severity.SEVERITY_WARNING;
                            case REMARK -> Severity.SEVERITY_REMARK;
                            case NOTE -> Severity.SEVERITY_NOTE;
                        })
                .build();
    }
}
