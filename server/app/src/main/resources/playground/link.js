// @ts-check
// Links that hold a program. It is in the fragment, which browsers never send to a server.

/** @typedef {{text: string, inputs?: string[], entry?: string, chip?: string, typed?: Record<string, string[]>}} Draft */

/** The 1 is the format's version. */
const PREFIX = '#program1=';

/** @param {Draft} draft */
export async function toLink(draft) {
  const packed = new Blob([JSON.stringify(draft)]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));
  return new URL(PREFIX + base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''), location.href).href;
}

/**
 * @param {string} fragment
 * @returns {Promise<Draft>}
 */
export async function fromLink(fragment) {
  try {
    const base64 = fragment.slice(PREFIX.length).replaceAll('-', '+').replaceAll('_', '/');
    const bytes = Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));
    const draft = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).json();
    if (fragment.startsWith(PREFIX) && typeof draft.text === 'string') {
      return draft;
    }
  } catch {
    // Told below, as any other link that is not sound.
  }
  throw new Error('This link is cut short, or is from another version of Kiln.');
}
