// Adds samples up by cause, and a cause by its sites, pools and peers. As analysis/cause/causes.c and cause_parts.c.
import {compareSites} from '../data/sites.js';
import {compareTexts, groupBy, ticksOf} from '../lists.js';

/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {{key: import('../data/sites.js').CauseKey, samples: Sample[], ticks: number}} Cause */
/** @typedef {{id: number, name: string, ticks: number}} Part  The time that has one value of a label. */
/** @typedef {ReturnType<typeof detailsOfCause>} CauseDetails */

export const NO_DEBUG_DATA = '[no debug data]';
/** Among so many causes, equal ones are in the report's order. Comparing the names of thousands more takes too long. */
const ORDERED_CAUSES = 100;

/** @param {Sample[]} samples @returns {number} As rank_of in causes.c. */
function rankOf(samples) {
    return samples.reduce((sum, {labels, ticks}) => sum + ticks * (labels.mayBeEffect ? 19 : 20), 0);
}

/** @param {Sample[]} samples @returns {Cause[]} The largest first, but waits for other threads count 5% less. */
export function findCauses(samples) {
    const causes = [...groupBy(samples, sample => sample.place.cause)]
        .map(([key, own]) => ({key, samples: own, ticks: ticksOf(own), rank: rankOf(own)}));
    causes.sort((a, b) => b.rank - a.rank);
    const end = causes.findIndex((cause, i) => i > ORDERED_CAUSES && cause.rank < causes[ORDERED_CAUSES].rank);
    const largest = causes.splice(0, end < 0 ? causes.length : end);
    return largest.sort((a, b) => b.rank - a.rank || a.key.state - b.key.state || compareSites(a.key.site, b.key.site) ||
        compareTexts(a.key.lock || '', b.key.lock || '')).concat(causes);
}

/** @param {Sample[]} samples @param {'pool' | 'peer' | 'endpoint'} label @param {string[]} names @returns {Part[]} The largest first. */
export function partsByLabel(samples, label, names) {
    return [...groupBy(samples, sample => sample.labels[label])]
        .flatMap(([id, own]) => (id === undefined ? [] : [{id, name: names[id], ticks: ticksOf(own)}]))
        .sort((a, b) => b.ticks - a.ticks || compareTexts(a.name, b.name));
}

/** @param {Sample[]} samples @param {import('../data/stacks.js').Stacks} stacks */
export function ticksWithoutDebugData(samples, stacks) {
    return ticksOf(samples.filter(({stack}) => stack !== 0 && stacks.methodOf(stack) === NO_DEBUG_DATA));
}

/** @param {Cause} cause @param {import('../data/profile.js').Profile} profile */
export function detailsOfCause(cause, {names, stacks}) {
    const sites = [...groupBy(cause.samples, sample => sample.place.site)].map(([site, own]) => ({site, ticks: ticksOf(own)}));
    const lines = sites.map(({site}) => site.line).filter(line => line > 0).sort((a, b) => a - b);
    return {
        ...cause,
        hottest: sites.sort((a, b) => b.ticks - a.ticks || compareSites(a.site, b.site))[0],
        firstLine: lines[0] || 0,
        lastLine: lines[lines.length - 1] || 0,
        pools: partsByLabel(cause.samples, 'pool', names),
        peers: partsByLabel(cause.samples, 'peer', names),
        noDebugDataTicks: ticksWithoutDebugData(cause.samples, stacks),
    };
}
