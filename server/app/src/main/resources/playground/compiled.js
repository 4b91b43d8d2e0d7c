// @ts-check
// Shows a compile: the PTX with its lines linked to the source's, the kernels, and the stages.
import {SOURCE_FILE} from './api.js';
import {byId, hint, make, markCurrent, milliseconds} from './dom.js';
import {createEditor, shade} from './editor.js';

/**
 * @typedef {{name: string, staticSharedMemoryBytes?: string, resources?: {registers?: number, spillStoreBytes?: number}}} Kernel
 * @typedef {{name: string, ir?: string, time?: string}} Stage
 * @typedef {{modules?: {ptx: string, kernels?: Kernel[]}[], stages?: Stage[]}} CompileResponse
 */

const ptxView = createEditor('ptx', 'PTX', {mode: 'ptx', readOnly: true});
const stageView = createEditor('stage', "The stage's IR", {mode: 'mlir', readOnly: true});

/** @type {number[]} For each line of the PTX, that of the source, or -1. Both count from 0. */
let origins = [];
let stageName = '';

/** @param {import('./editor.js').Editor} source */
export function linkLines(source) {
  /** @param {number} line of the source */
  const link = line => {
    const lines = origins.flatMap((origin, i) => origin === line && line >= 0 ? [i] : []);
    shade(ptxView, lines);
    shade(source, lines.length ? [line] : []);
    return lines;
  };
  source.on('cursorActivity', () => reveal(ptxView, link(source.getCursor().line)[0]));
  ptxView.on('cursorActivity', () => {
    const line = origins[ptxView.getCursor().line];
    reveal(source, link(line).length ? line : undefined);
  });
}

/**
 * @param {import('./editor.js').Editor} editor
 * @param {number | undefined} line
 */
function reveal(editor, line) {
  if (line !== undefined) {
    editor.scrollIntoView({line, ch: 0}, editor.getScrollInfo().clientHeight / 3);
  }
}

/** Until the next compile, what is shown is of an earlier program. */
export function markStale() {
  origins = [];
  byId('ptx-tab').classList.add('stale');
  byId('stages-tab').classList.add('stale');
}

/** @param {CompileResponse} response */
export function showCompiled({modules = [], stages = []}) {
  const lines = modules.flatMap(module => withOrigins(module.ptx));
  const {left, top} = ptxView.getScrollInfo();
  ptxView.setValue(lines.map(line => line.text).join('\n') || '// The program has no kernel and no parallel loop.');
  ptxView.scrollTo(left, top);
  origins = lines.map(line => line.origin);
  showKernels({modules});
  showStages(stages);
  byId('ptx-tab').classList.remove('stale');
  byId('stages-tab').classList.remove('stale');
}

/**
 * The lines of a module without its debug directives, each with the source's line that those give it.
 * @param {string} ptx
 */
function withOrigins(ptx) {
  const ownFiles = [...ptx.matchAll(/^\s*\.file\s+(\d+) "(.*)"/gm)]
      .filter(file => file[2] === SOURCE_FILE)
      .map(file => file[1]);
  let origin = -1;
  return ptx.replace(/^\s*\.section\s+\.debug[^]*?}/gm, '').split('\n').flatMap(text => {
    const place = /^\s*\.loc\s+(\d+) (\d+)/.exec(text);
    if (place) {
      origin = ownFiles.includes(place[1]) ? Number(place[2]) - 1 : -1;
    } else if (text.startsWith('}')) {
      origin = -1;
    }
    const isDebug = /^\s*(\.loc\s|\.file\s|\$L__(tmp|func_begin|func_end)\d+:)/.test(text);
    return isDebug ? [] : [{text, origin: /^\s+\S/.test(text) ? origin : -1}];
  });
}

/** @param {CompileResponse} response */
export function showKernels({modules = []}) {
  byId('kernels').replaceChildren(...modules.flatMap(module => module.kernels ?? []).map(describe));
}

/** @param {Kernel} kernel */
function describe({name, resources, staticSharedMemoryBytes = '0'}) {
  const facts = [`${staticSharedMemoryBytes} bytes of shared memory`];
  if (resources) {
    facts.unshift(`${resources.registers ?? 0} registers`, `${resources.spillStoreBytes ?? 0} bytes spilled`);
  }
  return make('li', {}, make('code', {}, name), ' ', hint(facts.join(' · ')));
}

/** @param {Stage[]} stages */
function showStages(stages) {
  const buttons = stages.map(({name, ir = '', time}) => {
    const button = make('button', {}, name, hint(milliseconds(time)));
    button.onclick = () => {
      stageName = name;
      markCurrent(button);
      stageView.setOption('mode', name.startsWith('ptx') ? 'ptx' : 'mlir');
      stageView.setValue(ir);
    };
    return button;
  });
  byId('stages').replaceChildren(...buttons);
  buttons[Math.max(0, stages.findIndex(stage => stage.name === stageName))]?.click();
}
