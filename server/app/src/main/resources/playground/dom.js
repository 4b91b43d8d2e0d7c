// @ts-check
// Makes and finds elements. Text only ever becomes text nodes, so no program can put markup into the page.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id of an input, a select or a text area */
export const field = id => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} text */
export const hint = text => make('span', {className: 'hint'}, text);

/**
 * Gives a select these choices, and picks the first of `preferred` that is among them.
 * @param {string} id
 * @param {string[]} choices
 * @param {(string | undefined)[]} preferred
 */
export function offer(id, choices, ...preferred) {
  const select = field(id);
  select.replaceChildren(...choices.map(choice => new Option(choice)));
  select.value = preferred.find(choice => choice && choices.includes(choice)) ?? choices[0] ?? '';
}

/** @param {Element} button the one that is now chosen, among those beside it */
export function markCurrent(button) {
  for (const each of button.parentElement?.children ?? []) {
    each.ariaCurrent = String(each === button);
  }
}

/** @param {string | undefined} duration in protobuf's JSON: "0.0042s" */
export const milliseconds = duration => `${(parseFloat(duration ?? '0') * 1000).toFixed(2)} ms`;
