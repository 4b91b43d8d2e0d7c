package dev.kiln.runtime;

import java.util.List;

/** What a function returned, the positions of the arguments that it may have written, and what it printed. */
public record Outcome(List<HostTensor> results, List<Integer> updatedArguments, String stdout) {}
