/** Runs launch plans, and checks launches and tensor maps, for executors and the SDK alike. */
@NullMarked
package dev.kiln.internal.plan;

import org.jspecify.annotations.NullMarked;
