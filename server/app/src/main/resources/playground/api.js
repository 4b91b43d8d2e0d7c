// @ts-check
// Calls the REST API, and asks for a token when the server wants one.
import {byId, field} from './dom.js';

/**
 * The API's messages, as far as the page reads them. JSON leaves out what is empty, and has 64-bit integers as strings.
 * @typedef {{message: string, severity?: string, location?: {file?: string, line?: number, column?: number},
 *     notes?: Diagnostic[]}} Diagnostic
 * @typedef {{mlir: string, elementType?: string, shape?: string[]}} TypeInfo
 * @typedef {{name: string, arguments?: TypeInfo[]}} FunctionInfo
 * @typedef {{elementType: string, shape?: (string | number)[], floatValues?: (string | number)[], intValues?: string[],
 *     data?: string}} Tensor
 */

/** What the server calls a program's own text. */
export const SOURCE_FILE = '<input>';

const TOKEN = 'kiln.token';

export class ApiError extends Error {
  /** @param {{message: string, details?: any[]}} status */
  constructor({message, details = []}) {
    super(message);
    /** @type {Diagnostic[]} */
    this.diagnostics = details.filter(detail => detail['@type'].endsWith('.Diagnostic'));
    /** @type {string} */
    this.stdout = details.find(detail => detail.stdout)?.stdout ?? '';
  }
}

/**
 * @param {string} path below /v1/
 * @param {object} [body] for a POST
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(path, body, signal) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`v1/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {...(body && {'Content-Type': 'application/json'}), ...(token && {Authorization: `Bearer ${token}`})},
    body: JSON.stringify(body),
    signal,
  }).catch(error => {
    throw signal?.aborted ? error : new Error('The server does not answer.');
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem(TOKEN)) {
      await askForToken(token ? 'The server refused that token.' : 'This server needs a token.');
    }
    return call(path, body, signal);
  }
  const answer = await response.json();
  if (!response.ok) {
    throw new ApiError(answer);
  }
  return answer;
}

/**
 * Calls that are refused together all wait for the one dialog.
 * @param {string} why
 * @returns {Promise<void>}
 */
function askForToken(why) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('login'));
  byId('login-why').textContent = why;
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => {
    const token = field('token').value.trim();
    if (token) {
      sessionStorage.setItem(TOKEN, token);
      field('token').value = '';
    }
    resolve();
  }, {once: true}));
}

/**
 * A shell command for a POST. It takes the token from the environment.
 * @param {string} path
 * @param {object} body
 */
export function asCurl(path, body) {
  /** @param {string} text */
  const quoted = text => `'${text.replaceAll("'", "'\\''")}'`;
  const token = sessionStorage.getItem(TOKEN) ? ' -H "Authorization: Bearer $KILN_TOKEN"' : '';
  const url = quoted(new URL(`v1/${path}`, location.href).href);
  // JSON has no raw line break, so nothing in it can end the here-document.
  return `curl -sS ${url} -H 'Content-Type: application/json'${token} --data-binary @- <<'END'\n${JSON.stringify(body)}\nEND\n`;
}
