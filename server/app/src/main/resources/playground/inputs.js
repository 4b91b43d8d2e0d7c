// @ts-check
// A text field for each of a function's arguments, and the tensors that those stand for.
import {byId, make} from './dom.js';

const NUMBER = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)|nan|true|false/gi;
const FILLER = /^(zeros|ones|range):(\d+(?:x\d+)*)$/i;

/** JSON is slow for more, and the command line takes files. */
const MAX_ELEMENTS = 1 << 22;

/** @typedef {import('./api.js').TypeInfo} TypeInfo */

/** Each keystroke in a signature may make one. */
const MAX_REMEMBERED = 200;

/** @type {TypeInfo[]} */
let types = [];
let signature = '';

/** @type {Record<string, string[]>} What the fields held when each signature was last shown, the latest last. */
let typed = {};

export const inputTexts = () => [...byId('arguments').querySelectorAll('input')].map(input => input.value);

export const typedInputs = () => ({...typed, ...signature && {[signature]: inputTexts()}});

/** @param {Record<string, string[]>} remembered of the program that is being opened */
export function startInputs(remembered) {
  [typed, types, signature] = [remembered, [], ''];
  byId('arguments').replaceChildren();
}

/**
 * A signature gets back what it had. A new one takes over what fits of the last one's.
 * @param {import('./api.js').FunctionInfo | undefined} entry
 * @param {string[]} [texts] in place of those
 */
export function showInputs(entry, texts) {
  const wanted = entry?.arguments ?? [];
  const next = entry ? `${entry.name}(${wanted.map(type => type.mlir)})` : signature;
  byId('arguments').hidden = !entry;
  if (next === signature) {
    return;
  }
  const {[signature]: last, ...earlier} = typedInputs();
  typed = Object.fromEntries([...Object.entries(earlier), ...last ? [[signature, last]] : []].slice(-MAX_REMEMBERED));
  const kept = texts ?? typed[next] ?? carriedOver(wanted);
  [types, signature] = [wanted, next];
  byId('arguments').replaceChildren(...types.map((type, i) =>
    make('label', {}, `arg${i}: ${type.mlir}`, make('input', {value: kept[i] ?? sample(type), spellcheck: false}))));
}

/**
 * Arguments keep their places from the list's start, or from its end if they follow one that was added or removed.
 * @param {TypeInfo[]} wanted
 */
function carriedOver(wanted) {
  const texts = inputTexts();
  const change = wanted.findIndex((type, i) => type.mlir !== types[i]?.mlir);
  return wanted.map((type, i) => {
    const old = change < 0 || i < change ? i : i - wanted.length + types.length;
    const fits = (old >= change || old === i) && types[old] && types[old].shape?.length === type.shape?.length;
    return fits && texts[old] !== sample(types[old]) ? texts[old] : undefined;
  });
}

/** @param {TypeInfo} type */
function sample({shape, elementType = ''}) {
  const sizes = shape?.map(size => size === '-1' ? 8 : Number(size));
  const counts = elementType !== 'i1' && (/32|64|128|index/.test(elementType) || (sizes ?? []).reduce((a, b) => a * b, 1) <= 128);
  return sizes ? `${counts ? 'range' : 'ones'}:${sizes.join('x')}` : elementType === 'i1' ? 'true' : '1';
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
    return {elementType, shape, intValues: numbers.map(number => number.replace(/true/i, '1').replace(/false/i, '0'))};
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
