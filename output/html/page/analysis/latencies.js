// The figures of each pool's and each endpoint's requests. As analysis/request/latencies.c.
import {LATENCY_FLAG, REQUEST_FLAG} from '../data/written.js';
import {compareTexts, groupBy, shortHash, sumOf} from '../lists.js';
import {Distribution} from './distribution.js';
import {findRoles, isEndless, isEndlessRow, isOfServer, keyOfPool} from './pool_roles.js';
import {queueUsageOf} from './queues.js';

/** @typedef {import('../data/requests.js').KeptRequest} KeptRequest */
/** @typedef {import('../data/selection.js').Selection} Selection */
/** @typedef {import('../data/written.js').LatencyRow} LatencyRow */
/** @typedef {import('./distribution.js').LengthClass} LengthClass */
/** @typedef {{pool: number, boundary: string, endpoint: string | null}} RequestGroup  A null endpoint stands for all. */

const MAX_MISSING_SHARE = 0.05;
const LONE_ENDPOINT_SHARE = 0.9;
const TAIL_POOL_TIME_SHARE = 0.1;

/** @param {RequestGroup} group @returns {string} How the URL names it. */
export function idOfGroup({pool, boundary, endpoint}) {
    return [pool, boundary, ...endpoint === null ? [] : [shortHash(endpoint)]].join('-');
}

/** @param {KeptRequest} request @returns {LatencyRow} */
function latencyRowOf({pool, boundary, weight, ticks, isOpen, written}) {
    const flags = (isOpen ? LATENCY_FLAG.open : 0) | (weight > 1 ? LATENCY_FLAG.estimate : 0) |
        (isOpen && written.flags & REQUEST_FLAG.beganLate ? LATENCY_FLAG.beganLate : 0) |
        (written.flags & REQUEST_FLAG.countsUnseen ? LATENCY_FLAG.countsUnseen : 0);
    return {pool, endpoint: written.endpoint, boundary, flags, count: weight, ticks: weight * ticks, maxTicks: ticks,
        unseen: weight * written.unseen};
}

/**
 * The counts have no timeline, so a window's are made from the kept requests, as profile_add_latency would.
 * @param {KeptRequest[]} requests @returns {LatencyRow[]}
 */
function recount(requests) {
    const classOf = (/** @type {number} */ ticks) => (ticks < 32 ? ticks : ticks >>> 27 - Math.clz32(ticks) << 27 - Math.clz32(ticks));
    const ended = requests.filter(request => !request.isOpen).map(latencyRowOf);
    const groups = groupBy(ended, row => `${row.pool} ${row.boundary} ${row.flags} ${classOf(row.maxTicks)} ${row.endpoint}`);
    return [...groups.values()].map(rows => rows.reduce((sum, row) => ({...sum, count: sum.count + row.count, ticks: sum.ticks + row.ticks,
        unseen: sum.unseen + row.unseen, maxTicks: Math.max(sum.maxTicks, row.maxTicks)})))
        .concat(requests.filter(request => request.isOpen).map(latencyRowOf));
}

/** @param {LengthClass[]} classes Of one pool. */
function countUnseen(classes) {
    const counting = classes.filter(({flags}) => flags & LATENCY_FLAG.countsUnseen);
    const [unseen, known] = [sumOf(counting, each => each.unseen), sumOf(counting, each => each.count)];
    const others = sumOf(classes, each => (each.flags & (LATENCY_FLAG.countsUnseen | LATENCY_FLAG.open) ? 0 : each.count));
    return {unseen, missesShort: others > known || (known > 0 && others / known * unseen > MAX_MISSING_SHARE * (unseen + known + others))};
}

/**
 * Whether the executor's own count is well above ours.
 * @param {Selection} selection @param {LengthClass[]} classes Of one pool. @param {number} unseen
 */
function missesFinishedTasks({profile, ticks, durationNs}, classes, unseen) {
    const [{pool, boundary}] = classes;
    if (boundary !== 'task' || unseen === 0 || profile.recording.isOfRequests)
        return false;
    const tasks = (queueUsageOf(profile.figures, pool, ticks, durationNs).tasksPerS || 0) * durationNs / 1e9;
    return sumOf(classes, each => each.count) + unseen < (1 - 2 * MAX_MISSING_SHARE) * tasks;
}

/** @param {LengthClass[]} classes */
function oneTickCount(classes) {
    return sumOf(classes, each => (each.meanTicks <= 1.5 ? each.count : 0));
}

/** As struct latency. */
export class Latency {
    /**
     * @param {Selection} selection @param {RequestGroup} group @param {LengthClass[]} all The shortest first.
     * @param {KeptRequest[]} requests @param {{unseen: number, missesShort: boolean}} shortOnes
     */
    constructor(selection, group, all, requests, {unseen, missesShort}) {
        const classes = all.filter(each => !isEndlessRow(selection.profile, each));
        this.id = idOfGroup(group);
        this.group = group;
        this.pool = selection.profile.names[group.pool];
        /** For a pool, its endpoint if it has only one. */
        this.endpoint = all.every(each => each.endpoint === all[0].endpoint) ? all[0].endpoint || '' : '';
        this.requests = requests.filter(request => !isEndless(request));
        this.distribution = new Distribution(classes, unseen);
        this.count = this.distribution.count;
        const begun = this.count - sumOf(this.requests, request => (request.firstTick < selection.ticks.first ? request.weight : 0));
        this.perS = selection.durationNs > 0 && begun >= 0.5 ? begun * 1e9 / selection.durationNs : 0;
        this.ticks = sumOf(classes, each => each.count * each.meanTicks);
        this.open = sumOf(classes, each => (each.flags & LATENCY_FLAG.open ? each.count : 0));
        this.missesShort = missesShort;
        this.isEstimate = (group.endpoint !== null && unseen > 0) || classes.some(each => each.flags & LATENCY_FLAG.estimate);
        this.split = this.distribution.split(selection.profile.intervalNs);
        this.isBackground = false;
        /** @type {Latency[]} Of a pool that has several. */
        this.endpoints = [];
    }

    /** @param {number} share 1 for the longest. @returns {import('./distribution.js').Length} */
    percentile(share) {
        const length = this.distribution.percentile(share);
        if (share === 1 && this.requests.some(request => request.mayBeOlder && request.ticks >= length.ticks))
            return {...length, kind: 'at_least'};
        return share < 1 && this.missesShort && length.kind === 'about' ? {...length, kind: 'at_most'} : length;
    }

    /** Whether the pool's tail comes from endpoints that are slow as a rule, or from only one endpoint. */
    get endpointsDiffer() {
        const {split} = this;
        return split !== null && this.endpoints.some(({distribution, count}) =>
            distribution.countOver(split.ticks) > count / 2 ||
                distribution.countOver(split.ticks) >= LONE_ENDPOINT_SHARE * split.slowCount);
    }
}

/** @param {Latency} a @param {Latency} b */
function compareLatencies(a, b) {
    return Number(a.isBackground) - Number(b.isBackground) || Number(isOfServer(b.group)) - Number(isOfServer(a.group)) ||
        b.ticks - a.ticks || compareTexts(a.pool, b.pool) || compareTexts(a.endpoint, b.endpoint);
}

export class Latencies {
    /** @param {Selection} selection */
    constructor(selection) {
        const {profile} = selection;
        this.selection = selection;
        this.requests = selection.requestsAmong(profile.requests);
        this.byPool = groupBy(this.requests, keyOfPool);
        const rows = selection.window ? recount(this.requests) :
            (profile.written.latency || []).filter(row => selection.hasRequestsOf(row.pool));
        const classes = rows.map(row => ({...row, meanTicks: Math.fround(row.ticks / row.count)}))
            .sort((a, b) => a.meanTicks - b.meanTicks || (b.flags & LATENCY_FLAG.open) - (a.flags & LATENCY_FLAG.open));
        /** The requests that a tick found, whether they were kept or not. */
        this.seen = sumOf(rows, row => row.count);
        this.pools = [...groupBy(classes, keyOfPool)].map(([key, own]) => this.measurePool(own, this.byPool.get(key) || []));
        if (!profile.recording.isOfRequests)
            this.markBackground(rows);
        this.pools.sort(compareLatencies);
        this.all = this.pools.flatMap(pool => [pool, ...pool.endpoints]);
    }

    /** @param {LengthClass[]} classes @param {KeptRequest[]} requests */
    measurePool(classes, requests) {
        const [{pool, boundary}] = classes;
        const shortOnes = countUnseen(classes);
        if (missesFinishedTasks(this.selection, classes, shortOnes.unseen))
            shortOnes.missesShort = true;
        const latency = new Latency(this.selection, {pool, boundary, endpoint: null}, classes, requests, shortOnes);
        const oneTick = oneTickCount(latency.distribution.classes);
        const byEndpoint = groupBy(classes, each => each.endpoint || '');
        const kept = groupBy(requests, request => request.endpoint);
        for (const [endpoint, own] of byEndpoint.size > 1 ? byEndpoint : []) {
            const unseen = oneTick > 0 ? shortOnes.unseen / oneTick * oneTickCount(own) : 0;
            latency.endpoints.push(new Latency(this.selection, {pool, boundary, endpoint}, own, kept.get(endpoint) || [],
                {...shortOnes, unseen}));
        }
        latency.endpoints.sort(compareLatencies);
        return latency;
    }

    /**
     * Periodic, rare or endless tasks are not what the server is there for.
     * @param {LatencyRow[]} rows
     */
    markBackground(rows) {
        const roles = findRoles(this.selection, rows, this.byPool);
        const muchTicks = TAIL_POOL_TIME_SHARE * sumOf(rows, row => (row.flags & LATENCY_FLAG.open ? 0 : row.ticks));
        for (const pool of this.pools) {
            const role = roles.get(keyOfPool(pool.group));
            pool.isBackground = role !== 'serves' && !(role === 'minor' && pool.ticks >= muchTicks && pool.split !== null);
            pool.endpoints.forEach(endpoint => endpoint.isBackground = pool.isBackground);
        }
    }
}
