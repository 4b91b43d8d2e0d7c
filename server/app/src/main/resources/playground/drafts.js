// @ts-check
// The user's own programs. They stay in this browser, and outlast the tab.

/**
 * @typedef {import('./link.js').Draft} Draft
 * @typedef {Draft & {id: string, time: number}} Saved
 */

const PREFIX = 'kiln.draft.';
const OPEN = 'kiln.open';

/** @returns {Saved[]} The newest first. */
export const savedDrafts = () => Object.keys(localStorage)
    .filter(key => key.startsWith(PREFIX))
    .map(key => JSON.parse(String(localStorage.getItem(key))))
    .sort((a, b) => b.time - a.time);

/** @type {Saved | undefined} As this tab last read or wrote it. None while an example is unchanged. */
let open;

export const openId = () => open?.id;

/** What this tab had open before a reload: a draft's id or an example's name. A new tab takes the newest draft. */
export const lastOpened = () => sessionStorage.getItem(OPEN) ?? savedDrafts()[0]?.id;

/** @param {string} name a draft's id or an example's name */
export function choose(name) {
  open = savedDrafts().find(draft => draft.id === name);
  sessionStorage.setItem(OPEN, name);
}

/**
 * Writes over the open draft, unless another tab has changed that since: then both versions stay.
 * @param {Draft} draft
 */
export function save(draft) {
  const stored = open && localStorage.getItem(PREFIX + open.id);
  const id = open && stored === JSON.stringify(open) ? open.id : `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const next = {...draft, id, time: Date.now()};
  try {
    localStorage.setItem(PREFIX + id, JSON.stringify(next));
  } catch {
    throw new Error('The browser has no room to keep this program. Delete another, or copy its link.');
  }
  open = JSON.parse(JSON.stringify(next));
  sessionStorage.setItem(OPEN, id);
}

export function discard() {
  localStorage.removeItem(PREFIX + open?.id);
  sessionStorage.removeItem(OPEN);
  open = undefined;
}

/** @param {Saved} draft */
export function titleOf({text, time}) {
  const start = text.split('\n').map(line => line.replace(/^\W+/, '').trim()).find(Boolean) ?? 'Empty';
  return `${start.slice(0, 32)} (${new Date(time).toLocaleString([], {dateStyle: 'short', timeStyle: 'short'})})`;
}
