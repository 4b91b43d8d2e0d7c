// @ts-check
// Joins the page's parts: it compiles as you type, and runs only when asked, since a link may be anyone's.
import {ApiError, asCurl, call} from './api.js';
import {linkLines, markStale, showCompiled, showKernels} from './compiled.js';
import {byId, field, offer} from './dom.js';
import {createEditor, showDiagnostics} from './editor.js';
import {EXAMPLES} from './examples.js';
import {inputTexts, readInputs, showInputs} from './inputs.js';
import {fromLink, toLink} from './link.js';
import {searchOps} from './ops.js';
import {adviceOf, showProfile} from './profile.js';
import {showNoResults, showResults} from './results.js';

/** @typedef {import('./link.js').Draft} Draft */

const PAUSE_MS = 200;
const DRAFT = 'kiln.draft';

const source = createEditor('source', 'MLIR source', {mode: 'mlir'});

/** @type {import('./api.js').FunctionInfo[]} */
let functions = [];
/** @type {Draft | undefined} One that was just opened, whose inputs wait for the program's functions. */
let opened;
/** @type {AbortController | undefined} */
let running;
let compiling = new AbortController();
let compiled = Promise.resolve();
/** @type {Promise<import('./compiled.js').CompileResponse>} With ptxas's counts, or empty. */
let assembled = Promise.resolve({});
let hasPtxas = false;

const program = () => ({mlirText: source.getValue()});

/** @returns {Draft} */
const draft = () => ({entry: field('entry').value, inputs: inputTexts(), ...opened, chip: field('chip').value, text: source.getValue()});

const compileRequest = () => ({program: program(), target: {chip: field('chip').value}});
const runRequest = () => ({
  program: program(),
  entry: field('entry').value,
  device: field('device').value,
  arguments: readInputs(),
  plainValues: true,
  ...field('sanitize').checked && {sanitize: true},
  ...field('profile').checked && {profile: true},
  // The CPU device is then to run the kernels whose PTX is shown.
  ...field('device').value === 'cpu' && (field('sanitize').checked || field('profile').checked)
      && {options: {tuneForChip: field('chip').value}},
});

/**
 * @param {string} text
 * @param {'hint' | 'error'} [kind]
 */
function say(text, kind = 'hint') {
  Object.assign(byId('status'), {textContent: text, className: kind});
}

/** @param {Error} error */
const diagnosticsOf = error => error instanceof ApiError && error.diagnostics.length ? error.diagnostics : [{message: error.message}];

/** Cancels the compile before, so that no late answer can replace a newer one. */
function compileSoon() {
  compiling.abort();
  const {signal} = compiling = new AbortController();
  say('Compiling…');
  compiled = new Promise(resolve => setTimeout(resolve, PAUSE_MS)).then(() => compile(signal)).catch(error => {
    if (!signal.aborted) {
      markStale();
      showDiagnostics(source, diagnosticsOf(error));
      say('Does not compile', 'error');
    }
  });
}

/** @param {AbortSignal} signal */
async function compile(signal) {
  functions = (await call('verify', {program: program()}, signal)).functions ?? [];
  offer('entry', functions.map(each => each.name), opened?.entry, field('entry').value, 'main');
  showEntry(opened?.inputs);
  opened = undefined;
  assembled = Promise.resolve({});
  const options = {returnStages: true, lineInfo: true};
  const request = compileRequest();
  const start = performance.now();
  const response = await call('compile', {...request, options}, signal);
  say(`Compiled in ${Math.round(performance.now() - start)} ms`);
  showCompiled(response);
  showDiagnostics(source, response.diagnostics ?? []);
  if (hasPtxas) {
    // The assembler is several times slower than the compiler, so neither the PTX nor a plain run waits for it.
    const answer = call('compile', {...request, options: {cubin: true}}, signal);
    answer.then(showKernels, error => signal.aborted || say(error.message, 'error'));
    assembled = answer.catch(() => ({}));
  }
}

/** @param {string[]} [texts] */
function showEntry(texts) {
  showInputs(functions.find(each => each.name === field('entry').value)?.arguments ?? [], texts);
}

async function runOrStop() {
  if (running) {
    running.abort();
    return;
  }
  const {signal} = running = new AbortController();
  byId('run').textContent = 'Stop';
  showNoResults('Running…');
  try {
    await compiled;
    const response = await call('run', runRequest(), signal);
    const advice = response.profile ? adviceOf(response.profile, await assembled) : [];
    showResults(response);
    if (response.profile) {
      showProfile(source, response.profile, response.device);
    }
    // A run has the compile's warnings, and may have more.
    showDiagnostics(source, [...response.diagnostics ?? [], ...advice]);
  } catch (error) {
    showNoResults(signal.aborted ? 'Stopped.' : /** @type {Error} */ (error));
    if (error instanceof ApiError && error.diagnostics.length) {
      showDiagnostics(source, error.diagnostics);
    }
  } finally {
    running = undefined;
    byId('run').textContent = 'Run';
  }
}

/** @param {Draft} next */
function open(next) {
  opened = next;
  running?.abort();
  if (next.chip) {
    offer('chip', [...byId('chip').children].map(option => String(option.textContent)), next.chip, field('chip').value);
  }
  source.setValue(next.text);
  showNoResults('Press Run, or Ctrl+Enter.');
}

/** @param {string} name */
async function openExample(name) {
  const response = await fetch(`assets/examples/${name}.mlir`);
  open({text: await response.text(), inputs: EXAMPLES[name].inputs, entry: 'main'});
  field('example').value = name;
}

/** The link then leaves the address bar, so that a reload keeps later edits. */
async function openLink() {
  try {
    open(await fromLink(location.hash));
    history.replaceState(null, '', location.pathname);
  } catch (error) {
    showNoResults(/** @type {Error} */ (error));
  }
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    say('Copied');
  } catch {
    field('copied-text').value = text;
    /** @type {HTMLDialogElement} */ (byId('copied')).showModal();
    field('copied-text').select();
  }
}

/** @param {Element} chosen */
function showTab(chosen) {
  for (const tab of document.querySelectorAll('[role=tab]')) {
    tab.ariaSelected = String(tab === chosen);
    byId(String(tab.getAttribute('aria-controls'))).hidden = tab !== chosen;
  }
  return byId('ops-tab').hidden || byId('ops').hasChildNodes() ? undefined : searchOps();
}

function listen() {
  linkLines(source);
  source.on('changes', () => {
    field('example').value = '';
    compileSoon();
  });
  byId('chip').onchange = compileSoon;
  byId('sanitize').onchange = () => field('sanitize').checked && (field('device').value = 'cpu');
  byId('entry').onchange = () => showEntry();
  byId('example').onchange = () => openExample(field('example').value);
  byId('op-search').oninput = searchOps;
  byId('share').onclick = async () => copy(await toLink(draft()));
  byId('curl').onclick = async () => copy(functions.length ? asCurl('run', runRequest()) : asCurl('compile', compileRequest()));
  byId('call').onsubmit = event => {
    event.preventDefault();
    return runOrStop();
  };
  document.querySelectorAll('[role=tab]').forEach(tab => tab.addEventListener('click', () => showTab(tab)));
  addEventListener('keydown', event => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      byId('run').click();
    }
  });
  addEventListener('hashchange', openLink);
  addEventListener('pagehide', () => sessionStorage.setItem(DRAFT, JSON.stringify(draft())));
}

addEventListener('unhandledrejection', event => say(event.reason.message, 'error'));
const capabilities = await call('capabilities');
hasPtxas = Boolean(capabilities.hasPtxas);
offer('chip', capabilities.chips, capabilities.defaultChip);
offer('device', (capabilities.devices ?? []).map((/** @type {{name: string}} */ device) => device.name));
byId('example').append(...Object.entries(EXAMPLES).map(([name, {title}]) => new Option(title, name)));
listen();
const saved = sessionStorage.getItem(DRAFT);
if (location.hash) {
  await openLink();
} else if (saved) {
  open(JSON.parse(saved));
} else {
  await openExample('saxpy');
}
