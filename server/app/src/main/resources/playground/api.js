// @ts-check
// Calls the REST API, and asks for a token when the server wants one.
import {hasAnother, token} from './token.js';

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

/** A call has failed through no fault of its request's, and may succeed later. */
export class Outage extends Error {}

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
  const sent = token();
  const response = await fetch(`v1/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {...(body && {'Content-Type': 'application/json'}), ...(sent && {Authorization: `Bearer ${sent}`})},
    body: JSON.stringify(body),
    signal,
  }).catch(error => {
    throw signal?.aborted ? error : new Outage('The server does not answer.');
  });
  if (response.status === 401) {
    if (await hasAnother(sent)) {
      return call(path, body, signal);
    }
    throw new Error('This server needs a token. The Token button takes one.');
  }
  const answer = await response.json().catch(() => signal?.throwIfAborted());
  if (response.ok && answer) {
    return answer;
  }
  if (!answer?.details) {
    // It is a proxy's answer, or half of one.
    throw new (response.status >= 500 || response.ok ? Outage : Error)(`The server cannot be reached: HTTP ${response.status}.`);
  }
  throw /^(SERVER_UNAVAILABLE|OVERLOADED|WORKER_DIED)$/.test(answer.details[0].reason) ? new Outage(answer.message) : new ApiError(answer);
}

/**
 * A shell command for a POST. It takes the token from the environment.
 * @param {string} path
 * @param {object} body
 */
export function asCurl(path, body) {
  /** @param {string} text */
  const quoted = text => `'${text.replaceAll("'", "'\\''")}'`;
  const header = token() ? ' -H "Authorization: Bearer $KILN_TOKEN"' : '';
  const url = quoted(new URL(`v1/${path}`, location.href).href);
  // JSON has no raw line break, so nothing in it can end the here-document.
  return `curl -sS ${url} -H 'Content-Type: application/json'${header} --data-binary @- <<'END'\n${JSON.stringify(body)}\nEND\n`;
}
