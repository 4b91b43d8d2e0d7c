package dev.kiln.app.auth;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.quarkus.oidc.AccessTokenCredential;
import io.quarkus.oidc.Oidc;
import io.quarkus.oidc.OidcTenantConfig;
import io.quarkus.oidc.TenantIdentityProvider;
import io.quarkus.security.AuthenticationFailedException;
import io.quarkus.security.identity.SecurityIdentity;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.eclipse.microprofile.jwt.JsonWebToken;
import org.jboss.logging.Logger;

/** Has Quarkus check a signed access token. Its HTTP policies would not cover the gRPC port, so both ports ask here. */
@Singleton
final class OidcTokens {
    private static final Logger LOG = Logger.getLogger(OidcTokens.class);
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final TenantIdentityProvider provider;

    OidcTokens(TenantIdentityProvider provider) {
        this.provider = provider;
    }

    /** With unsound settings there is no tenant, so that the server lives to name them. */
    static void configure(@Observes Oidc oidc, ServerSettings settings) {
        if (settings.oidcIssuer.isEmpty() || !problems(settings).isEmpty()) {
            oidc.create(OidcTenantConfig.builder().disableTenant().build());
            return;
        }
        oidc.create(OidcTenantConfig.authServerUrl(settings.oidcIssuer.orElseThrow())
                .token()
                .audience(settings.oidcAudience.orElseThrow())
                .subjectRequired()
                .issuedAtRequired(false)
                .allowJwtIntrospection(false)
                .allowOpaqueTokenIntrospection(false)
                .end()
                .build());
    }

    static List<String> problems(ServerSettings settings) {
        if (settings.oidcIssuer.isPresent() != settings.oidcAudience.isPresent()) {
            return List.of("kiln.oidc-issuer and kiln.oidc-audience go together");
        }
        return settings.oidcIssuer.filter(url -> !url.matches("https?://[\\w.:\\[\\]-]+(/[\\w./~%-]*)?")).stream()
                .map(url -> "kiln.oidc-issuer is '" + url + "', which is not an http or https URL")
                .toList();
    }

    CompletableFuture<Identity> identify(String token) {
        return Uni.createFrom()
                .<SecurityIdentity>deferred(() -> provider.authenticate(new AccessTokenCredential(token)))
                .ifNoItem()
                .after(PATIENCE)
                .fail()
                .map(OidcTokens::identity)
                .onFailure()
                .transform(OidcTokens::failure)
                .subscribeAsCompletionStage();
    }

    private static Identity identity(SecurityIdentity checked) {
        JsonWebToken token = (JsonWebToken) checked.getPrincipal();
        Set<String> granted = new HashSet<>(checked.getRoles());
        if (token.getClaim("scope") instanceof String scopes) {
            Splitter.on(' ').split(scopes).forEach(granted::add);
        }
        return new Identity(new Caller("oidc:" + token.getSubject()), Right.among(granted));
    }

    private static Failure failure(Throwable problem) {
        if (problem instanceof AuthenticationFailedException) {
            return Identity.refusal(
                    "the bearer token is unknown, has expired, or is not from this server's issuer for its audience");
        }
        LOG.warnf("Cannot check a token with kiln.oidc-issuer: %s", Throwables.getRootCause(problem));
        return new Failure(Reason.SERVER_UNAVAILABLE, "the server cannot reach its OIDC issuer to check the token");
    }
}
