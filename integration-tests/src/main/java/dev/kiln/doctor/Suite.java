package dev.kiln.doctor;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The conformance suite's test methods, as checks. */
final class Suite {
    private final Launcher launcher = LauncherFactory.create();

    /** The classes take turns, so that a run that is cut short has met all of them. */
    List<Check> checks() {
        TestPlan plan = launcher.discover(LauncherDiscoveryRequestBuilder.request()
                .selectors(selectPackage("dev.kiln.conformance"))
                .build());
        List<List<Check>> classes = plan.getRoots().stream()
                .flatMap(engine -> plan.getChildren(engine).stream())
                .<Class<?>>map(each -> ((ClassSource) each.getSource().orElseThrow()).getJavaClass())
                .sorted(Comparator.comparing(Class::getName))
                .map(this::checksOf)
                .toList();
        int longest = classes.stream().mapToInt(List::size).max().orElse(0);
        return IntStream.range(0, longest)
                .boxed()
                .flatMap(turn -> classes.stream()
                        .flatMap(checks -> checks.stream().skip(turn).limit(1)))
                .toList();
    }

    private List<Check> checksOf(Class<?> type) {
        return AnnotationSupport.findAnnotatedMethods(type, Testable.class, HierarchyTraversalMode.TOP_DOWN).stream()
                .map(method -> new Check(type.getSimpleName(), method.getName(), report -> run(type, method, report)))
                .toList();
    }

    private void run(Class<?> type, Method method, Consumer<Outcome> report) {
        launcher.execute(
                LauncherDiscoveryRequestBuilder.request()
                        .selectors(selectMethod(type, method))
                        .configurationParameter(
                                "junit.jupiter.execution.timeout.default", Check.PATIENCE.toSeconds() + " s")
                        .configurationParameter(
                                "junit.jupiter.execution.timeout.thread.mode.default", "SEPARATE_THREAD")
                        .build(),
                new Listener(type.getSimpleName(), method.getName(), report));
    }

    /** Gives an outcome for each device and each set of parameters. */
    private static final class Listener implements TestExecutionListener {
        private final String group;
        private final String method;
        private final Consumer<Outcome> report;
        private String device = "-";
        private long start;

        Listener(String group, String method, Consumer<Outcome> report) {
            this.group = group;
            this.method = method;
            this.report = report;
        }

        @Override
        public void executionStarted(TestIdentifier test) {
            start = System.nanoTime();
            if (is(test, "class-template-invocation")) {
                device = test.getDisplayName().replace("\"", "");
            }
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest() || result.getThrowable().isPresent()) {
                report.accept(new Outcome(
                        group,
                        is(test, "test-template-invocation") ? method + " " + test.getDisplayName() : method,
                        device,
                        Duration.ofNanos(System.nanoTime() - start),
                        result.getThrowable().map(Outcome.Verdict::of).orElse(new Outcome.Passed(""))));
            }
        }

        private static boolean is(TestIdentifier test, String kind) {
            return test.getUniqueIdObject().getLastSegment().getType().equals(kind);
        }
    }
}
