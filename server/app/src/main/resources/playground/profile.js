// @ts-check
// Shows a run's profile: a row for each kernel, which leads to its line of the source.
import {byId, hint, make, milliseconds} from './dom.js';
import {linkTo} from './editor.js';

/**
 * @typedef {import('./api.js').Diagnostic} Diagnostic
 * @typedef {{name: string, location?: Diagnostic['location'], deviceTime?: string, advice?: Diagnostic[]}} KernelProfile
 * @typedef {{kernels?: KernelProfile[], peakDeviceBytes?: string}} Profile
 */

const LAUNCHES = {Launches: 'launches', Blocks: 'blocks', Threads: 'threadsPerBlock'};

/** Only the CPU device has these. */
const COUNTS = {
  'Bytes used': 'globalBytesUsed',
  'Bytes moved': 'globalBytesMoved',
  'Distinct bytes': 'globalBytesDistinct',
  'Shared accesses': 'sharedAccesses',
  'Bank conflicts': 'sharedConflicts',
  'Tensor core ops': 'tensorCoreOps',
  'Scalar ops': 'scalarOps',
};

/**
 * Puts the table above the results.
 * @param {import('./editor.js').Editor} source
 * @param {Profile} profile
 * @param {string} device
 */
export function showProfile(source, {kernels = [], peakDeviceBytes = '0'}, device) {
  const columns = {...LAUNCHES, ...device === 'cpu' && COUNTS};
  const rows = kernels.map(kernel => make('tr', {},
      make('th', {}, linkTo(source, kernel.location, kernel.name, kernel.advice ? 'warning' : '')),
      ...Object.values(columns).map(name => make('td', {}, /** @type {any} */ (kernel)[name] ?? '0')),
      make('td', {}, milliseconds(kernel.deviceTime))));
  const heads = ['Kernel', ...Object.keys(columns), 'Time'].map(title => make('th', {}, title));
  byId('results').prepend(make('div', {id: 'profiled'},
      make('h3', {}, 'Profile ', hint(`at most ${peakDeviceBytes} bytes on the device`)),
      make('div', {}, make('table', {}, make('tr', {}, ...heads), ...rows))));
}

/**
 * What would slow the kernels on a GPU.
 * @param {Profile} profile
 * @param {import('./compiled.js').CompileResponse} assembled the same program's, with ptxas's counts if the server has one
 * @returns {Diagnostic[]}
 */
export function adviceOf({kernels = []}, {modules = []}) {
  const compiled = modules.flatMap(module => module.kernels ?? []);
  return kernels.flatMap(({name, location, advice = []}) => {
    const spilled = compiled.find(kernel => kernel.name === name)?.resources?.spillStoreBytes;
    const message = `@${name} spills ${spilled} bytes of each thread's registers`;
    return spilled ? [...advice, {message, location, severity: 'SEVERITY_WARNING'}] : advice;
  });
}
