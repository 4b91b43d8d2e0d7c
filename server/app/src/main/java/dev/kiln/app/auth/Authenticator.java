package dev.kiln.app.auth;

import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLSession;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Decides who a call is from, and whether that caller may make it. Until {@link #start} has succeeded, nobody may. */
@Singleton
public final class Authenticator {
    private static final Logger LOG = Logger.getLogger(Authenticator.class);
    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");
    private static final int SECRET_BYTES = 32;

    private static final Identity ANYONE = new Identity(Caller.ANONYMOUS, Identity.ALL_RIGHTS);
    private static final Identity SERVER = new Identity(new Caller("server"), Identity.ALL_RIGHTS);

    private final ServerSettings settings;
    private final Tls tls;
    private final OidcTokens oidc;
    private final boolean needsCertificate;
    private final boolean takesTokens;
    private volatile @Nullable TokensFile tokens;
    private volatile @Nullable String ownTokenDigest;
    private volatile boolean started;

    Authenticator(ServerSettings settings, Tls tls, OidcTokens oidc) {
        this.settings = settings;
        this.tls = tls;
        this.oidc = oidc;
        needsCertificate = settings.tlsClientCa.isPresent();
        takesTokens = settings.tokensFile.isPresent() || settings.oidcIssuer.isPresent();
    }

    /** Reads the credentials, and gives one line for each bad setting. */
    public List<String> start() {
        List<String> problems = new ArrayList<>(tls.problems());
        problems.addAll(OidcTokens.problems(settings));
        if (settings.tokensFile.isPresent()) {
            Path file = settings.tokensFile.orElseThrow();
            try {
                tokens = new TokensFile(file);
            } catch (IOException e) {
                problems.add("kiln.tokens-file is '" + file + "': "
                        + (e instanceof FileSystemException ? "it cannot be read" : e.getMessage()));
            }
        }
        if (!isOnLoopback()) {
            checkExposure(problems);
        }
        started = problems.isEmpty();
        return problems;
    }

    private void checkExposure(List<String> problems) {
        if (!isOn() && !settings.allowAnyoneToRunCode) {
            problems.add(
                    "kiln.host is " + settings.host + ", where anyone could run native code here. Set"
                            + " kiln.tokens-file, kiln.oidc-issuer or kiln.tls-client-ca, or else kiln.allow-anyone-to-run-code=true");
        } else if (!isOn()) {
            LOG.warnf("Whoever can reach %s can run native code here.", settings.host);
        } else if (tls.self().isEmpty()) {
            LOG.warn("Tokens cross the network in the clear, unless something in front of Kiln adds TLS.");
        }
    }

    public boolean isOnLoopback() {
        return LoopbackGuard.isLoopback(settings.host);
    }

    /** Whether callers must say who they are. */
    public boolean isOn() {
        return needsCertificate || takesTokens;
    }

    /** Runs {@code calls} with an Authorization header that is good only meanwhile, for the server to call itself. */
    public void asServer(Consumer<String> calls) {
        byte[] secret = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(secret);
        String token = HexFormat.of().formatHex(secret);
        ownTokenDigest = Tokens.digest(token);
        try {
            calls.accept("Bearer " + token);
        } finally {
            ownTokenDigest = null;
        }
    }

    /**
     * The caller, or a {@link Failure}. It is complete at once, unless an OIDC issuer must be asked.
     *
     * @param right null if any caller may make the call
     * @param authorization the header of that name
     */
    public CompletableFuture<Caller> admit(
            @Nullable Right right, @Nullable String authorization, @Nullable SSLSession session) {
        try {
            return identify(authorization, session).thenApply(identity -> {
                if (right != null && !identity.rights().contains(right)) {
                    throw new Failure(
                            Reason.RIGHT_MISSING,
                            "the caller '" + identity.caller().name() + "' lacks the right to " + right + " (kiln."
                                    + right + ")");
                }
                return identity.caller();
            });
        } catch (Failure refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    private CompletableFuture<Identity> identify(@Nullable String authorization, @Nullable SSLSession session) {
        if (!started) {
            throw new Failure(Reason.SERVER_UNAVAILABLE, "the server is starting");
        }
        if (!isOn()) {
            return CompletableFuture.completedFuture(ANYONE);
        }
        Matcher bearer = BEARER.matcher(Objects.requireNonNullElse(authorization, ""));
        String own = ownTokenDigest;
        if (own != null && bearer.matches() && Tokens.digest(bearer.group(1)).equals(own)) {
            return CompletableFuture.completedFuture(SERVER);
        }
        if (needsCertificate) {
            Identity certified = Tls.identify(session);
            if (!takesTokens) {
                return CompletableFuture.completedFuture(certified);
            }
        }
        if (!bearer.matches()) {
            throw Identity.refusal("send the header 'Authorization: Bearer TOKEN'");
        }
        return identify(bearer.group(1));
    }

    private CompletableFuture<Identity> identify(String token) {
        Optional<Identity> known = Optional.ofNullable(tokens).flatMap(file -> file.find(token));
        if (known.isEmpty() && settings.oidcIssuer.isPresent()) {
            return oidc.identify(token);
        }
        return CompletableFuture.completedFuture(
                known.orElseThrow(() -> Identity.refusal("the bearer token is not one of this server's")));
    }
}
