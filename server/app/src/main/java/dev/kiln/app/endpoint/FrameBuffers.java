package dev.kiln.app.endpoint;

import io.grpc.netty.GrpcHttp2ConnectionHandler;
import io.grpc.netty.InternalProtocolNegotiator;
import io.grpc.netty.InternalProtocolNegotiators;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameListenerDecorator;
import io.netty.handler.ssl.SslContext;
import io.netty.util.AsciiString;
import java.util.Optional;

/**
 * Decides when a gRPC connection's bytes are copied. gRPC keeps each frame as a slice of the socket's buffer, so one call among
 * many would keep the frames of all, also of those that were refused. Their frames are copied; those of a lone call are not.
 */
final class FrameBuffers implements InternalProtocolNegotiator.ProtocolNegotiator {
    private final InternalProtocolNegotiator.ProtocolNegotiator negotiator;

    FrameBuffers(Optional<SslContext> tls) {
        negotiator =
                tls.map(InternalProtocolNegotiators::serverTls).orElseGet(InternalProtocolNegotiators::serverPlaintext);
    }

    @Override
    public ChannelHandler newHandler(GrpcHttp2ConnectionHandler grpc) {
        grpc.decoder()
                .frameListener(new Http2FrameListenerDecorator(grpc.decoder().frameListener()) {
                    @Override
                    public int onDataRead(
                            ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last)
                            throws Http2Exception {
                        ByteBuf own = grpc.connection().numActiveStreams() > 1 ? data.copy() : data.retain();
                        try {
                            return super.onDataRead(context, stream, own, padding, last);
                        } finally {
                            own.release();
                        }
                    }
                });
        // The default copies each read onto the end of the last, which an upload pays for on every byte.
        grpc.setCumulator(ByteToMessageDecoder.COMPOSITE_CUMULATOR);
        return negotiator.newHandler(grpc);
    }

    @Override
    public AsciiString scheme() {
        return negotiator.scheme();
    }

    @Override
    public void close() {
        negotiator.close();
    }
}
