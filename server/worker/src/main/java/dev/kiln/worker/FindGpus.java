package dev.kiln.worker;

import dev.kiln.runtime.cuda.Cuda;

/** A program that exits with 0 if it finds a GPU that Kiln can use. It runs no caller's code, so it may be unconfined. */
final class FindGpus {
    private FindGpus() {}

    static void main() {
        Runtime.getRuntime().halt(Cuda.find().devices().isEmpty() ? 1 : 0);
    }
}
