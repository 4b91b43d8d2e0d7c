package dev.kiln.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;

/** An OpenID Connect issuer on loopback: its description, its key, and the tokens that it signs. */
final class Issuer implements AutoCloseable {
    private final KeyPair keys;
    private final HttpServer http;

    /** It answers 503 until this is set. */
    volatile boolean up;

    Issuer() throws IOException, GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        keys = generator.generateKeyPair();
        RSAPublicKey key = (RSAPublicKey) keys.getPublic();
        http = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        serve("/.well-known/openid-configuration", "{'issuer':'%1$s','jwks_uri':'%1$s/keys'}".formatted(url()));
        serve(
                "/keys",
                "{'keys':[{'kty':'RSA','kid':'1','n':'%s','e':'%s'}]}"
                        .formatted(
                                encode(key.getModulus().toByteArray()),
                                encode(key.getPublicExponent().toByteArray())));
        http.start();
    }

    String url() {
        return "http://127.0.0.1:" + http.getAddress().getPort();
    }

    /** A token with these claims, as JSON in single quotes. */
    String sign(String claims) throws GeneralSecurityException {
        String signed = encode(json("{'alg':'RS256','kid':'1'}")) + "." + encode(json(claims));
        Signature signature = Signature.getInstance("SHA256withRSA");
        signature.initSign(keys.getPrivate());
        signature.update(signed.getBytes(UTF_8));
        return signed + "." + encode(signature.sign());
    }

    static byte[] json(String singleQuoted) {
        return singleQuoted.replace('\'', '"').getBytes(UTF_8);
    }

    static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private void serve(String path, String document) {
        http.createContext(path, exchange -> {
            try (exchange) {
                exchange.getResponseHeaders().add("Content-Type", "application/json");
                exchange.sendResponseHeaders(up ? 200 : 503, 0);
                exchange.getResponseBody().write(json(document));
            }
        });
    }

    @Override
    public void close() {
        http.stop(0);
    }
}
