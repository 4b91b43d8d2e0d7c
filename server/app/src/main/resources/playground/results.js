// @ts-check
// Shows what a run printed, wrote and returned: each tensor as a table and a heat map.
import {ApiError} from './api.js';
import {byId, hint, make, milliseconds} from './dom.js';

/** @typedef {import('./api.js').Tensor} Tensor */

const MAX_TABLE_ROWS = 64;
const MAX_TABLE_COLUMNS = 32;
const MAX_PIXELS = 1024;
const MAP_WIDTH = 280;
const MAP_HEIGHT = 210;

/** From cold to hot, each lighter than the last. */
const COLOURS = [[20, 12, 40], [112, 26, 104], [204, 64, 62], [249, 148, 26], [252, 246, 176]];
const NOT_FINITE = [128, 160, 176];

/**
 * @param {{results?: Tensor[], updatedArguments?: Record<string, Tensor>, stdout?: string, device: string,
 *     cost?: {deviceTime?: string, transferTime?: string}}} response
 */
export function showResults({results = [], updatedArguments = {}, stdout, device, cost}) {
  const parts = [
    ...stdout ? [make('pre', {}, stdout)] : [],
    ...Object.entries(updatedArguments).map(([position, tensor]) => showTensor(`arg${position}`, tensor)),
    ...results.map((tensor, position) => showTensor(`result${position}`, tensor)),
  ];
  byId('results').replaceChildren(...parts.length ? parts : [hint('It printed, wrote and returned nothing.')]);
  byId('cost').textContent =
      `${milliseconds(cost?.deviceTime)} on ${device}, and ${milliseconds(cost?.transferTime)} of copies`;
}

/** @param {Error | string} news a failure, or why there are no results */
export function showNoResults(news) {
  byId('cost').textContent = '';
  byId('results').replaceChildren(
      ...news instanceof ApiError && news.stdout ? [make('pre', {}, news.stdout)] : [],
      news instanceof Error ? make('pre', {className: 'error'}, news.message) : hint(news));
}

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
  const cut = rows > MAX_TABLE_ROWS || columns > MAX_TABLE_COLUMNS;
  return make('div', {},
      make('h3', {}, `${name} `, hint(`${tensor.elementType}${shape.length ? `[${shape.join(', ')}]` : ''}`
          + (cut ? `; the table has its first ${Math.min(rows, MAX_TABLE_ROWS)} × ${Math.min(columns, MAX_TABLE_COLUMNS)}` : ''))),
      make('div', {className: 'tensor'},
          ...rows * columns > 1 ? [heatMap(name, rows, columns, number)] : [],
          make('div', {}, table(rows, columns, text))));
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

/** @type {(count: number, most: number) => number[]} */
const upTo = (count, most) => Array.from({length: Math.min(count, most)}, (_, i) => i);

/** @type {(rows: number, columns: number, text: (i: number) => string) => HTMLElement} */
function table(rows, columns, text) {
  const across = upTo(columns, MAX_TABLE_COLUMNS);
  const label = (/** @type {string} */ name) => rows > 1 ? [make('th', {}, name)] : [];
  return make('table', {},
      ...rows * columns > 1 ? [make('tr', {}, ...label(''), ...across.map(j => make('th', {}, String(j))))] : [],
      ...upTo(rows, MAX_TABLE_ROWS).map(i =>
        make('tr', {}, ...label(String(i)), ...across.map(j => make('td', {}, text(i * columns + j))))));
}

/** @type {(name: string, rows: number, columns: number, number: (i: number) => number) => HTMLElement} */
function heatMap(name, rows, columns, number) {
  const finite = upTo(rows * columns, Infinity).map(number).filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const most = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const image = new ImageData(Math.min(columns, MAX_PIXELS), Math.min(rows, MAX_PIXELS));
  for (let y = 0; y < image.height; y++) {
    for (let x = 0; x < image.width; x++) {
      const value = number(Math.floor(y * rows / image.height) * columns + Math.floor(x * columns / image.width));
      const rgb = Number.isFinite(value) ? colour((value - least) / (most - least) || 0) : NOT_FINITE;
      image.data.set([...rgb, 255], 4 * (y * image.width + x));
    }
  }
  const canvas = make('canvas', {width: image.width, height: image.height, role: 'img', ariaLabel: `Heat map of ${name}`});
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  const scale = Math.min(MAP_WIDTH / columns, MAP_HEIGHT / rows, 44);
  canvas.style.width = `${Math.max(columns * scale, 24)}px`;
  canvas.style.height = `${Math.max(rows * scale, 24)}px`;
  const range = finite.length ? `${Number(least.toPrecision(4))} (dark) to ${Number(most.toPrecision(4))} (light)` : 'No finite value';
  return make('figure', {}, canvas, make('figcaption', {className: 'hint'}, range));
}

/** @param {number} share from 0 to 1 */
function colour(share) {
  const position = share * (COLOURS.length - 1);
  const below = Math.min(Math.floor(position), COLOURS.length - 2);
  return COLOURS[below].map((part, i) => part + (position - below) * (COLOURS[below + 1][i] - part));
}
