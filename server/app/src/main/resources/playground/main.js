// @ts-check
// Joins the page's parts: it compiles as you type, and runs only when asked, since a link may be anyone's.
import {ApiError, Outage, asCurl, call} from './api.js';
import {linkLines, markStale, showCompiled, showKernels} from './compiled.js';
import {byId, field, offer} from './dom.js';
import {choose, discard, lastOpened, openId, save, savedDrafts, titleOf} from './drafts.js';
import {createEditor, showDiagnostics} from './editor.js';
import {EXAMPLES} from './examples.js';
import {inputTexts, readInputs, showInputs, startInputs, typedInputs} from './inputs.js';
import {fromLink, toLink} from './link.js';
import {searchOps} from './ops.js';
import {adviceOf, showProfile} from './profile.js';
import {markResults, showNoResults, showResults} from './results.js';
import {askForToken, token} from './token.js';

/** @typedef {import('./link.js').Draft} Draft */

const PAUSE_MS = 200;
const RETRY_MS = 1500;

const source = createEditor('source', 'MLIR source', {mode: 'mlir'});

/** @type {import('./api.js').FunctionInfo[]} */
let functions = [];
/** @type {Draft | undefined} One that was just opened, whose inputs wait for the program's functions. */
let opened;
/** @type {(() => void) | undefined} Ends the run that is under way. */
let stop;
let compiling = new AbortController();
let compiled = Promise.resolve();
/** @type {Promise<import('./compiled.js').CompileResponse>} With ptxas's counts, or empty. */
let assembled = Promise.resolve({});
/** @type {import('./api.js').Diagnostic[]} The last compile's. */
let diagnostics = [];
/** @type {{hasPtxas?: boolean} | undefined} None until the server has answered, and again after an outage. */
let server;
/** Counts the changes of the program and of its inputs. */
let version = 0;

const program = () => ({mlirText: source.getValue()});

/** @returns {Draft} */
const draft = () => ({
  entry: opened?.entry ?? field('entry').value,
  inputs: opened ? opened.inputs : inputTexts(),
  chip: field('chip').value || opened?.chip,
  text: source.getValue(),
});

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

/**
 * Cancels the compile before, so that no late answer can replace a newer one.
 * @param {string} [outage] that this is another try after
 */
function compileSoon(outage) {
  compiling.abort();
  const {signal} = compiling = new AbortController();
  markStale();
  say(outage ? `${outage} Trying again…` : 'Compiling…', outage ? 'error' : 'hint');
  compiled = new Promise(resolve => setTimeout(resolve, outage ? RETRY_MS : PAUSE_MS)).then(() => compile(signal)).catch(error => {
    if (signal.aborted) {
      return;
    }
    const isTheProgram = error instanceof ApiError;
    showDiagnostics(source, diagnostics = isTheProgram ? diagnosticsOf(error) : []);
    say(isTheProgram ? 'Does not compile' : error.message, 'error');
    if (error instanceof Outage) {
      server = undefined;
      compileSoon(error.message);
    }
  });
}

/** @param {AbortSignal} signal */
async function meetServer(signal) {
  const capabilities = await call('capabilities', undefined, signal);
  offer('chip', capabilities.chips, opened?.chip, field('chip').value, capabilities.defaultChip);
  offer('device', (capabilities.devices ?? []).map((/** @type {{name: string}} */ device) => device.name), field('device').value);
  return capabilities;
}

/** @param {AbortSignal} signal */
async function compile(signal) {
  const {hasPtxas} = server ??= await meetServer(signal);
  functions = (await call('verify', {program: program()}, signal)).functions ?? [];
  offer('entry', functions.map(each => each.name), opened?.entry, field('entry').value, 'main');
  showEntry(opened?.inputs);
  opened = functions.length ? undefined : opened;
  assembled = Promise.resolve({});
  const options = {returnStages: true, lineInfo: true};
  const request = compileRequest();
  const start = performance.now();
  const response = await call('compile', {...request, options}, signal);
  say(`Compiled in ${Math.round(performance.now() - start)} ms`);
  showCompiled(response);
  showDiagnostics(source, diagnostics = response.diagnostics ?? []);
  if (hasPtxas) {
    // The assembler is several times slower than the compiler, so neither the PTX nor a plain run waits for it.
    const answer = call('compile', {...request, options: {cubin: true}}, signal);
    answer.then(showKernels, error => signal.aborted || say(error.message, 'error'));
    assembled = answer.catch(() => ({}));
  }
}

/** @param {string[]} [texts] */
function showEntry(texts) {
  showInputs(functions.find(each => each.name === field('entry').value), texts);
}

/** What a run showed no longer holds. */
function outdate() {
  version++;
  markResults(true);
  showDiagnostics(source, diagnostics);
}

function keep() {
  save({...draft(), typed: typedInputs()});
  listDrafts();
}

function listDrafts() {
  byId('drafts').replaceChildren(...savedDrafts().map(each => new Option(titleOf(each), each.id)));
  field('example').value = lastOpened() ?? '';
  byId('discard').hidden = !openId();
}

async function run() {
  const running = new AbortController();
  const stopKey = String(Math.random());
  const stopped = new Promise((_, reject) => running.signal.addEventListener('abort', reject));
  stop = () => running.abort();
  byId('run').textContent = 'Stop';
  showNoResults('Running…');
  let ranVersion = version;
  try {
    await Promise.race([compiled, stopped]);
    ranVersion = version;
    showDiagnostics(source, diagnostics);
    // The server then ends the run with what it has printed. A run that it has not begun is just abandoned.
    stop = () => call('stop', {stopKey}, AbortSignal.timeout(RETRY_MS)).then(({found}) => found, () => false)
        .then(found => setTimeout(() => running.abort(), found ? RETRY_MS : 0));
    const response = await call('run', {...runRequest(), stopKey}, running.signal);
    const advice = response.profile ? adviceOf(response.profile, await assembled) : [];
    showResults(response);
    if (response.profile) {
      showProfile(source, response.profile, response.device);
    }
    if (ranVersion === version) {
      // A run has the compile's warnings, and may have more.
      showDiagnostics(source, [...response.diagnostics ?? [], ...advice]);
    }
  } catch (error) {
    showNoResults(running.signal.aborted ? 'Stopped.' : /** @type {Error} */ (error));
    if (error instanceof ApiError && error.diagnostics.length && ranVersion === version) {
      showDiagnostics(source, error.diagnostics);
    }
  } finally {
    markResults(ranVersion !== version);
    stop = undefined;
    byId('run').textContent = 'Run';
  }
}

/** @param {Draft} next */
function show(next) {
  opened = next;
  stop?.();
  startInputs(next.typed ?? {});
  offer('chip', [...byId('chip').children].map(option => String(option.textContent)), next.chip, field('chip').value);
  diagnostics = [];
  source.setValue(next.text);
  source.clearHistory();
  showNoResults('Press Run, or Ctrl+Enter.');
}

/** @param {string} name a draft's id or an example's name */
async function open(name) {
  const saved = savedDrafts().find(each => each.id === name);
  const example = Object.hasOwn(EXAMPLES, name) ? name : 'saxpy';
  try {
    const next = saved ?? {text: await exampleText(example), inputs: EXAMPLES[example].inputs, entry: 'main'};
    choose(saved ? name : example);
    show(next);
  } catch (error) {
    say(/** @type {Error} */ (error).message, 'error');
  } finally {
    listDrafts();
  }
}

/** @param {string} name */
async function exampleText(name) {
  const response = await fetch(`assets/examples/${name}.mlir`).catch(() => undefined);
  if (!response?.ok) {
    throw new Error('The example did not load. Pick it again when the server is back.');
  }
  return response.text();
}

/** The link becomes a draft of its own, and leaves the address bar, so that a reload keeps later edits. */
async function openLink() {
  const {text, inputs, entry, chip} = await fromLink(location.hash);
  choose(savedDrafts().find(each => each.text === text && String(each.inputs) === String(inputs))?.id ?? '');
  show({text, inputs, entry, chip});
  keep();
  history.replaceState(null, '', location.pathname);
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
  source.on('changes', (/** @type {unknown} */ _, /** @type {{origin: string}[]} */ [{origin}]) => {
    diagnostics = [];
    outdate();
    compileSoon();
    if (origin !== 'setValue') {
      keep();
    }
  });
  byId('arguments').oninput = () => {
    outdate();
    keep();
  };
  byId('chip').onchange = () => {
    outdate();
    compileSoon();
    return openId() && keep();
  };
  byId('device').onchange = outdate;
  byId('sanitize').onchange = () => field('sanitize').checked && (field('device').value = 'cpu');
  byId('entry').onchange = () => {
    showEntry();
    outdate();
    return openId() && keep();
  };
  byId('example').onchange = () => open(field('example').value);
  byId('discard').onclick = () => {
    if (confirm('Delete this program from the browser?')) {
      discard();
      return open(lastOpened() ?? '');
    }
  };
  byId('change-token').onclick = async () => await askForToken('The token for this server:') && compileSoon();
  byId('op-search').oninput = searchOps;
  byId('share').onclick = async () => copy(await toLink(draft()));
  byId('curl').onclick = async () => copy(functions.length ? asCurl('run', runRequest()) : asCurl('compile', compileRequest()));
  byId('call').onsubmit = event => {
    event.preventDefault();
    return stop ? stop() : run();
  };
  document.querySelectorAll('[role=tab]').forEach(tab => tab.addEventListener('click', () => showTab(tab)));
  addEventListener('keydown', event => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      byId('run').click();
    }
  });
  addEventListener('hashchange', () => openLink().catch(showNoResults));
  addEventListener('storage', listDrafts);
  addEventListener('unhandledrejection', event => say(event.reason.message, 'error'));
  addEventListener('error', event => say(event.error.message, 'error'));
}

byId('examples').append(...Object.entries(EXAMPLES).map(([name, {title}]) => new Option(title, name)));
byId('change-token').hidden = !token();
listen();
if (location.hash) {
  await openLink().catch(error => open(lastOpened() ?? '').finally(() => showNoResults(error)));
} else {
  await open(lastOpened() ?? '');
}
