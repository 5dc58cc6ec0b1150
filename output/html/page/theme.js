// Light or dark, and the style sheet's colours for the canvas.

/** @typedef {ReturnType<typeof readPalette>} Palette */

/** @param {string[]} states */
export function readPalette(states) {
    const style = getComputedStyle(document.documentElement);
    const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
    return {
        page: colour('page'),
        accent: colour('accent'),
        grew: colour('grew'),
        shrank: colour('shrank'),
        same: colour('same'),
        text: colour('text'),
        quiet: colour('quiet'),
        group: colour('group'),
        panel: colour('panel'),
        lock: colour('lock'),
        lockText: colour('lock-text'),
        pause: colour('pause'),
        throttled: colour('throttled'),
        queue: colour('queue'),
        match: colour('match'),
        matchText: colour('match-text'),
        states: states.map(state => colour(`state-${state}`) || colour('state-unknown')),
        fontFamily: getComputedStyle(document.body).fontFamily,
    };
}

/**
 * Follows the system's theme. `button` switches between light and dark.
 * @param {HTMLElement} button @param {() => void} changed
 */
export function followTheme(button, changed) {
    const system = matchMedia('(prefers-color-scheme: dark)');
    const {dataset} = document.documentElement;
    const apply = (/** @type {boolean} */ dark) => {
        dataset.theme = dark ? 'dark' : 'light';
        changed();
    };
    system.addEventListener('change', () => apply(system.matches));
    button.addEventListener('click', () => apply(dataset.theme !== 'dark'));
    apply(system.matches);
}
