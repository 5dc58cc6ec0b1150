// The keyboard. The dialog in page.html lists the keys.
import {byId, inputById} from './dom.js';

/** @typedef {import('./graph/graph.js').Graph} Graph */
/** @typedef {import('./graph/boxes.js').Box} Box */

/**
 * The keys that stand for a click on a control.
 * @type {Record<string, string | undefined>}
 */
const CONTROL_OF_KEY =
    {'i': 'idle', 'o': 'owners', 'l': 'libraries', 't': 'theme', '?': 'show-help', 'Escape': 'reset', 'a': 'whole', 'f': 'wide'};

/** @param {Graph} graph @param {number} row */
function boxesInRow(graph, row) {
    return (graph.rows[row] || []).flatMap(cell => cell.narrowBoxes || [cell.box]);
}

/** @param {Graph} graph @param {Box} from @param {string} key @returns {Box | null | undefined} */
function boxBeside(graph, from, key) {
    if (key === 'ArrowUp')
        return from.parent;
    if (key === 'ArrowDown')
        return from.row < graph.zoom.row ? graph.rows[from.row + 1][0].box : from.children[0];
    const drawn = boxesInRow(graph, from.row);
    const row = drawn.includes(from) || !from.parent ? drawn : from.parent.children;
    return row[row.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
}

/**
 * Selects the next or the previous of the outermost matches inside the zoom, and wraps around at the ends.
 * @param {Graph} graph @param {1 | -1} step
 */
function selectMatch(graph, step) {
    const {search, selected} = graph;
    if (!search)
        return;
    const matches = [];
    const pending = [...graph.zoom.children].reverse();
    for (let box = pending.pop(); box; box = pending.pop()) {
        if (search.shareOf(box) > 0)
            matches.push(box);
        else if (search.leadsToHit(box.bar))
            [...box.children].reverse().forEach(child => pending.push(child));
    }
    const at = selected ? matches.indexOf(selected) : -1;
    if (matches.length > 0)
        graph.select(matches[at < 0 && step < 0 ? matches.length - 1 : (at + step + matches.length) % matches.length]);
}

/** @param {Graph} graph @param {string} key @returns {boolean} Whether the key meant something. */
function pressInSearch(graph, key) {
    if (key === 'Escape') {
        inputById('search').value = '';
        byId('search').dispatchEvent(new Event('input'));
        graph.canvas.focus({preventScroll: true});
    } else if (key === 'Enter') {
        selectMatch(graph, 1);
    }
    return key === 'Escape' || key === 'Enter';
}

/** @param {Graph} graph @param {string} key @param {boolean} onControl @returns {boolean} Whether the key meant something. */
function pressOnPage(graph, key, onControl) {
    const {selected, zoom} = graph;
    const control = CONTROL_OF_KEY[key];
    if (control) {
        byId(control).click();
    } else if (key === 'c') {
        byId(zoom.bar.view.inverted ? 'calls' : 'callers').click();
    } else if (key === 'w') {
        byId('chart').focus();
    } else if (key === '/') {
        byId('search').focus();
        inputById('search').select();
    } else if (key === 'n' || key === 'N') {
        selectMatch(graph, key === 'n' ? 1 : -1);
    } else if (key.startsWith('Arrow')) {
        graph.select(selected ? boxBeside(graph, selected, key) || selected : zoom);
    } else if (key === 'Enter' && selected && !onControl) {
        graph.open(selected);
    } else if (key === 'Backspace') {
        let wider = zoom;
        while (wider.parent && wider.bar.ticks === zoom.bar.ticks)
            wider = wider.parent;
        graph.actions.zoomTo(wider);
    } else {
        return false;
    }
    return true;
}

/** @param {Graph} graph */
export function listenToKeys(graph) {
    addEventListener('keydown', event => {
        const {key, target} = event;
        if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector('dialog[open]'))
            return;
        if (target instanceof Node && byId('summary').contains(target) && key.startsWith('Arrow'))
            return;
        const onControl = target !== graph.canvas && target !== document.body;
        if (target === byId('search') ? pressInSearch(graph, key) : pressOnPage(graph, key, onControl))
            event.preventDefault();
    });
}
