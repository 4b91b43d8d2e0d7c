package dev.kiln.deploy;

import static dev.kiln.deploy.Commands.run;

import com.google.common.base.Supplier;
import com.google.common.base.Suppliers;
import dev.kiln.testing.TestServer;
import java.nio.file.Path;
import java.util.Map;

/** What several tests need, made once in the build's directory. */
final class Fixtures {
    private static final Supplier<Path> BUNDLE = Suppliers.memoize(() -> {
        Path bundle = fresh("bundle").resolve("kiln");
        run("scripts/bundle/gather", bundle);
        return bundle;
    });

    private static final Supplier<Path> SECRETS = Suppliers.memoize(() -> {
        Path secrets = fresh("secrets");
        run("scripts/make-secrets", secrets);
        return secrets;
    });

    private Fixtures() {}

    /** An empty directory, which the JVMs that run other tests meanwhile do not use. */
    static Path fresh(String name) {
        Path directory = TestServer.root()
                .resolve("integration-tests/target/deploy", System.getProperty("kiln.fork", "alone"), name);
        run("rm", "-rf", "--one-file-system", directory);
        run("mkdir", "-p", directory);
        return directory;
    }

    /** The bundle, as it is once unpacked. */
    static Path bundle() {
        return BUNDLE.get();
    }

    static Path secrets() {
        return SECRETS.get();
    }

    /** The settings for a token and TLS, for a server that sees the secrets in this directory. */
    static Map<String, String> secured(Object directory) {
        return Map.of(
                "KILN_TOKENS_FILE", directory + "/tokens",
                "KILN_TLS_CERTIFICATE", directory + "/tls.crt",
                "KILN_TLS_KEY", directory + "/tls.key");
    }
}
