// The tooltip, and its text for a box.
import {isMethod} from './captions.js';
import {byId, element, swatch} from './dom.js';
import {duration, percent, shownName, timeAndThreads} from './words.js';

/** @typedef {import('./bars.js').Bar} Bar */
/** @typedef {import('./boxes.js').Box} Box */

const MOST_LINES = 8;
const MOST_FOLDED_NAMES = 12;

/** @param {string[]} items @param {number} most */
function firstOf(items, most) {
    return items.length > most ? [...items.slice(0, most - 1), `and ${items.length - most + 1} more`] : items;
}

/**
 * "Orders.java:45, 52", or "".
 * @param {Bar} bar
 */
function sourceLines(bar) {
    const {tree} = bar.view;
    const sources = [...new Set(bar.nodes.flatMap(node => tree.framesOf(node)))]
        .map(frame => tree.profile.sourceOf(frame)).filter(source => source.file !== '');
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
    const notes = {all: '', lock: '', frame: '', pool: 'pool', thread: 'thread',
        owner: "In the lock's owner or the awaited thread. The time is that of the threads that wait for it."};
    return [element('div', 'title', shownName(bar.caption.name)),
        ...[sourceLines(bar), notes[bar.caption.kind]].filter(Boolean).map(note => element('div', 'quiet', note))];
}

/** @param {Bar} bar @param {import('./comparison.js').Comparison} comparison */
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
 * "peer: db:5432 40%", for the largest of the labels that the page has no code for.
 * @param {Bar} bar
 */
function otherLabelsOf({view, tickSources, ticks}) {
    const withCallees = view.ticks === view.tree.ticks; // the view of leaves counts only each node's own time
    const lines = [...view.tree.ticksByOtherLabel(tickSources, withCallees)].sort((a, b) => b[1] - a[1])
        .map(([label, part]) => `${shownName(label)} ${percent(part, ticks)}`);
    return firstOf(lines, MOST_LINES).map(line => element('div', 'quiet', line));
}

/** @param {Box} box @param {Box} zoom */
function timesOf({bar, isFold}, zoom) {
    const {profile, ticks} = bar.view.tree;
    const shares = [`${percent(bar.ticks, ticks[0])} of the time shown`];
    if (zoom.bar.ticks < ticks[0] && bar.ticks <= zoom.bar.ticks)
        shares.push(`${percent(bar.ticks, zoom.bar.ticks)} of the zoom`);
    const lines = [element('div', 'figures', timeAndThreads(bar.ticks, profile)), element('div', '', shares.join(' · '))];
    const own = bar.children.reduce((rest, child) => rest - (isMethod(child.caption) ? child.ticks : 0), bar.ticks);
    if (own > 0 && isMethod(bar.caption) && !isFold && !bar.view.inverted)
        lines.push(element('div', '', `${duration(own * profile.intervalNs)} in the method itself`));
    return lines.concat(profile.states.map((name, state) => ({name, part: bar.partTicks[state]}))
        .filter(({part}) => part > 0).sort((a, b) => b.part - a.part)
        .map(({name, part}) => element('div', '', swatch(name), `${name} ${percent(part, bar.ticks)}`)));
}

/**
 * Shows the tooltip beside a point, and keeps it inside the browser window.
 * @param {HTMLElement[]} lines @param {number} x @param {number} y
 */
export function showTooltipAt(lines, x, y) {
    const gap = 14;
    const tooltip = byId('tooltip');
    tooltip.replaceChildren(...lines);
    tooltip.hidden = false;
    const {clientWidth, clientHeight} = document.documentElement;
    const {offsetWidth, offsetHeight} = tooltip;
    tooltip.style.left = `${Math.max(0, Math.min(x + gap, clientWidth - offsetWidth - gap))}px`;
    tooltip.style.top = `${y + gap + offsetHeight <= clientHeight ? y + gap : Math.max(0, y - gap - offsetHeight)}px`;
}

/** @param {Box} box @param {Box} zoom @param {number} x @param {number} y */
export function showTooltip(box, zoom, x, y) {
    const {comparison} = box.bar.view.tree.profile;
    const details = comparison ? changesOf(box.bar, comparison) : timesOf(box, zoom);
    showTooltipAt([...headingOf(box), ...details, ...otherLabelsOf(box.bar)], x, y);
}

export function hideTooltip() {
    byId('tooltip').hidden = true;
}
