/** What the SDK and the server's parts share beside the API's messages. Not API: it may change in any release. */
@NullMarked
package dev.kiln.internal;

import org.jspecify.annotations.NullMarked;
