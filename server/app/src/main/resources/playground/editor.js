// @ts-check
// The CodeMirror editors, their colouring, and what is marked in them.
import {SOURCE_FILE} from './api.js';
import {byId, make} from './dom.js';

/** @typedef {any} Editor CodeMirror is a plain script, with no types. */
const CodeMirror = /** @type {any} */ (window).CodeMirror;

const common = [
  {regex: /\/\/.*/, token: 'comment'},
  {regex: /"(?:[^\\"]|\\.)*"?/, token: 'string'},
  {regex: /%[\w$.#]+/, token: 'variable'},
  {regex: /-?\d[\da-fx.]*/i, token: 'number'},
];
CodeMirror.defineSimpleMode('mlir', {
  start: [
    {regex: /(?:[?*\d]+x)*(?:b?f\d+|[su]?i\d+|index)\b(?!\.)|(?:memref|tensor|vector|complex)(?=<)|![\w.]+/, token: 'type'},
    ...common,
    {regex: /[@^][\w$.]+/, token: 'def'},
    {regex: /\w+\.[\w.]+|(?:module|return|call)\b/, token: 'keyword'},
    {regex: /\w+/, token: null},
  ],
});
CodeMirror.defineSimpleMode('ptx', {
  start: [
    ...common,
    {regex: /\$\w+/, token: 'def'},
    {regex: /\.\w+/, token: 'type'},
    {regex: /[a-z]+(?=[.;\t ])/, token: 'keyword'},
    {regex: /\w+/, token: null},
  ],
});

/**
 * @param {string} id of the element to fill
 * @param {string} label for a screen reader
 * @param {{mode: 'mlir' | 'ptx', readOnly?: boolean}} options
 * @returns {Editor}
 */
export function createEditor(id, label, options) {
  const editor = CodeMirror(byId(id), {
    theme: 'kiln',
    lineNumbers: true,
    lineWrapping: !options.readOnly,
    matchBrackets: !options.readOnly,
    screenReaderLabel: label,
    // The keyboard must be able to leave the editor.
    extraKeys: {Tab: false, 'Shift-Tab': false},
    ...options,
  });
  // An editor in a hidden tab cannot measure itself.
  new ResizeObserver(() => editor.refresh()).observe(byId(id));
  return editor;
}

/**
 * Shades these lines, counted from 0, and no others.
 * @param {Editor} editor
 * @param {number[]} lines
 */
export function shade(editor, lines) {
  editor.operation(() => {
    for (const handle of editor.state.shaded ?? []) {
      editor.removeLineClass(handle, 'background', 'linked');
    }
    editor.state.shaded = lines.map(line => editor.addLineClass(line, 'background', 'linked')).filter(Boolean);
  });
}

/**
 * Underlines each diagnostic's place, and lists them all below the editor.
 * @param {Editor} editor
 * @param {import('./api.js').Diagnostic[]} diagnostics
 */
export function showDiagnostics(editor, diagnostics) {
  editor.getAllMarks().forEach((/** @type {{clear(): void}} */ mark) => mark.clear());
  const all = diagnostics.flatMap(diagnostic => [diagnostic, ...diagnostic.notes ?? []]);
  byId('diagnostics').replaceChildren(...all.map(({message, severity, location}) => {
    const kind = (severity ?? 'SEVERITY_ERROR') === 'SEVERITY_ERROR' ? 'error' : 'warning';
    const word = wordOf(editor, location);
    if (word) {
      editor.markText(...word, {className: `mark-${kind}`, attributes: {title: message}});
    }
    const place = word ? `${word[0].line + 1}:${word[0].ch + 1}: ` : '';
    return make('li', {}, linkTo(editor, location, place + (severity === 'SEVERITY_NOTE' ? 'note: ' : '') + message, kind));
  }));
}

/**
 * A button that takes the cursor to a place, if that is in the editor's text.
 * @param {Editor} editor
 * @param {import('./api.js').Diagnostic['location']} location
 * @param {string} text
 * @param {string} className
 */
export function linkTo(editor, location, text, className) {
  const word = wordOf(editor, location);
  const button = make('button', {className}, text);
  if (word) {
    button.onclick = () => {
      editor.setCursor(word[0]);
      editor.focus();
    };
  }
  return button;
}

/** @type {(editor: Editor, location: import('./api.js').Diagnostic['location']) => ReturnType<wordAt> | undefined} */
const wordOf = (editor, location) =>
  location?.file === SOURCE_FILE && location.line ? wordAt(editor, location.line - 1, location.column ?? 1) : undefined;

/**
 * @param {Editor} editor
 * @param {number} line
 * @param {number} column counted in bytes, from 1
 */
function wordAt(editor, line, column) {
  const text = editor.getLine(line) ?? '';
  const before = new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, column - 1)).length;
  const start = Math.max(0, Math.min(before, text.length - 1));
  return [{line, ch: start}, {line, ch: start + (/^[%@^]?[\w.]+/.exec(text.slice(start))?.[0].length ?? 1)}];
}
