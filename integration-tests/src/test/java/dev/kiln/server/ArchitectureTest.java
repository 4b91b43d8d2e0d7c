package dev.kiln.server;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses KILN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/integration-tests/"))
            .importPackages("dev.kiln");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            v1       | ''
            internal | v1
            sdk      | v1 internal
            cli      | v1 internal sdk
            examples | v1 sdk
            mlir     | ''
            compiler | v1 internal mlir
            runtime  | v1 internal mlir
            protocol | v1 internal
            worker   | v1 internal protocol compiler runtime
            engine   | v1 internal protocol
            app      | v1 internal protocol engine
            """)
    void part_always_usesOnlyWhatItMay(String part, String mayUse) {
        String[] allowed = Arrays.stream((part + " " + mayUse).split(" "))
                .map(name -> "dev.kiln." + name + "..")
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage(allowed[0])
                .should()
                .dependOnClassesThat(resideInAPackage("dev.kiln..").and(resideOutsideOfPackages(allowed)))
                .check(KILN);
    }

    @Test
    void compilersPackages_always_haveNoCycle() {
        slices().matching("dev.kiln.compiler.(**)").should().beFreeOfCycles().check(KILN);
    }

    @Test
    void nativeMemory_always_staysOutOfTheFrontTheSdkAndTheCompiler() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.kiln.mlir..", "dev.kiln.runtime..", "dev.kiln.worker..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.lang.foreign..")
                .check(KILN);
    }

    @Test
    void jcuda_always_staysInOnePackageOnEachSide() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.kiln.runtime.cuda", "dev.kiln.sdk.cuda")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("jcuda..")
                .check(KILN);
    }

    @Test
    void processes_always_areStartedByTheEnginesPools() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.kiln.engine.pool")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(ProcessBuilder.class, Process.class)
                .check(KILN);
    }
}
