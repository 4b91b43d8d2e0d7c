package dev.kiln.runtime;

import dev.kiln.internal.Scalar;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A row-major tensor in native memory. A run reads and writes an argument's memory in place. */
public record HostTensor(Scalar type, List<Long> shape, MemorySegment data) implements Operand {}
