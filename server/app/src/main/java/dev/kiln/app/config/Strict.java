package dev.kiln.app.config;

import java.util.Locale;
import org.eclipse.microprofile.config.spi.Converter;

/** Converters for values that the standard ones let through. The error of one that throws names the setting. */
public final class Strict {
    private Strict() {}

    /** The standard converter takes any word that it does not know for false. */
    public static final class Flag implements Converter<Boolean> {
        @Override
        public Boolean convert(String value) {
            return switch (value.strip().toLowerCase(Locale.ROOT)) {
                case "true", "yes", "on", "1" -> true;
                case "false", "no", "off", "0" -> false;
                default -> throw new IllegalArgumentException("it must be true or false");
            };
        }
    }

    /** The ports are opened before {@link SettingsCheck} runs. */
    public static final class Port implements Converter<Integer> {
        private static final int HIGHEST = 65535;

        @Override
        public Integer convert(String value) {
            int port = Integer.parseInt(value.strip());
            if (port < 0 || port > HIGHEST) {
                throw new IllegalArgumentException("it must be from 0 to " + HIGHEST);
            }
            return port;
        }
    }
}
