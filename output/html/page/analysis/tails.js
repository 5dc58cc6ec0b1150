// What makes the slow requests of a pool or an endpoint differ from its other ones. As analysis/request/tails.c.
import {isBusy} from '../data/profile.js';
import {weightedSteps} from '../data/requests.js';
import {sumOf, ticksOf} from '../lists.js';
import {findCauses} from './causes.js';
import {isOfServer} from './pool_roles.js';

/** @typedef {import('./latencies.js').Latency} Latency */
/** @typedef {ReturnType<typeof describeTail>} Tail */

const TAILS_KEPT = 5;
const TAIL_CAUSES = 3;
const MIN_USUAL_TICKS = 20;

/**
 * @param {Latency} latency @param {import('./distribution.js').TailSplit} split
 * @param {import('../data/selection.js').Selection} selection
 */
function describeTail(latency, split, selection) {
    const slow = latency.requests.filter(request => request.ticks > split.ticks);
    const usual = latency.requests.filter(request => request.ticks <= split.ticks && !request.isOpen);
    const [slowSteps, usualSteps] = [weightedSteps(slow), weightedSteps(usual)];
    return {
        latency,
        split,
        slowTicks: ticksOf(slowSteps),
        usualTicks: ticksOf(usualSteps),
        knowsUsual: sumOf(usual, request => ticksOf(request.steps)) >= MIN_USUAL_TICKS,
        causes: findCauses(slowSteps.filter(step => isBusy(step) && selection.hasState(step.labels.state))).slice(0, TAIL_CAUSES)
            .map(cause => ({...cause, usualTicks: ticksOf(usualSteps.filter(step => isBusy(step) && step.place.cause === cause.key))})),
    };
}

/** @param {import('./latencies.js').Latencies} latencies @returns {Tail[]} The most slow time first, but background pools last. */
export function findTails({pools, selection}) {
    const candidates = [...pools.filter(pool => !pool.endpointsDiffer),
        ...pools.flatMap(pool => (pool.endpointsDiffer || !pool.split ? pool.endpoints : []))];
    return candidates.flatMap(latency => (latency.split ? [{latency, split: latency.split}] : []))
        .sort((a, b) => Number(a.latency.isBackground) - Number(b.latency.isBackground) ||
            Number(isOfServer(b.latency.group)) - Number(isOfServer(a.latency.group)) || b.split.slowTicks - a.split.slowTicks)
        .slice(0, TAILS_KEPT).map(({latency, split}) => describeTail(latency, split, selection)).filter(tail => tail.slowTicks > 0);
}
