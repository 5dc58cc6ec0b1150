// Finds and creates elements. Text enters the document only as text nodes.

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
    return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tag @param {string} className @param {(string | Node)[]} content */
export function element(tag, className, ...content) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...content);
    return made;
}

/** @param {string} state */
export function swatch(state) {
    const made = element('span', 'swatch');
    made.style.background = `var(--state-${state}, var(--state-unknown))`;
    return made;
}
