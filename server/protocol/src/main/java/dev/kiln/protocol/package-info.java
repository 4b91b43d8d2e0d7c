/** How the front and its children talk: messages on a Unix socket, and tensors in a shared file. */
@NullMarked
package dev.kiln.protocol;

import org.jspecify.annotations.NullMarked;
