// Tells the pools that serve requests from those that do housekeeping. As profile/request/pool_roles.c and kinds.c.
import {LATENCY_FLAG, REQUEST_FLAG} from '../data/written.js';
import {groupBy, sumOf} from '../lists.js';

/** @typedef {import('../data/profile.js').Profile} Profile */
/** @typedef {import('../data/requests.js').KeptRequest} KeptRequest */
/** @typedef {import('../data/selection.js').Selection} Selection */
/** @typedef {import('../data/written.js').LatencyRow} LatencyRow */
/** @typedef {Map<string, 'serves' | 'minor' | 'housekeeping'>} Roles  By keyOfPool. */

const ROLE_LIMITS = {minFinished: 10, loopShare: 0.25, minTimeShare: 0.02, minCountShare: 0.1, looks: 8};
const PERIODIC_METHODS = ['java.util.concurrent.FutureTask.runAndReset', 'java.util.TimerThread.mainLoop'];

/** @type {WeakMap<Profile, Roles>} */
const rolesInRecordings = new WeakMap();

/** @param {{pool: number, boundary: string}} requests */
export function keyOfPool({pool, boundary}) {
    return `${pool} ${boundary}`;
}

/** @param {{boundary: string}} requests Whether they come from outside, so that someone waits for them. */
export function isOfServer({boundary}) {
    return boundary === 'http' || boundary === 'trace';
}

/** @param {Profile} profile @param {number} ticks */
function lastsForRecording({recording, intervalNs}, ticks) {
    const all = Math.floor(recording.durationNs / intervalNs);
    return ticks + 2 + Math.floor(all / 50) >= all;
}

/** @param {Profile} profile @param {{boundary: string, flags: number, maxTicks: number}} row */
export function isEndlessRow(profile, row) {
    const isOpenFromStart = (row.flags & (LATENCY_FLAG.open | LATENCY_FLAG.beganLate)) === LATENCY_FLAG.open;
    return isOpenFromStart && !isOfServer(row) && lastsForRecording(profile, row.maxTicks);
}

/** @param {KeptRequest} request Whether it is a task or a thread that ran for the whole recording. */
export function isEndless(request) {
    const isOpenFromStart = request.isOpen && !(request.written.flags & REQUEST_FLAG.beganLate);
    return isOpenFromStart && !isOfServer(request) && lastsForRecording(request.profile, request.ticks);
}

/** @param {KeptRequest} request */
function isPeriodic({steps, profile: {stacks}}) {
    let {stack} = steps[steps.length >> 1];
    while (stack !== 0 && !PERIODIC_METHODS.includes(stacks.methodOf(stack)))
        stack = stacks.callerOf(stack);
    return stack !== 0;
}

/**
 * @param {LatencyRow[]} rows @param {KeptRequest[]} requests Of one pool.
 * @param {number} durationTicks @param {boolean} servesInRecording
 */
function describeRole(rows, requests, durationTicks, servesInRecording) {
    const ended = rows.filter(row => !(row.flags & LATENCY_FLAG.open));
    const finished = sumOf(rows, row => row.unseen) + sumOf(ended, row => row.count);
    const ticks = sumOf(ended, row => row.ticks);
    const looks = requests.slice(0, ROLE_LIMITS.looks);
    const runsPeriodically = looks.filter(isPeriodic).length > looks.length / 2;
    const areLoops = rows[0].boundary !== 'task' && ticks > ROLE_LIMITS.loopShare * durationTicks * finished;
    const surelyServes = isOfServer(rows[0]) || servesInRecording ||
        requests.some(request => request.written.flags & REQUEST_FLAG.ofServingPool);
    return {finished, ticks, requests, runsPeriodically, surelyServes,
        isHousekeeping: !surelyServes && (finished < ROLE_LIMITS.minFinished || runsPeriodically || areLoops)};
}

/**
 * @param {{profile: Profile, durationNs: number, firstTick: number}} span @param {LatencyRow[]} rows
 * @param {Map<string, KeptRequest[]>} byPool @param {Roles | null} inRecording If the span is a window.
 * @returns {Roles}
 */
function rolesIn({profile, durationNs, firstTick}, rows, byPool, inRecording) {
    const durationTicks = Math.floor(durationNs / profile.intervalNs);
    const pools = [...groupBy(rows, keyOfPool)].map(([key, own]) =>
        ({key, ...describeRole(own, byPool.get(key) || [], durationTicks, inRecording !== null && inRecording.get(key) === 'serves')}));
    const others = pools.filter(pool => !pool.isHousekeeping);
    const leastTicks = ROLE_LIMITS.minTimeShare * sumOf(others, pool => pool.ticks);
    const mostCount = others.reduce((most, pool) => Math.max(most, pool.ticks >= leastTicks ? pool.finished : 0), 0);
    /** @type {Roles} */
    const roles = new Map(pools.map(pool => [pool.key, 'housekeeping']));
    for (const {key, ticks, finished, surelyServes} of others)
        roles.set(key, !surelyServes && (ticks < leastTicks || finished < ROLE_LIMITS.minCountShare * mostCount) ? 'minor' : 'serves');
    if ([...roles.values()].includes('serves'))
        return roles;
    const isLongTask = (/** @type {KeptRequest} */ request) => request.boundary === 'task' && request.firstTick <= firstTick &&
        (inRecording ? request.isOpen && !isEndless(request) : request.written.flags & REQUEST_FLAG.beganLate);
    pools.filter(pool => !pool.runsPeriodically && pool.requests.some(isLongTask)).forEach(pool => roles.set(pool.key, 'serves'));
    return roles;
}

/** @param {Profile} profile */
function rolesInRecording(profile) {
    const roles = rolesInRecordings.get(profile) || rolesIn({profile, durationNs: profile.recording.durationNs, firstTick: 0},
        profile.written.latency || [], groupBy(profile.requests, keyOfPool), null);
    rolesInRecordings.set(profile, roles);
    return roles;
}

/** @param {Selection} selection @param {LatencyRow[]} rows @param {Map<string, KeptRequest[]>} byPool Both of the selection. */
export function findRoles({profile, durationNs, ticks, window}, rows, byPool) {
    return rolesIn({profile, durationNs, firstTick: ticks.first}, rows, byPool, window ? rolesInRecording(profile) : null);
}
