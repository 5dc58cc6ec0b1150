// The deadlocks and stuck threads of a selection. As add_hangs in profile/merge.c, and analysis/hang_findings.c.
import {chooses} from '../data/selection.js';

/** @typedef {import('../data/profile.js').Profile['hangs'][number]} Hang  Its ticks count from the recording's start. */
/** @typedef {import('../data/selection.js').Selection} Selection */

/** In a long recording, a wait of some seconds is only a slow call. */
const ALWAYS_STUCK_NS = 30e9;

/** @param {Hang} hang */
export function hangTicks(hang) {
    return hang.endTick - hang.firstTick;
}

/** @param {Hang} hang @param {Selection} selection @returns {Hang[]} The hang as the selection has it, or none. */
function selectHang(hang, selection) {
    const {first, end} = selection.ticks;
    const isChosen = hang.rows.map(row => chooses(selection.pools, row.pool) && selection.hasState(row.state));
    if (hang.endTick <= first || hang.firstTick >= end || (hang.heldUp === 0 && !isChosen.includes(true)))
        return [];
    return [{...hang, endTick: Math.min(hang.endTick, end), isOpen: hang.isOpen || hang.endTick > end,
        rows: hang.rows.map((row, i) => ({...row, outside: row.outside || !isChosen[i]}))}];
}

/**
 * Keeps the longest of the groups that were stuck at one place, and joins those at one call site at the same time.
 * @param {Hang[]} stuck The longest first.
 */
function joinStuck(stuck) {
    /** @type {Hang[]} */
    const kept = [];
    for (const [i, hang] of stuck.entries()) {
        const [row] = hang.rows;
        const isAlike = (/** @type {Hang} */ {rows: [other]}) => other.pool === row.pool && other.peer === row.peer;
        if (stuck.slice(0, i).some(other => isAlike(other) && other.rows[0].stack === row.stack))
            continue;
        const group = kept.find(other => isAlike(other) && other.rows[0].site === row.site && other.rows[0].owner === row.owner &&
            other.rows[0].awaits === row.awaits && other.firstTick < hang.endTick && hang.firstTick < other.endTick);
        if (!group) {
            kept.push(hang);
            continue;
        }
        group.threads += hang.threads;
        group.mayHaveMore = group.mayHaveMore || hang.mayHaveMore;
        group.isMeantToEnd = group.isMeantToEnd || hang.isMeantToEnd;
    }
    const holdsAwaitedLock = (/** @type {Hang} */ {rows: [{thread}]}) =>
        kept.some(({rows: [waiter]}) => waiter.awaits === 'lock' && waiter.owner === thread);
    return kept.map(hang => ({...hang, isMeantToEnd: hang.isMeantToEnd || holdsAwaitedLock(hang),
        rows: hang.rows.map(row => ({...row, threads: hang.threads}))}));
}

/** @param {Selection} selection @returns Each list has the longest first. A long wait may be meant to last for ever. */
export function findHangs(selection) {
    const {hangs, intervalNs, recording} = selection.profile;
    const all = hangs.flatMap(hang => selectHang(hang, selection)).sort((a, b) => hangTicks(b) - hangTicks(a) || b.threads - a.threads);
    const leastNs = Math.min(ALWAYS_STUCK_NS, selection.durationNs / 2);
    const isLongEnough = (/** @type {Hang} */ hang) =>
        hangTicks(hang) * intervalNs >= leastNs || hang.rows[0].awaits === 'cycle' || (hang.isOpen && recording.triggers.length > 0);
    const groups = joinStuck(all.filter(hang => !hang.isDeadlock && isLongEnough(hang)));
    return {deadlocks: all.filter(hang => hang.isDeadlock), stuck: groups.filter(hang => hang.isMeantToEnd),
        longWaits: groups.filter(hang => !hang.isMeantToEnd)};
}
