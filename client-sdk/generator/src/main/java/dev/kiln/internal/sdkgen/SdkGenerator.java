package dev.kiln.internal.sdkgen;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.JavaFile;
import com.palantir.javapoet.TypeSpec;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.catalog.generator.Regeneration;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Writes one package for each dialect: a class of factories, a class for each op, and its enums. */
public final class SdkGenerator {
    /** The dialects of kiln-sdk. Moving one out would break its users; the rest are in kiln-sdk-dialects. */
    private static final Set<String> EVERYDAY = Set.of(
            "affine", "arith", "builtin", "cf", "func", "gpu", "index", "kiln", "llvm", "math", "memref", "scf", "ub",
            "vector");

    private SdkGenerator() {}

    /** Takes "everyday" or "others", the output directory, a stamp file, and the paths whose changes call for new sources. */
    public static void main(String[] args) throws IOException {
        List<String> dialects = Catalog.dialects().stream()
                .filter(dialect -> EVERYDAY.contains(dialect) == args[0].equals("everyday"))
                .toList();
        List<Path> inputs = Arrays.stream(args).skip(3).map(Path::of).toList();
        Regeneration.ifChanged(inputs, Path.of(args[2]), Path.of(args[1]), output -> writeAll(dialects, output));
    }

    private static void writeAll(List<String> dialects, Path output) throws IOException {
        for (String dialect : dialects) {
            List<OpModel> ops = Catalog.dialect(dialect).getOpsList().stream()
                    .map((OpSpec op) -> OpModel.of(dialect, op))
                    .toList();
            for (OpModel op : ops) {
                write(output, op.className(), new OpEmitter(op).emit());
            }
            write(output, Names.dialectClass(dialect), DialectEmitter.emit(dialect, ops));
            writePackageInfo(output, dialect);
            write(output, Names.sealedType(dialect), DialectEmitter.sealedType(dialect, ops));
            write(output, Names.blanks(dialect), DialectEmitter.blanks(dialect, ops));
        }
        // An enum goes with the dialect that defines it, though only a dialect of the other jar may use it.
        List<EnumSpec> enums = Catalog.dialects().stream()
                .flatMap(dialect -> Catalog.dialect(dialect).getEnumsList().stream())
                .filter(spec -> dialects.contains(spec.getDialect()))
                .distinct()
                .toList();
        for (EnumSpec spec : enums) {
            write(output, Names.enumClass(spec), EnumEmitter.emit(spec));
        }
    }

    private static void write(Path output, ClassName name, TypeSpec type) throws IOException {
        if (Files.exists(directory(output, name.packageName()).resolve(name.simpleName() + ".java"))) {
            throw new IllegalStateException("two definitions are both called " + name);
        }
        JavaFile.builder(name.packageName(), type)
                .addFileComment("Generated from MLIR's op definitions. Do not edit.")
                .indent("    ")
                .build()
                .writeTo(output);
    }

    private static void writePackageInfo(Path output, String dialect) throws IOException {
        ClassName factories = Names.dialectClass(dialect);
        Files.writeString(directory(output, factories.packageName()).resolve("package-info.java"), """
                /** The ops of MLIR's %s dialect. Start at {@link %s}. */
                @org.jspecify.annotations.NullMarked
                package %s;
                """.formatted(
                        dialect, factories, factories.packageName()));
    }

    private static Path directory(Path output, String packageName) {
        return output.resolve(packageName.replace('.', '/'));
    }
}
