/** Workspaces: each is one stream of commands, and the executor that holds its buffers. */
@NullMarked
package dev.kiln.engine.workspace;

import org.jspecify.annotations.NullMarked;
