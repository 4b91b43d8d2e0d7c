/** Serves the playground, a page that uses the REST API as any other client does. Its files are in resources/playground. */
@NullMarked
package dev.kiln.app.playground;

import org.jspecify.annotations.NullMarked;
