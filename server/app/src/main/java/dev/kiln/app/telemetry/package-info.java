/** What operators see of a running server: Prometheus metrics and OpenTelemetry spans. */
@NullMarked
package dev.kiln.app.telemetry;

import org.jspecify.annotations.NullMarked;
