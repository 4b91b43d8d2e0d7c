package dev.kiln.testing;

import dev.kiln.examples.Demo;

/** {@code kiln demo}: the demo against a server of its own, which stops when the demo ends. */
final class RunDemo {
    private RunDemo() {}

    static void main() {
        Demo.main(new String[] {TestServer.shared().grpcAddress()});
    }
}
