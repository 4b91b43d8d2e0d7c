package dev.kiln.app.auth;

import com.google.common.base.Throwables;
import com.google.common.hash.Hashing;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.FingerprintTrustManagerFactory;
import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/** TLS for both ports, and the caller that a client's certificate stands for. */
@Singleton
public final class Tls implements HttpServerOptionsCustomizer {
    private final List<String> problems = new ArrayList<>();
    private @Nullable PemKeyCertOptions own;
    private @Nullable PemTrustOptions clients;
    private @Nullable TrustManagerFactory self;
    private @Nullable SslContextBuilder grpc;

    Tls(ServerSettings settings, Vertx vertx) {
        if (settings.tlsCertificate.isPresent() != settings.tlsKey.isPresent()) {
            problems.add("kiln.tls-certificate and kiln.tls-key go together");
        } else if (settings.tlsCertificate.isPresent()) {
            loadOwn(settings.tlsCertificate.orElseThrow(), settings.tlsKey.orElseThrow(), vertx);
            settings.tlsClientCa.ifPresent(file -> loadClients(file, vertx));
        } else if (settings.tlsClientCa.isPresent()) {
            problems.add("kiln.tls-client-ca needs kiln.tls-certificate and kiln.tls-key");
        }
    }

    private void loadOwn(Path certificateFile, Path keyFile, Vertx vertx) {
        try {
            var pem =
                    new PemKeyCertOptions().setCertValue(read(certificateFile)).setKeyValue(read(keyFile));
            KeyStore store = pem.loadKeyStore(vertx);
            String alias = store.aliases().nextElement();
            Certificate certificate = store.getCertificate(alias);
            checkPair(pem.getKeyManagerFactory(vertx), certificate.getPublicKey());
            self = FingerprintTrustManagerFactory.builder("SHA-256")
                    .fingerprints(
                            Hashing.sha256().hashBytes(certificate.getEncoded()).toString())
                    .build();
            grpc = SslContextBuilder.forServer(pem.getKeyManagerFactory(vertx));
            own = pem;
        } catch (Exception e) {
            problems.add("kiln.tls-certificate and kiln.tls-key must be a PEM certificate and its unencrypted key: "
                    + Throwables.getRootCause(e));
        }
    }

    /** Otherwise the server would start, and fail every handshake. */
    private static void checkPair(KeyManagerFactory keys, PublicKey certified) throws GeneralSecurityException {
        X509KeyManager manager = (X509KeyManager) keys.getKeyManagers()[0];
        PrivateKey key = manager.getPrivateKey(manager.chooseServerAlias(certified.getAlgorithm(), null, null));
        Signature signature =
                Signature.getInstance(certified.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        if (!signature.verify(signed)) {
            throw new GeneralSecurityException("the key is not the certificate's");
        }
    }

    private void loadClients(Path file, Vertx vertx) {
        try {
            var pem = new PemTrustOptions().addCertValue(read(file));
            TrustManagerFactory trust = pem.getTrustManagerFactory(vertx);
            if (grpc != null) {
                grpc.trustManager(trust).clientAuth(io.netty.handler.ssl.ClientAuth.OPTIONAL);
            }
            clients = pem;
        } catch (Exception e) {
            problems.add("kiln.tls-client-ca must be PEM certificates: " + Throwables.getRootCause(e));
        }
    }

    private static Buffer read(Path file) throws IOException {
        return Buffer.buffer(Files.readAllBytes(file));
    }

    List<String> problems() {
        return problems;
    }

    /** If the ports have TLS, what trusts this server's certificate and no other. */
    public Optional<TrustManagerFactory> self() {
        return Optional.ofNullable(self);
    }

    /** What {@link #customizeHttpServer} does, for the other port. */
    public Optional<SslContext> forGrpc() {
        try {
            return grpc == null
                    ? Optional.empty()
                    : Optional.of(
                            GrpcSslContexts.configure(grpc, SslProvider.JDK).build());
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A handshake may go without a client's certificate, since probes of health have none. A call may not. */
    @Override
    public void customizeHttpServer(HttpServerOptions options) {
        if (own != null) {
            options.setSsl(true).setUseAlpn(true).setKeyCertOptions(own);
        }
        if (clients != null) {
            options.setTrustOptions(clients).setClientAuth(ClientAuth.REQUEST);
        }
    }

    /** The handshake has checked the certificate. It has both rights, unless its organizational units name some. */
    static Identity identify(@Nullable SSLSession session) {
        try {
            if (session == null) {
                throw new SSLPeerUnverifiedException("no TLS");
            }
            String subject = session.getPeerPrincipal().getName();
            if (subject.isEmpty()) {
                throw Identity.refusal("the client's certificate has no subject");
            }
            List<String> units = new ArrayList<>();
            for (Rdn part : new LdapName(subject).getRdns()) {
                Attribute unit = part.toAttributes().get("OU");
                for (int i = 0; unit != null && i < unit.size(); i++) {
                    units.add(String.valueOf(unit.get(i)));
                }
            }
            Set<Right> named = Right.among(units);
            return new Identity(new Caller("certificate:" + subject), named.isEmpty() ? Identity.ALL_RIGHTS : named);
        } catch (SSLPeerUnverifiedException | NamingException e) {
            throw Identity.refusal("this server needs a client certificate from its certificate authority");
        }
    }
}
