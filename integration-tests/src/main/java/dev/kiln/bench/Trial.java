package dev.kiln.bench;

import dev.kiln.sdk.KilnClient;

/** Where workloads are measured, and over how many turns. */
record Trial(KilnClient kiln, String device, int turns) {}
