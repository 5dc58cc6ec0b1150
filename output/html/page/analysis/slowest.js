// Joins the kept requests that are parts of one piece of work, and ranks them. As profile/request/traces.c and
// analysis/request/request_findings.c.
import {groupBy} from '../lists.js';
import {isEndless, keyOfPool} from './pool_roles.js';

/** @typedef {import('../data/requests.js').KeptRequest} KeptRequest */
/** @typedef {ReturnType<typeof joinParts>} JoinedRequest */

/** @param {KeptRequest[]} parts By their first ticks. */
function joinParts(parts) {
    const [{firstTick}] = parts;
    const ticks = parts.reduce((end, part) => Math.max(end, part.endTick), firstTick) - firstTick;
    const isCut = parts.some(part => part.isOpen || part.mayBeOlder);
    /** @type {import('./distribution.js').Length} */
    const length = ticks <= 2 && !isCut ? {ticks: ticks + 1, kind: 'below'} : {ticks, kind: isCut ? 'at_least' : 'about'};
    return {parts, lead: parts.find(part => part.boundary === 'http') || parts[0], firstTick, ticks, length};
}

/**
 * Each HTTP request with a span of its own begins a new piece of work.
 * @param {KeptRequest[]} trace
 */
function splitTrace(trace) {
    /** @type {KeptRequest[][]} */
    const pieces = [];
    /** @type {string | null} */
    let httpSpan = null;
    for (const part of trace.sort((a, b) => a.firstTick - b.firstTick)) {
        const span = part.written.spanId || '';
        if (pieces.length === 0 || (part.boundary === 'http' && httpSpan !== null && (span === '' || span !== httpSpan)))
            pieces.push([]);
        if (part.boundary === 'http')
            httpSpan = span;
        pieces[pieces.length - 1].push(part);
    }
    return pieces;
}

/** @param {KeptRequest[]} requests */
export function joinRequests(requests) {
    const traces = groupBy(requests, ({id, written: {source, traceId}}) => (traceId ? `${source} ${traceId}` : id));
    return [...traces.values()].flatMap(splitTrace).map(joinParts);
}

/** @param {import('./latencies.js').Latencies} latencies @returns {JoinedRequest[]} Background and endless tasks come last. */
export function findSlowest({requests, pools}) {
    const foreground = new Set(pools.filter(pool => !pool.isBackground).map(({group}) => keyOfPool(group)));
    const rankOf = (/** @type {JoinedRequest} */ {lead}) => Number(!foreground.has(keyOfPool(lead)) || isEndless(lead));
    return joinRequests(requests).map(request => ({request, rank: rankOf(request)}))
        .sort((a, b) => a.rank - b.rank || b.request.ticks - a.request.ticks || a.request.firstTick - b.request.firstTick)
        .map(({request}) => request);
}
