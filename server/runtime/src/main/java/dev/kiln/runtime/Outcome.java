package dev.kiln.runtime;

import java.util.List;

/** What a function returned, and the positions of the arguments that it may have written. */
public record Outcome(List<HostTensor> results, List<Integer> updatedArguments) {}
