/** The command line. Its commands and flags are the API; no class here is. */
@NullMarked
package dev.kiln.cli;

import org.jspecify.annotations.NullMarked;
