package dev.kiln.runtime;

import dev.kiln.v1.Profile;
import dev.kiln.v1.RunCost;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What a function returned, the positions of the tensors that it may have written, and what it printed.
 *
 * @param launches how often each kernel was launched, by name
 * @param cost waits for the kernels that are still running, and throws the Failure of one that faults. The run has not
 *     succeeded until it returns.
 */
public record Outcome(
        List<HostTensor> results,
        List<Integer> updatedArguments,
        String stdout,
        Map<String, Long> launches,
        Optional<Profile> profile,
        Supplier<RunCost> cost) {}
