package dev.kiln.bench;

import dev.kiln.sdk.KilnClient;

/**
 * Where workloads are measured.
 *
 * @param seconds about how long each timed run should take. A slower device does fewer turns in one
 */
record Trial(KilnClient kiln, String device, double seconds) {}
