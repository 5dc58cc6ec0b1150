// The rows below the chart: the JVM's pauses, the container's throttling, and the longest queues of the chosen pools.
import {findPauses, findThrottling} from '../analysis/pauses.js';
import {queueUsageOf} from '../analysis/queues.js';
import {pausesText, queueText, throttlingText} from '../summary/pool_rows.js';
import {shownName} from '../words.js';

/** @typedef {import('../data/figures.js').TickRange} TickRange */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {'pause' | 'throttled' | 'queue'} colour
 * @property {number} leastScale  A value this large may have the full height, and no smaller one.
 * @property {(peak: number) => string} scaleText
 * @property {(range: TickRange) => number} valueIn
 * @property {(range: TickRange) => string} textOf
 */

const MOST_QUEUE_TRACKS = 3;
/** A queue gets a track if its tasks waited for so many seconds in all. */
const LEAST_QUEUED = 1;

/** @param {import('../analysis/findings.js').Findings} findings Of all time. @returns {Track[]} */
export function findTracks({profile: {figures, intervalNs}, pauses, throttling, pools, selection}) {
    const nsIn = (/** @type {TickRange} */ {first, end}) => (end - first) * intervalNs;
    const shareText = (/** @type {string} */ whole) => (/** @type {number} */ peak) =>
        `up to ${Math.max(1, Math.round(100 * peak))}% of ${whole}`;
    /** @type {Track[]} */
    const tracks = [];
    if (pauses.longest) {
        tracks.push({name: 'JVM pauses', colour: 'pause', leastScale: 0.5, scaleText: shareText('the time'),
            valueIn: range => Math.min(figures.during('pause_ns', range).sum / nsIn(range), 1),
            textOf: range => pausesText(findPauses(figures, range))});
    }
    if (throttling.throttled > 0) {
        const valueIn = (/** @type {TickRange} */ range) => {
            const {throttled, periods} = findThrottling(figures, range);
            return throttled > 0 ? throttled / periods : 0;
        };
        tracks.push({name: 'Container throttled', colour: 'throttled', leastScale: 1, scaleText: shareText('the periods'), valueIn,
            textOf: range => throttlingText(findThrottling(figures, range))});
    }
    const queued = pools.filter(({queue}) => (queue.length || 0) * selection.durationNs >= LEAST_QUEUED * 1e9)
        .sort((a, b) => (b.queue.length || 0) - (a.queue.length || 0));
    for (const {id, name} of queued.slice(0, MOST_QUEUE_TRACKS)) {
        const usageIn = (/** @type {TickRange} */ range) => queueUsageOf(figures, id, range, nsIn(range));
        // In a short range, the readings cover too uneven a time to count executors by.
        const lengthIn = (/** @type {TickRange} */ range) => {
            const {count, sum} = figures.during('queue_length_us', range, id);
            return count > 0 ? sum / count * Math.max(1, Math.round(count * 1e3 / nsIn(range))) : 0;
        };
        tracks.push({name: `Queue of ${shownName(name)}`, colour: 'queue', leastScale: LEAST_QUEUED,
            scaleText: peak => `up to ${Math.max(1, Math.round(peak))} waiting`, valueIn: lengthIn,
            textOf: range => queueText(usageIn(range))});
    }
    return tracks;
}
