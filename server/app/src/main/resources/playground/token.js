// @ts-check
// The bearer token, and the dialog that takes it.
import {byId, field} from './dom.js';

const TOKEN = 'kiln.token';

/** Once the user has left the dialog, only its button opens it again. */
let declined = false;

export const token = () => sessionStorage.getItem(TOKEN);

/**
 * Calls that are refused together all wait for the one dialog.
 * @param {string} why
 * @returns {Promise<boolean>} whether the user gave a token, or signed out
 */
export function askForToken(why) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('login'));
  if (!dialog.open) {
    byId('login-why').textContent = why;
    byId('sign-out').hidden = !token();
    byId('change-token').hidden = false;
    field('token').value = dialog.returnValue = '';
    dialog.showModal();
  }
  return new Promise(resolve => dialog.addEventListener('close', () => {
    declined = dialog.returnValue !== 'in';
    if (dialog.returnValue === 'in') {
      sessionStorage.setItem(TOKEN, field('token').value.trim());
    } else if (dialog.returnValue === 'out') {
      sessionStorage.removeItem(TOKEN);
    }
    resolve(Boolean(dialog.returnValue));
  }, {once: true}));
}

/**
 * Whether a call that the server refused with this token is worth another try.
 * @param {string | null} refused
 */
export const hasAnother = async refused => refused !== token()
    || !declined && await askForToken(refused ? 'The server refused that token.' : 'This server needs a token.') && !declined;
