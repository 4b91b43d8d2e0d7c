/** The server's settings. */
@NullMarked
package dev.kiln.app.config;

import org.jspecify.annotations.NullMarked;
