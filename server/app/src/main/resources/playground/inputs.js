// @ts-check
// A text field for each of a function's arguments, and the tensors that those stand for.
import {byId, make} from './dom.js';

const NUMBER = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)|nan/gi;
const FILLER = /^(zeros|ones|range):(\d+(?:x\d+)*)$/i;

/** JSON is slow for more, and the command line takes files. */
const MAX_ELEMENTS = 1 << 22;

/** @type {import('./api.js').TypeInfo[]} */
let types = [];

export const inputTexts = () => [...byId('arguments').querySelectorAll('input')].map(input => input.value);

/**
 * Keeps what was typed for an argument whose type stays the same, unless `texts` are given.
 * @param {import('./api.js').TypeInfo[]} wanted
 * @param {string[]} [texts]
 */
export function showInputs(wanted, texts) {
  const kept = inputTexts().map((text, i) => types[i].mlir === wanted[i]?.mlir ? text : undefined);
  if (!texts && wanted.length === kept.length && !kept.includes(undefined)) {
    return;
  }
  types = wanted;
  byId('arguments').replaceChildren(...types.map((type, i) => {
    const sample = type.shape ? `range:${type.shape.map(size => size === '-1' ? 8 : size).join('x')}` : '1';
    return make('label', {}, `arg${i}: ${type.mlir}`, make('input', {value: (texts ?? kept)[i] ?? sample, spellcheck: false}));
  }));
}

/** The API's arguments. The server checks their ranges and shapes. */
export function readInputs() {
  return inputTexts().map((text, i) => {
    try {
      return {tensor: toTensor(text.trim(), types[i])};
    } catch (error) {
      throw new Error(`arg${i}: ${/** @type {Error} */ (error).message}`);
    }
  });
}

/**
 * @param {string} text
 * @param {import('./api.js').TypeInfo} type
 * @returns {import('./api.js').Tensor}
 */
function toTensor(text, {elementType, mlir}) {
  if (!elementType) {
    throw new Error(`no tensor can stand for ${mlir}`);
  }
  const {shape, numbers} = FILLER.test(text) ? fill(text) : parseList(text);
  if (/^(u?i\d|index)/.test(elementType)) {
    return {elementType, shape, intValues: numbers};
  }
  const floats = numbers.map(number => number.replace(/\+?inf/i, 'Infinity').replace(/nan/i, 'NaN'));
  return {elementType, shape, floatValues: elementType.startsWith('complex') ? floats.flatMap(real => [real, 0]) : floats};
}

/** @param {string} text */
function fill(text) {
  const [kind, sizes] = text.toLowerCase().split(':');
  const shape = sizes.split('x').map(Number);
  const length = shape.reduce((a, b) => a * b);
  if (length > MAX_ELEMENTS) {
    throw new Error(`the playground takes up to ${MAX_ELEMENTS} elements; 'kiln run' takes more`);
  }
  return {shape, numbers: Array.from({length}, (_, i) => String(kind === 'range' ? i : Number(kind === 'ones')))};
}

/**
 * Numbers stay text, since JavaScript would round an integer above 2^53.
 * @param {string} text
 */
function parseList(text) {
  /** @type {(value: unknown) => number[]} */
  const shapeOf = value => {
    const rows = Array.isArray(value) ? value.map(shapeOf) : [];
    if (typeof value !== 'string' && (!Array.isArray(value) || new Set(rows.map(String)).size > 1)) {
      throw new SyntaxError();
    }
    return Array.isArray(value) ? [value.length, ...rows[0] ?? []] : [];
  };
  try {
    const value = JSON.parse(text.replace(/^[^[].*,.*/, '[$&]').replace(NUMBER, '"$&"'));
    return {shape: shapeOf(value), numbers: /** @type {string[]} */ ([value].flat(Infinity))};
  } catch {
    throw new Error('write a number, a list of numbers whose rows are equally long, or a filler such as zeros:2x3');
  }
}
