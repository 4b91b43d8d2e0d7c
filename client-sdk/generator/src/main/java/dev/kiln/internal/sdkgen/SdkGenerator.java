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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Writes one package for each dialect: a class of factories, a class for each op, and its enums. */
public final class SdkGenerator {
    private SdkGenerator() {}

    /** Takes the output directory, a stamp file, and the paths whose changes call for new sources. */
    public static void main(String[] args) throws IOException {
        List<Path> inputs = Arrays.stream(args).skip(2).map(Path::of).toList();
        Regeneration.ifChanged(inputs, Path.of(args[1]), Path.of(args[0]), SdkGenerator::writeAll);
    }

    private static void writeAll(Path output) throws IOException {
        Set<EnumSpec> enums = new LinkedHashSet<>();
        for (String dialect : Catalog.dialects()) {
            List<OpModel> ops = Catalog.dialect(dialect).getOpsList().stream()
                    .map((OpSpec op) -> OpModel.of(dialect, op))
                    .toList();
            for (OpModel op : ops) {
                write(output, op.className(), new OpEmitter(op).emit());
            }
            write(output, Names.dialectClass(dialect), DialectEmitter.emit(dialect, ops));
            writePackageInfo(output, dialect);
            enums.addAll(Catalog.dialect(dialect).getEnumsList());
        }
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
