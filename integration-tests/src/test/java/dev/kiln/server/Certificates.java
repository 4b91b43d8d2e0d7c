package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Certificates for one test, made by the JDK's keytool. */
public record Certificates(Path directory) {
    private static final String PASSWORD = "for-a-test";

    /** Makes NAME.crt and NAME.key, signed by {@code signer}, or by itself if that is empty. */
    public void make(String name, String subject, String signer) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/keytool",
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keyalg",
                "EC"));
        command.addAll(
                List.of("-alias", name, "-dname", subject, "-keystore", store().toString(), "-storepass", PASSWORD));
        command.addAll(signer.isEmpty() ? List.of("-ext", "bc:c") : List.of("-signer", signer));
        command.addAll(List.of("-ext", "san=ip:127.0.0.1"));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String said = keytool.inputReader().readAllAsString();
        assertThat(keytool.waitFor()).as(said).isZero();
        KeyStore keys = load();
        Files.writeString(
                certificate(name), pem("CERTIFICATE", keys.getCertificate(name).getEncoded()));
        Files.writeString(
                key(name),
                pem("PRIVATE KEY", keys.getKey(name, PASSWORD.toCharArray()).getEncoded()));
    }

    public Path certificate(String name) {
        return directory.resolve(name + ".crt");
    }

    public Path key(String name) {
        return directory.resolve(name + ".key");
    }

    /** A client that trusts one certificate, and shows another unless {@code own} is empty. */
    HttpClient https(String trusted, String own) throws Exception {
        return HttpClient.newBuilder().sslContext(context(trusted, own)).build();
    }

    /** The same for either side of a connection. */
    public SSLContext context(String trusted, String own) throws Exception {
        KeyStore all = load();
        KeyStore chosen = KeyStore.getInstance("PKCS12");
        chosen.load(null, null);
        chosen.setCertificateEntry("trusted", all.getCertificate(trusted));
        char[] password = PASSWORD.toCharArray();
        if (!own.isEmpty()) {
            Certificate[] chain = all.getCertificateChain(own);
            chosen.setKeyEntry(own, all.getKey(own, password), password, chain);
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(chosen, password);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(chosen);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private Path store() {
        return directory.resolve("store.p12");
    }

    private KeyStore load() throws Exception {
        return KeyStore.getInstance(store().toFile(), PASSWORD.toCharArray());
    }

    /** With Windows's line ends, which the server must take. */
    private static String pem(String kind, byte[] content) {
        return "-----BEGIN %1$s-----\r\n%2$s\r\n-----END %1$s-----\r\n"
                .formatted(kind, Base64.getMimeEncoder().encodeToString(content));
    }
}
