package dev.kiln.cli;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.ErrorInfo;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.PartialOutput;
import java.io.UncheckedIOException;
import java.util.List;

/** Prints messages in protobuf's JSON mapping. */
final class Json {
    private static final JsonFormat.Printer PRINTER = JsonFormat.printer()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                    .add(List.of(ErrorInfo.getDescriptor(), Diagnostic.getDescriptor(), PartialOutput.getDescriptor()))
                    .build());

    private Json() {}

    /** Protobuf's printer escapes the angle brackets of MLIR's types, so Gson writes its text again. */
    static String print(Message message) {
        try {
            return new GsonBuilder()
                    .disableHtmlEscaping()
                    .setPrettyPrinting()
                    .create()
                    .toJson(JsonParser.parseString(PRINTER.print(message)));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }
}
