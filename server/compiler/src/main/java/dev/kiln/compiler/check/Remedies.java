package dev.kiln.compiler.check;

import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import dev.kiln.v1.Diagnostic;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Puts the complaints of MLIR's passes about a valid program in the user's terms. */
public final class Remedies {
    private static final Map<String, String> BY_PHRASE = Map.of(
            "op was not bufferized",
            "has tensors, which Kiln cannot keep in memory for this op; use memrefs here, or ops of linalg and tensor",
            "to_tensor ops without `restrict`",
            "needs the word 'restrict', which says that no other tensor is made of the same memref",
            "not bufferizable under the given constraints",
            "names a destination that is a constant, or is still needed afterwards; name a tensor of its own",
            "is not equivalent to the corresponding",
            "hands on another tensor than it got, which a program with sparse tensors cannot; compute into the one it got",
            "resource does not exist",
            "names a dense_resource whose data the program lacks; export it with its constants, or pass them as arguments",
            "failed to legalize",
            "has types or attributes that MLIR cannot lower; give it static shapes and usual types, or use other ops");

    private static final Pattern NAMED = Pattern.compile("^'[\\w.]+' op ");

    private Remedies() {}

    /** What to add to the refusal of an op that no conversion to LLVM has taken. */
    public static String forLeftover(Operation op) {
        if (op.name().startsWith("memref.dma_")) {
            return "; use memref.copy";
        }
        return Stream.concat(op.operands().stream(), op.results().stream())
                        .map(Value::type)
                        .anyMatch(type -> type.isMemRef() && type.layout().isEmpty())
                ? ", since its memref's layout is not strided; the pipeline 'normalize-memrefs' makes it so"
                : "";
    }

    public static Diagnostic apply(Diagnostic said) {
        String message = said.getMessage();
        String predicate = BY_PHRASE.keySet().stream()
                .filter(message::contains)
                .sorted()
                .findFirst()
                .map(BY_PHRASE::get)
                .orElseGet(() -> "cannot be lowered: " + NAMED.matcher(message).replaceFirst(""));
        boolean clear =
                message.startsWith("'" + said.getOpName() + "' op ") && predicate.startsWith("cannot be lowered");
        return said.getOpName().isEmpty() || clear
                ? said
                : said.toBuilder()
                        .setMessage("'" + said.getOpName() + "' op " + predicate)
                        .build();
    }
}
