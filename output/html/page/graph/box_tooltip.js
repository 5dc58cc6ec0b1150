// What the tooltip says of a box.
import {element, swatch} from '../dom.js';
import {showTooltipAt} from '../tooltip.js';
import {duration, percent, shownName, timeAndThreads} from '../words.js';
import {isMethod} from './captions.js';

/** @typedef {import('./bars.js').Bar} Bar */
/** @typedef {import('./boxes.js').Box} Box */

const MOST_LINES = 8;
const MOST_FOLDED_NAMES = 12;

/** @param {string[]} items @param {number} most */
function firstOf(items, most) {
    return items.length > most ? [...items.slice(0, most - 1), `and ${items.length - most + 1} more`] : items;
}

/**
 * "Orders.java:45, 52", or "". These are the lines of the bar's own samples, so a caller has only those that make the call.
 * @param {Bar} bar
 */
function sourceLines(bar) {
    const {tree, inverted, sources: sourceNodes} = bar.view;
    const {stacks} = tree.profile;
    const nodeOfSource = new Map(bar.tickSources.map((source, i) => [source, bar.nodes[i]]));
    /** @type {Set<number>} */
    const found = new Set();
    for (const index of isMethod(bar.caption) ? bar.samples : []) {
        const wanted = inverted ? nodeOfSource.get(sourceNodes[index]) : bar.nodes[0];
        tree.walk(index, (node, stack) => node === wanted && found.add(stack));
    }
    const sources = [...found].map(stack => ({file: stacks.fileOf(stack), line: stacks.lineOf(stack)}))
        .filter(source => source.file !== '');
    if (sources.length === 0)
        return '';
    const {file} = sources[0];
    const lines = sources.filter(source => source.file === file && source.line > 0).map(source => source.line);
    const listed = firstOf([...new Set(lines)].sort((a, b) => a - b).map(String), MOST_LINES).join(', ');
    return shownName(file) + (listed && `:${listed}`);
}

/** @param {Box} box */
function headingOf({bar, bars, isFold}) {
    if (isFold) {
        const names = firstOf(bars.map(each => shownName(each.caption.name)), MOST_FOLDED_NAMES);
        return [element('div', 'title', `${bars.length} library frames; click to open`),
            ...names.map(name => element('div', 'quiet', name))];
    }
    const notes = {all: '', matches: '', lock: '', frame: '', pool: 'pool', thread: 'thread',
        owner: "In the lock's owner or the awaited thread. The time is that of the threads that wait for it."};
    return [element('div', 'title', shownName(bar.caption.name)),
        ...[sourceLines(bar), notes[bar.caption.kind]].filter(Boolean).map(note => element('div', 'quiet', note))];
}

/** @param {Bar} bar @param {import('../data/comparison.js').Comparison} comparison */
function changesOf({sides, partTicks, view}, comparison) {
    const [before, after] = sides;
    const row = (/** @type {string} */ name, /** @type {string} */ value) =>
        element('div', '', element('span', 'side', name), ` ${value}`);
    const change = row('change', comparison.fullChange(sides));
    change.classList.add('title');
    const states = view.tree.profile.states.map((name, state) => ({name, part: partTicks[state]}))
        .filter(({part}) => part > 0).sort((a, b) => b.part - a.part);
    return [element('div', 'figures', row('before', `${comparison.amount(before)} ${comparison.unitText}`)),
        row('after', comparison.amount(after)), change, element('div', 'quiet', states.map(({name}) => name).join(', '))];
}

/**
 * "peer: db:5432 40% of this bar", for the largest of the labels that have no bar of their own.
 * @param {Bar} bar
 */
function otherLabelsOf(bar) {
    /** @type {Map<string, number>} */
    const byLabel = new Map();
    for (const {labels, ticks} of bar.samples.map(index => bar.view.tree.samples[index]))
        labels.others.forEach(label => byLabel.set(label, (byLabel.get(label) || 0) + ticks));
    const lines = [...byLabel].sort((a, b) => b[1] - a[1])
        .map(([label, part]) => `${shownName(label)} ${percent(part, bar.ticks)} of this bar`);
    return firstOf(lines, MOST_LINES).map(line => element('div', 'quiet', line));
}

/** @param {Box} box @param {Box} zoom */
function timesOf({bar, isFold, row}, zoom) {
    const {profile, whole} = bar.view.tree;
    const shares = [`${percent(bar.ticks, whole.ticks)} of ${whole.name}`];
    if (zoom.bar.ticks < whole.ticks && row > zoom.row)
        shares.push(`${percent(bar.ticks, zoom.bar.ticks)} of the ${zoom.parent ? 'zoom' : 'graph'}`);
    const lines = [element('div', 'figures', timeAndThreads(bar.ticks, whole.selection)), element('div', '', shares.join(' · '))];
    const own = bar.children.reduce((rest, child) => rest - (isMethod(child.caption) ? child.ticks : 0), bar.ticks);
    if (own > 0 && isMethod(bar.caption) && !isFold && !bar.view.inverted)
        lines.push(element('div', '', `${duration(own * profile.intervalNs)} in the method itself`));
    return lines.concat(profile.states.map((name, state) => ({name, part: bar.partTicks[state]}))
        .filter(({part}) => part > 0).sort((a, b) => b.part - a.part)
        .map(({name, part}) => element('div', '', swatch(name), `${name} ${percent(part, bar.ticks)} of this bar`)));
}

/** @type {{box: Box, zoom: Box, lines: HTMLElement[]} | null} The lines take a pass over the samples, and the mouse moves often. */
let lastBoxTooltip = null;

/** @param {Box} box @param {Box} zoom @param {number} x @param {number} y */
export function showBoxTooltip(box, zoom, x, y) {
    if (!lastBoxTooltip || lastBoxTooltip.box !== box || lastBoxTooltip.zoom !== zoom) {
        const {comparison} = box.bar.view.tree.profile;
        const details = comparison ? changesOf(box.bar, comparison) : timesOf(box, zoom);
        lastBoxTooltip = {box, zoom, lines: [...headingOf(box), ...details, ...otherLabelsOf(box.bar)]};
    }
    showTooltipAt(lastBoxTooltip.lines, x, y);
}
