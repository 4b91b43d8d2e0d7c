package dev.kiln.conformance;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;

/** Runs a program on a device, and with options, that a check need not know. */
interface Runner {
    RunResult run(Program program, Tensor... arguments);
}
