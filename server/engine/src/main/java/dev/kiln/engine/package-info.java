/** All that serves the API, with no framework and no port. The server, the command line and the embedded Kiln each wrap one. */
@NullMarked
package dev.kiln.engine;

import org.jspecify.annotations.NullMarked;
