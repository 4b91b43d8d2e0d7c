/** A child process: it takes one request at a time from the front, and ends when the front does. */
@NullMarked
package dev.kiln.worker;

import org.jspecify.annotations.NullMarked;
