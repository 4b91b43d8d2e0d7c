package dev.kiln.engine.caller;

import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** What a caller may do, beyond verifying a program and asking what the server offers. */
public enum Right {
    /** Compile and Convert. */
    COMPILE,
    /** Run and OpenWorkspace, with the compiling that they need. */
    RUN;

    /** The rights among an OIDC token's scopes and roles, or a certificate's organizational units. */
    public static Set<Right> among(Collection<String> names) {
        return Arrays.stream(values())
                .filter(right -> names.contains("kiln." + right))
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
