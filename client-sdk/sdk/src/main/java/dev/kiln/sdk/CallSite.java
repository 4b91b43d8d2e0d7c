package dev.kiln.sdk;

import dev.kiln.v1.Location;
import java.lang.StackWalker.StackFrame;
import java.util.Objects;

/** Finds the line of the user's code that called the SDK. */
final class CallSite {
    private static final String SDK = CallSite.class.getPackageName();
    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private CallSite() {}

    static Location find() {
        return WALKER.walk(frames -> frames.filter(CallSite::isUsers).findFirst())
                .map(frame -> Location.newBuilder()
                        .setFile(Objects.requireNonNullElse(frame.getFileName(), frame.getClassName()))
                        .setLine(Math.max(frame.getLineNumber(), 0))
                        .build())
                .orElse(Location.getDefaultInstance());
    }

    /** " at File.java:12", or nothing if the place is unknown. */
    static String describe(Location location) {
        return location.getFile().isEmpty() ? "" : " at " + location.getFile() + ":" + location.getLine();
    }

    private static boolean isUsers(StackFrame frame) {
        String name = frame.getDeclaringClass().getPackageName();
        return !name.equals(SDK) && !name.startsWith(SDK + ".dialect.") && !name.startsWith("java.");
    }
}
