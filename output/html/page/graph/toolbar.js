// What the toolbar says of the graph: what it is narrowed to, its time, and the time that the search matches.
import {byId, element, inputById, makeButton, refill} from '../dom.js';
import {nameOfLatency, nameOfRequest} from '../summary/request_rows.js';
import {duration, joined, percent, shownName, splitPackage, timeAndThreads} from '../words.js';

/** @typedef {import('../model.js').Model} Model */
/** @typedef {import('./bars.js').Bar} Bar */

/** @param {NonNullable<import('../view.js').View['lengths']>} lengths @param {number} intervalNs */
export function lengthsText({over, upTo}, intervalNs) {
    return joined([over > 0 && `over ${duration(over * intervalNs)}`, upTo < Infinity && `up to ${duration(upTo * intervalNs)}`],
        ' and ') || 'of any length';
}

/** @param {Model} model @param {import('../view.js').Go} go */
export function showNarrowing(model, go) {
    const {view, request, profile} = model;
    const [sample] = view.row ? [...model.tree.samples.slice(0, 1), ...model.markedSamples || []] : [];
    const latency = view.endpoint && model.allTimeFindings.latencies.all.find(each => each.id === view.endpoint);
    /** @type {[unknown, string, Partial<import('../view.js').View>][]} */
    const parts = [
        [view.endpoint, latency ? nameOfLatency(latency) : 'an endpoint of another pool', {endpoint: ''}],
        [view.lengths, view.lengths ? `requests ${lengthsText(view.lengths, profile.intervalNs)}` : '', {lengths: null}],
        [request, request ? `one request: ${nameOfRequest(request)}` : '', {request: ''}],
        [view.row, sample ? model.row.describe(sample) : 'a row that has no time here', {row: ''}],
    ];
    const buttons = parts.filter(([isSet]) => isSet).map(([, text, undo]) => {
        const button = makeButton('', () => go(undo), text, element('span', 'quiet', ' ✕'));
        button.title = 'Remove this';
        return button;
    });
    byId('narrowing').hidden = buttons.length === 0;
    refill(byId('narrowing'), [element('h2', '', 'Only'), ...buttons]);
}

/** @param {import('./captions.js').Caption} callee */
function callersTitle({kind, name}) {
    if (kind === 'all' || kind === 'matches')
        return `Callers of ${kind === 'all' ? 'all leaves' : `the ${shownName(name)}`}`;
    const method = splitPackage(shownName(name))[1];
    return kind === 'owner' ? `Callers of ${method} in lock owners, by the time of those who wait for them` : `Callers of ${method}`;
}

/** @param {Model} model @param {Bar} zoom @param {boolean} isComplete Whether the zoom that was asked for has time here. */
export function showGraphTotals({root, tree: {whole}, profile: {comparison, samples}, view}, zoom, isComplete) {
    byId('calls').setAttribute('aria-pressed', String(!view.callers));
    byId('callers').setAttribute('aria-pressed', String(Boolean(view.callers)));
    const share = !comparison && zoom.ticks < whole.ticks && `${percent(zoom.ticks, whole.ticks)} of ${whole.name}`;
    byId('shown').textContent = joined([
        view.callers && callersTitle(root.caption),
        !isComplete && 'The zoomed frame has no time here',
        joined([zoom !== root && 'Zoom', share], ': '),
        comparison ? comparison.sentence(zoom.sides) : timeAndThreads(zoom.ticks, whole.selection),
    ], ' · ');
    byId('empty').hidden = root.ticks > 0;
    byId('empty').textContent = samples.some(sample => sample.hasStack) ?
        `No time is left ${view.window ? 'in this window ' : ''}under these switches.` :
        'This recording has no stacks.';
}

/** @param {Model} model @param {import('./search.js').Search} search @param {Bar} zoom */
function matchedText({tree, profile: {comparison}, root}, search, zoom) {
    const {whole} = tree;
    const {ticks, ownerTicks, sides} = search.sum(tree.samples.map((_, index) => index));
    if (search.error && ticks + ownerTicks === 0)
        return `Not a regex: ${search.error}`;
    if (comparison)
        return `${comparison.fromTo(sides)} matched${ownerTicks > 0 ? ', and some in lock owners' : ''}`;
    const inZoom = search.sum(zoom.samples);
    const part = `${percent(inZoom.ticks + inZoom.ownerTicks, zoom.ticks)} of the ${zoom === root ? 'graph' : 'zoom'}`;
    return joined([`${percent(ticks, whole.ticks)} of ${whole.name} matched`,
        ownerTicks > 0 && `and ${percent(ownerTicks, whole.ticks)} waited for a thread that matches`]) +
        (zoom.ticks < whole.ticks ? ` (${part})` : '');
}

/** @param {Model} model @param {Bar} zoom */
export function showMatches(model, zoom) {
    const field = inputById('search');
    const text = model.search ? matchedText(model, model.search, zoom) : '';
    if (field.value !== model.view.search)
        field.value = model.view.search;
    field.setAttribute('aria-invalid', String(text.startsWith('Not a regex')));
    byId('matched').textContent = text;
}
