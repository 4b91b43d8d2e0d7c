// @ts-check
// Shows what a run printed, wrote and returned: each tensor as a table and a heat map.
import {ApiError} from './api.js';
import {byId, hint, make, milliseconds} from './dom.js';
import {heatMap} from './heat.js';

/** @typedef {import('./api.js').Tensor} Tensor */

const PAGE_ROWS = 64;
const PAGE_COLUMNS = 32;

/** Of a longer output, so much of each end is shown. A browser takes a minute to lay out all that a run may print. */
const END_CHARACTERS = 10_000;

/**
 * @param {{results?: Tensor[], updatedArguments?: Record<string, Tensor>, stdout?: string, device: string,
 *     cost?: {deviceTime?: string, transferTime?: string}}} response
 */
export function showResults({results = [], updatedArguments = {}, stdout, device, cost}) {
  const parts = [
    ...output(stdout),
    ...Object.entries(updatedArguments).map(([position, tensor]) => showTensor(`arg${position}`, tensor)),
    ...results.map((tensor, position) => showTensor(`result${position}`, tensor)),
  ];
  markResults(false);
  byId('results').replaceChildren(...parts.length ? parts : [hint('It printed, wrote and returned nothing.')]);
  byId('cost').textContent =
      `${milliseconds(cost?.deviceTime)} on ${device}, and ${milliseconds(cost?.transferTime)} of copies`;
}

/** @param {Error | string} news a failure, or why there are no results */
export function showNoResults(news) {
  markResults(false);
  byId('cost').textContent = '';
  byId('results').replaceChildren(
      ...output(news instanceof ApiError ? news.stdout : ''),
      news instanceof Error ? make('pre', {className: 'error'}, news.message) : hint(news));
}

/** @param {boolean} stale whether the program or its inputs have changed since the run */
export function markResults(stale) {
  const outdated = stale && Boolean(byId('results').querySelector('pre, table'));
  byId('results').classList.toggle('stale', outdated);
  byId('outdated').hidden = !outdated;
}

/** @param {string | undefined} printed */
function output(printed = '') {
  return printed.length <= 2 * END_CHARACTERS ? printed ? [make('pre', {}, printed)] : [] : [
    make('pre', {}, printed.slice(0, END_CHARACTERS)),
    make('div', {}, hint(`${printed.length - 2 * END_CHARACTERS} characters are left out `), download('output.txt', () => printed)),
    make('pre', {}, printed.slice(-END_CHARACTERS)),
  ];
}

/** @type {(name: string, content: () => string) => HTMLElement} */
const download = (name, content) => make('button', {
  onclick: () => {
    const href = URL.createObjectURL(new Blob([content()]));
    make('a', {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
}, `Download ${name}`);

/**
 * All dimensions but the last make the rows.
 * @param {string} name
 * @param {Tensor} tensor
 */
function showTensor(name, tensor) {
  const shape = (tensor.shape ?? []).map(Number);
  const columns = shape.at(-1) ?? 1;
  const rows = shape.slice(0, -1).reduce((a, b) => a * b, 1);
  const {text, number} = elementsOf(tensor);
  const cell = (/** @type {number} */ i) => tensor.elementType.startsWith('complex') ? `"${text(i)}"` : text(i);
  const csv = () => range(0, rows).map(i => `${range(0, columns).map(j => cell(i * columns + j))}\n`).join('');
  const page = make('div', {}, table(rows, columns, text, 0, 0));
  const turn = () => page.replaceChildren(table(rows, columns, text, row.first(), column.first()));
  const row = pager('From row', rows, PAGE_ROWS, turn);
  const column = pager('From column', columns, PAGE_COLUMNS, turn);
  return make('div', {},
      make('h3', {}, `${name} `, hint(`${tensor.elementType}${shape.length ? `[${shape.join(', ')}]` : ''}`),
          ...row.fields, ...column.fields, ...rows * columns > 1 ? [download(`${name}.csv`, csv)] : []),
      make('div', {className: 'tensor'}, ...rows * columns > 1 ? [heatMap(name, rows, columns, number)] : [], page));
}

/** @type {(title: string, count: number, step: number, turn: () => void) => {fields: HTMLElement[], first: () => number}} */
function pager(title, count, step, turn) {
  const input = make('input', {type: 'number', min: '0', max: String(count - 1), step: String(step), value: '0', oninput: turn});
  return {
    fields: count > step ? [make('label', {className: 'hint'}, `${title} `, input)] : [],
    first: () => Math.max(0, Math.min(Math.floor(input.valueAsNumber) || 0, count - 1)),
  };
}

/**
 * Each element as text, and as the number that colours it: for a complex one, its magnitude.
 * @param {Tensor} tensor
 * @returns {{text: (i: number) => string, number: (i: number) => number}}
 */
function elementsOf({elementType, floatValues = [], data, intValues = data ? wideIntegers(data) : undefined}) {
  if (intValues) {
    const text = (/** @type {number} */ i) => elementType === 'ui64' ? String(BigInt.asUintN(64, BigInt(intValues[i]))) : intValues[i];
    return {text, number: i => Number(text(i))};
  }
  const real = (/** @type {number} */ i) => Number(floatValues[i]);
  const text = (/** @type {number} */ i) => String(elementType.includes('f64') ? real(i) : shortest(real(i)));
  return elementType.startsWith('complex')
      ? {text: i => `(${text(2 * i)}, ${text(2 * i + 1)})`, number: i => Math.hypot(real(2 * i), real(2 * i + 1))}
      : {text, number: real};
}

/** @param {string} data i128s in base64, as they come if any is too large for a plain value */
function wideIntegers(data) {
  const bytes = new DataView(Uint8Array.from(atob(data), letter => letter.charCodeAt(0)).buffer);
  return Array.from({length: bytes.byteLength / 16},
      (_, i) => String(bytes.getBigInt64(16 * i + 8, true) << 64n | bytes.getBigUint64(16 * i, true)));
}

/** @param {number} single an f32, whose double has more digits than tell it from its neighbours */
function shortest(single) {
  return [6, 7, 8, 9].map(digits => Number(single.toPrecision(digits))).find(near => Math.fround(near) === single) ?? single;
}

/** @type {(from: number, to: number) => number[]} */
const range = (from, to) => Array.from({length: to - from}, (_, i) => from + i);

/** @type {(rows: number, columns: number, text: (i: number) => string, top: number, left: number) => HTMLElement} */
function table(rows, columns, text, top, left) {
  const across = range(left, Math.min(columns, left + PAGE_COLUMNS));
  const label = (/** @type {string} */ name) => rows > 1 ? [make('th', {}, name)] : [];
  return make('table', {},
      ...rows * columns > 1 ? [make('tr', {}, ...label(''), ...across.map(j => make('th', {}, String(j))))] : [],
      ...range(top, Math.min(rows, top + PAGE_ROWS)).map(i =>
        make('tr', {}, ...label(String(i)), ...across.map(j => make('td', {}, text(i * columns + j))))));
}
