package dev.kiln.runtime;

import dev.kiln.internal.Scalar;
import java.util.List;

/** What a run passes for an argument. The same instance twice stands for the same memory. */
public sealed interface Operand permits HostTensor, Resident {
    Scalar type();

    List<Long> shape();
}
