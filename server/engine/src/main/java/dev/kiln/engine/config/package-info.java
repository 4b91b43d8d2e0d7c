/** The engine's settings, and how settings are read. */
@NullMarked
package dev.kiln.engine.config;

import org.jspecify.annotations.NullMarked;
