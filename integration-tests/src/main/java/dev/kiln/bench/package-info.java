/** The benchmarks: each measures Kiln through its API, beside a peer in the same run. */
@NullMarked
package dev.kiln.bench;

import org.jspecify.annotations.NullMarked;
