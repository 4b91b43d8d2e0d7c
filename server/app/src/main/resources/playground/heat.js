// @ts-check
// Draws a tensor as a heat map in which every element counts.
import {make} from './dom.js';

const WIDTH = 320;
const HEIGHT = 240;

/** From cold to hot, each lighter than the last. */
const COLOURS = [[20, 12, 40], [112, 26, 104], [204, 64, 62], [249, 148, 26], [252, 246, 176]];
const NOT_FINITE = [128, 160, 176];

/**
 * Where the elements outnumber the pixels, a cell of two pixels shows the least and the greatest of its elements.
 * @type {(name: string, rows: number, columns: number, number: (i: number) => number) => HTMLElement}
 */
export function heatMap(name, rows, columns, number) {
  const pixels = rows > HEIGHT || columns > WIDTH ? 2 : 1;
  const across = Math.min(columns, WIDTH / pixels);
  const down = Math.min(rows, HEIGHT);
  const lows = new Float64Array(across * down).fill(Infinity);
  const highs = new Float64Array(across * down).fill(-Infinity);
  const spoiled = new Uint8Array(across * down);
  for (let i = 0; i < rows * columns; i++) {
    const cell = Math.floor(Math.floor(i / columns) * down / rows) * across + Math.floor(i % columns * across / columns);
    const value = number(i);
    if (Number.isFinite(value)) {
      lows[cell] = Math.min(lows[cell], value);
      highs[cell] = Math.max(highs[cell], value);
    } else {
      spoiled[cell] = 1;
    }
  }
  const least = lows.reduce((a, b) => Math.min(a, b));
  const most = highs.reduce((a, b) => Math.max(a, b));
  const image = new ImageData(across * pixels, down);
  lows.forEach((low, cell) => [spoiled[cell] ? NaN : low, highs[cell]].slice(0, pixels).forEach((value, side) => {
    const rgb = Number.isFinite(value) ? colour((value / 2 - least / 2) / (most / 2 - least / 2) || 0) : NOT_FINITE;
    image.data.set([...rgb, 255], 4 * (cell * pixels + side));
  }));
  const canvas = make('canvas', {width: image.width, height: image.height, role: 'img', ariaLabel: `Heat map of ${name}`});
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  const scale = Math.min(WIDTH / image.width, HEIGHT / image.height, 44);
  canvas.style.width = `${Math.max(image.width * scale, 24)}px`;
  canvas.style.height = `${Math.max(image.height * scale, 24)}px`;
  const range = least <= most ? `${Number(least.toPrecision(4))} (dark) to ${Number(most.toPrecision(4))} (light)` : 'No finite value';
  return make('figure', {}, canvas,
      make('figcaption', {className: 'hint'}, range + (pixels > 1 ? '; each cell has its least and its greatest' : '')));
}

/** @param {number} share from 0 to 1 */
function colour(share) {
  const position = share * (COLOURS.length - 1);
  const below = Math.min(Math.floor(position), COLOURS.length - 2);
  return COLOURS[below].map((part, i) => part + (position - below) * (COLOURS[below + 1][i] - part));
}
