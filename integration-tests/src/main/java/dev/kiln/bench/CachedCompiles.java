package dev.kiln.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.GetCapabilitiesRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;

/** A compile that the cache answers, beside GetCapabilities, which does no work, over each of the two protocols. */
final class CachedCompiles {
    private static final int WARM_UP_CALLS = 3000;
    private static final int CALLS = 3000;

    private interface Call {
        void time(Samples samples) throws Exception;
    }

    private final Connected server;

    CachedCompiles(Connected server) {
        this.server = server;
    }

    void report() throws Exception {
        NewKernels.Source source = NewKernels.next(Sources.read("saxpy.mlir"));
        CompileRequest request = source.request();
        var kiln = server.kiln();
        kiln.compile(request);
        compare(
                "gRPC",
                samples -> samples.add(() -> kiln.compile(request), response -> {
                    assertThat(response.getCacheHit()).isTrue();
                    source.check(response.getModules(0).getPtx());
                }),
                samples -> samples.add(
                        () -> kiln.getCapabilities(GetCapabilitiesRequest.getDefaultInstance()),
                        response -> assertThat(response.getChipsList()).contains(NewKernels.CHIP)));

        byte[] json = JsonFormat.printer().print(request).getBytes(UTF_8);
        compare(
                "REST",
                samples -> samples.add(() -> rest("/v1/compile", json), response -> {
                    assertThat(response).containsPattern("\"cacheHit\": ?true");
                    source.check(response);
                }),
                samples -> samples.add(
                        () -> rest("/v1/capabilities", new byte[0]),
                        response -> assertThat(response).contains(NewKernels.CHIP)));
    }

    private static void compare(String protocol, Call cached, Call empty) throws Exception {
        Samples hits = new Samples();
        Samples empties = new Samples();
        for (int i = -WARM_UP_CALLS; i < CALLS; i++) {
            cached.time(i < 0 ? new Samples() : hits);
            empty.time(i < 0 ? new Samples() : empties);
        }
        System.out.printf("%nOver %s%n", protocol);
        CompileLatency.row("A cached compile", hits);
        CompileLatency.row("GetCapabilities", empties);
        Targets.atMost("The compile's time over the empty call's", hits.median() / empties.median(), 1.5);
    }

    /** The connection is kept from call to call. */
    private String rest(String path, byte[] body) throws IOException {
        URLConnection call = URI.create("http://" + server.server().httpAddress() + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY);
        if (body.length > 0) {
            call.setRequestProperty("Content-Type", "application/json");
            call.setDoOutput(true);
            try (OutputStream out = call.getOutputStream()) {
                out.write(body);
            }
        }
        try (InputStream answer = call.getInputStream()) {
            return new String(answer.readAllBytes(), UTF_8);
        }
    }
}
