// @ts-check
// The op reference.
import {call} from './api.js';
import {byId, field, hint, make, markCurrent} from './dom.js';

/** @typedef {{name: string, summary?: string, arity?: string, required?: boolean, enumCases?: string[]}} Info */

const MAX_LISTED = 200;
const SECTIONS = ['operands', 'attributes', 'results', 'regions', 'successors'];

/** @type {Info[] | undefined} */
let ops;

/** Lists the ops that have every word of the search, those with it in their names first. */
export async function searchOps() {
  const all = ops ??= /** @type {Info[]} */ ((await call('ops')).ops);
  const words = field('op-search').value.toLowerCase().split(/\s+/);
  const hasAll = (/** @type {string} */ text) => words.every(word => text.toLowerCase().includes(word));
  const found = [...new Set([...all.filter(op => hasAll(op.name)), ...all.filter(op => hasAll(`${op.name} ${op.summary ?? ''}`))])];
  const buttons = found.slice(0, MAX_LISTED).map(({name, summary = ''}) => {
    const button = make('button', {title: summary}, name);
    button.onclick = () => {
      markCurrent(button);
      return showOp(button, name);
    };
    return button;
  });
  const rest = found.length > MAX_LISTED ? `and ${found.length - MAX_LISTED} more` : found.length ? '' : 'No op has those words.';
  byId('ops').replaceChildren(...buttons, hint(rest));
  buttons[0]?.click();
}

/**
 * @param {HTMLElement} button the op's, which another may have replaced by the time that the server answers
 * @param {string} name
 */
async function showOp(button, name) {
  const {op} = await call(`ops/${encodeURIComponent(name)}`);
  if (button.isConnected && button.ariaCurrent === 'true') {
    byId('op').replaceChildren(
        make('h3', {}, `${op.name} `, hint(op.summary ?? '')),
        ...SECTIONS.filter(section => op[section]).map(section =>
          make('div', {}, hint(section), make('table', {}, ...op[section].map(row)))),
        ...prose(op.description ?? ''));
    byId('op').scrollTop = 0;
  }
}

/** @param {Info} field */
function row({name, summary = '', arity, required, enumCases}) {
  const count = arity?.replace('ARITY_', '').toLowerCase() ?? (required ? 'one' : 'optional');
  return make('tr', {}, ...[name, count, enumCases?.join(', ') ?? summary].map(text => make('td', {}, text)));
}

/** @param {string} markdown of which only code and paragraphs are set apart */
function prose(markdown) {
  return markdown.split(/^\s*```.*\n?/m).flatMap((part, i) => i % 2
      ? [make('div', {}, make('pre', {}, part))]
      : part.split(/\n\s*\n/).filter(paragraph => paragraph.trim()).map(paragraph =>
        make('div', {}, ...paragraph.split('`').map((text, j) => j % 2 ? make('code', {}, text) : text))));
}
