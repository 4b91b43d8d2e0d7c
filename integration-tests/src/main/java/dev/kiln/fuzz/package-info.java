/** A seeded fuzzer, which sends damaged programs, tensors and JSON to a server of its own. */
@NullMarked
package dev.kiln.fuzz;

import org.jspecify.annotations.NullMarked;
