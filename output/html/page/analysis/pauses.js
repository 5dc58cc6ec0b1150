// When the whole JVM stood still: at its safepoints, or because its container was throttled. As analysis/time/pauses.c.
import {largestOf, sumOf} from '../lists.js';

/** @typedef {import('../data/figures.js').Figures} Figures */
/** @typedef {import('../data/figures.js').TickRange} TickRange */
/** @typedef {ReturnType<typeof findPauses>} Pauses  Times are in nanoseconds. */
/** @typedef {ReturnType<typeof findThrottling>} Throttling */

/**
 * A pause that began before the range counts too.
 * @param {Figures} figures @param {TickRange} range
 */
export function findPauses(figures, range) {
    const causes = figures.seriesOf('pause_ns').map(series => ({name: series.detail || '', ...figures.within([series], range)}))
        .filter(({sum}) => sum > 0).map(cause => ({...cause, count: Math.max(cause.count, 1)}));
    const watched = figures.seriesOf('pauses_watched_ns');
    return {
        watchedNs: figures.within(watched, range).sum,
        isGcOnly: figures.within(watched.filter(({detail}) => detail === 'gc'), range).sum > 0,
        count: sumOf(causes, cause => cause.count),
        totalNs: sumOf(causes, cause => cause.sum),
        longest: causes.length > 0 ? largestOf(causes, cause => cause.max) : null,
        causes: causes.sort((a, b) => b.sum - a.sum),
    };
}

/** @param {Figures} figures @param {TickRange} range */
export function findThrottling(figures, range) {
    const {count, sum, max} = figures.during('throttled_periods', range);
    return {periods: Math.max(count, sum), throttled: sum, totalNs: figures.during('throttled_ns', range).sum, limitCpus: max / 1000};
}

/**
 * What stopped the JVM for so much of a spike that it may explain the spike.
 * @param {import('../data/selection.js').Selection} selection @param {TickRange} spike
 */
export function findStall({profile: {figures, intervalNs}, ticks}, spike) {
    const pauses = findPauses(figures, spike);
    const third = (spike.end - spike.first) * intervalNs / 3;
    const explains = pauses.longest && ((pauses.longest.max >= third && pauses.totalNs >= third) || pauses.totalNs >= pauses.watchedNs / 3);
    const [during, always] = [spike, ticks].map(range => findThrottling(figures, range));
    const standsOut = during.throttled > 0 && during.throttled >= Math.floor(during.periods / 2) &&
        during.throttled * (always.periods - during.periods) >= 2 * (always.throttled - during.throttled) * during.periods;
    return {pauses: explains ? pauses : null, throttling: standsOut ? during : null};
}
