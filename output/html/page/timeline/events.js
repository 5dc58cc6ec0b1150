// The marks above the chart: hangs, spikes, gaps and the open request. Each but a gap leads to its own time.
import {byId, element, makeButton, refill} from '../dom.js';
import {targetOfHang, targetOfSpike} from '../summary/alerts.js';
import {duration} from '../words.js';

/** @typedef {{name: string, kind: string, first: number, end: number, target?: Partial<import('../view.js').View>}} TimelineEvent */

const EVENT_ROW_PX = 17;
const MOST_EVENT_ROWS = 3;
const MOST_MARKED_GAPS = 10;
const CHARACTER_PX = 7;

/** @param {import('../model.js').Model} model @param {import('../data/timeline_data.js').TimelineData} times @returns {TimelineEvent[]} */
function eventsOf({profile, request, allTimeFindings: {hangs, spikes}}, times) {
    let cutNs = 0;
    const gaps = (profile.recording.gaps || []).map(({afterNs, lengthNs}) => {
        const tick = (afterNs - cutNs) / profile.intervalNs;
        cutNs += lengthNs;
        return {name: `gap of ${duration(lengthNs)}`, kind: 'gap', first: tick, end: tick, lengthNs};
    });
    const requestTicks = request && {first: request.firstTick, end: request.firstTick + request.ticks};
    return [
        ...hangs.map(hang => ({name: hang.isDeadlock ? 'deadlock' : 'stuck', kind: 'hang', first: hang.firstTick, end: hang.endTick,
            target: targetOfHang(profile, hang)})),
        ...spikes.map(spike => ({name: 'spike', kind: 'spike', ...spike.when, target: targetOfSpike(profile, spike)})),
        ...requestTicks ? [{name: 'request', kind: 'open', ...requestTicks, target: {window: times.bucketsCovering(requestTicks)}}] : [],
        ...gaps.sort((a, b) => b.lengthNs - a.lengthNs).slice(0, MOST_MARKED_GAPS),
    ];
}

/**
 * @param {import('../model.js').Model} model @param {import('../data/timeline_data.js').TimelineData} times
 * @param {(target: Partial<import('../view.js').View>) => void} follow
 */
export function showEvents(model, times, follow) {
    const band = byId('events');
    const width = band.clientWidth;
    const xOf = (/** @type {number} */ tick) => width * Math.max(0, Math.min(tick / times.lastTick, 1));
    /** @type {{from: number, to: number, row: number}[]} */
    const taken = [];
    const marks = eventsOf(model, times).flatMap(({name, kind, first, end, target}) => {
        const [left, length, labelPx] = [xOf(first), Math.max(xOf(end) - xOf(first), 3), CHARACTER_PX * name.length];
        const isAtEnd = left + labelPx > width;
        const [from, to] = isAtEnd ? [left + length - labelPx, left + length] : [left, left + Math.max(length, labelPx)];
        let row = 0;
        while (taken.some(other => other.row === row && other.from < to && from < other.to))
            row++;
        if (row >= MOST_EVENT_ROWS && kind !== 'open')
            return [];
        taken.push({from, to, row});
        const label = element('span', isAtEnd ? 'at-end' : '', name);
        const mark = target ? makeButton(kind, () => follow(target), label) : element('div', kind, label);
        Object.assign(mark.style, {left: `${Math.min(left, width - length)}px`, width: `${length}px`, bottom: `${row * EVENT_ROW_PX}px`});
        return [mark];
    });
    band.style.height = `${EVENT_ROW_PX * (1 + Math.max(model.profile.requests.length > 0 ? 0 : -1, ...taken.map(({row}) => row)))}px`;
    refill(band, marks);
}
