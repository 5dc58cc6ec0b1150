// Finds and creates elements. Text enters the document only as text nodes.
import {visible} from './words.js';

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
    made.append(...content.map(part => (typeof part === 'string' ? visible(part) : part)));
    return made;
}

/**
 * Sizes a canvas for its element, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
export function contextOf(canvas) {
    const {width, height} = canvas.getBoundingClientRect();
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

/**
 * Replaces an element's content. If a button in it had the focus, the one at the same position gets it.
 * @param {HTMLElement} parent @param {Node[]} content
 */
export function refill(parent, content) {
    const focused = [...parent.querySelectorAll('button')].findIndex(button => button === document.activeElement);
    parent.replaceChildren();
    content.forEach(part => parent.append(part));
    const buttons = parent.querySelectorAll('button');
    if (focused >= 0 && buttons.length > 0)
        buttons[Math.min(focused, buttons.length - 1)].focus({preventScroll: true});
}

/** @param {string} className @param {(event: MouseEvent) => void} clicked @param {(string | Node)[]} content */
export function makeButton(className, clicked, ...content) {
    const made = element('button', className, ...content);
    made.addEventListener('click', clicked);
    return made;
}

/** @param {string} state */
export function swatch(state) {
    const made = element('span', 'swatch');
    made.style.background = `var(--state-${state}, var(--state-unknown))`;
    return made;
}
