// Finds periods in which far more threads than usual were at one cause, or were busy. As analysis/time/spikes.c.
import {isBusy} from '../data/profile.js';
import {groupBy, sumOf, ticksOf} from '../lists.js';
import {findCauses} from './causes.js';
import {findStall} from './pauses.js';
import {findPeaks, medianLevel} from './peaks.js';

/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {import('./peaks.js').Peak} Peak */
/** @typedef {{first: number, end: number, samples: Sample[], busyTicks: number, hasVirtualThreads: boolean}} PoolLife */
/** @typedef {{cause: import('../data/sites.js').CauseKey | null, pools: PoolLife[], samples: Sample[]}} Series */
/** @typedef {ReturnType<SpikeSearch['describe']>} Spike */

const SPIKES_KEPT = 3;
const MIN_SPIKE_NS = 300e6;
const MIN_SPIKE_TICKS = 3;
const WARM_UP_NS = 1e9;
const MIN_SPIKE_SHARE_DIVISOR = 20;
const MIN_WEIGHTED_SAMPLES = 3;

/** @param {import('../data/stacks.js').Stacks} stacks @param {number} stack */
function isOfVirtualThread(stacks, stack) {
    while (stack !== 0 && stacks.callerOf(stack) !== 0)
        stack = stacks.callerOf(stack);
    return stack !== 0 && /java\.lang\.VirtualThread|jdk\.internal\.vm\.Continuation/.test(stacks.methodOf(stack));
}

class SpikeSearch {
    /** @param {import('../data/selection.js').Selection} selection @param {import('../data/timeline_data.js').TimelineData} times */
    constructor(selection, times) {
        this.selection = selection;
        this.times = times;
        this.range = selection.window || times.whole;
        this.minBuckets = this.bucketsCovering(MIN_SPIKE_NS);
        /** @type {{series: Series, peak: Peak}[]} The largest first. */
        this.best = [];
    }

    /** @param {number} ns */
    bucketsCovering(ns) {
        return Math.ceil(Math.max(Math.floor(ns / this.times.intervalNs), MIN_SPIKE_TICKS) / this.times.bucketTicks);
    }

    /** @param {Sample[]} samples Of one pool. @returns {PoolLife} */
    lifeOf(samples) {
        const {stacks, recording} = this.selection.profile;
        const levels = this.times.levelsOf(samples);
        let {first, end} = this.range;
        while (first < end && levels[first] === 0)
            first++;
        while (first < end && levels[end - 1] === 0)
            end--;
        const hasVirtualThreads = recording.maxWeight > 1 && samples.some(({stack}) => isOfVirtualThread(stacks, stack));
        return {first, end, samples, busyTicks: ticksOf(samples.filter(isBusy)), hasVirtualThreads};
    }

    /** @param {Series} series @param {number} buckets Of its pools' life. */
    minExcess({cause, pools}, buckets) {
        const oneThread = this.times.bucketTicks;
        let excess = oneThread + Math.floor(oneThread / 2);
        if (pools.some(pool => pool.hasVirtualThreads))
            excess = MIN_WEIGHTED_SAMPLES * this.selection.profile.recording.maxWeight * oneThread;
        else if (cause && cause.lock !== null)
            excess = oneThread - Math.floor(oneThread / 5);
        return Math.max(excess, Math.floor(sumOf(pools, pool => pool.busyTicks) / buckets / MIN_SPIKE_SHARE_DIVISOR));
    }

    /** @param {Series} series @param {number} first Of its pools' life. @param {Peak} peak */
    isPoolGrowth(series, first, peak) {
        if (!peak.isOpen)
            return false;
        const sizes = this.times.levelsOf(series.pools.flatMap(pool => pool.samples));
        const [before, during] = [medianLevel(sizes, {first, end: peak.first}), medianLevel(sizes, peak)];
        return during > 1.5 * before && peak.level * before <= 2 * peak.usual * during;
    }

    /** @param {Series} series @param {number} first Of its pools' life. @param {Peak} peak */
    consider(series, first, peak) {
        const explains = (/** @type {Series} */ {cause, pools}) =>
            (series.cause ? cause === series.cause && pools.length > 1 && series.pools.length === 1 : pools.includes(series.pools[0]));
        const kept = this.best.find(each => each.peak.first < peak.end && peak.first < each.peak.end && explains(each.series));
        if (kept ? !series.cause || peak.excess < 0.9 * kept.peak.excess : this.isPoolGrowth(series, first, peak))
            return;
        this.best = [...this.best.filter(each => each !== kept), {series, peak}]
            .sort((a, b) => b.peak.excess - a.peak.excess).slice(0, SPIKES_KEPT);
    }

    /** @param {Series} series */
    search(series) {
        const first = series.pools.reduce((least, pool) => Math.min(least, pool.first), Infinity);
        const end = series.pools.reduce((most, pool) => Math.max(most, pool.end), 0);
        const minExcess = this.minExcess(series, end - first);
        if (end <= first || ticksOf(series.samples) < minExcess * this.minBuckets / 2) // too little for any peak
            return;
        const warmUpEnd = first + (first > this.range.first ? this.bucketsCovering(WARM_UP_NS) : 1);
        const limits = {oneThread: this.times.bucketTicks, minExcess, minBuckets: this.minBuckets, warmUpEnd};
        for (const peak of findPeaks(this.times.levelsOf(series.samples), {first, end}, limits))
            this.consider(series, first, peak);
    }

    /**
     * Searches a cause in all pools together, then in each, and whole pools last.
     * @param {import('./causes.js').Cause[]} all
     */
    searchAll(all) {
        const poolOf = (/** @type {Sample} */ sample) => sample.labels.pool;
        const busy = this.selection.samples.filter(isBusy);
        const busyByPool = groupBy(busy, poolOf);
        /** @type {PoolLife[]} */
        const lives = [];
        for (const [pool, samples] of groupBy(this.selection.samples.filter(sample => busyByPool.has(poolOf(sample))), poolOf))
            lives[pool] = this.lifeOf(samples);
        const causes = all.filter(({ticks}) => ticks > this.times.bucketTicks * this.minBuckets / 3) // most are too small for a spike
            .sort((a, b) => a.samples[0].id - b.samples[0].id)
            .map(({key: cause, samples}) => ({cause, samples, parts: [...groupBy(samples, poolOf)]}));
        for (const {cause, samples, parts} of causes.filter(each => each.parts.length > 1))
            this.search({cause, samples, pools: parts.map(([pool]) => lives[pool])});
        for (const {cause, parts} of causes)
            parts.forEach(([pool, samples]) => this.search({cause, samples, pools: [lives[pool]]}));
        for (const [pool, samples] of busyByPool)
            this.search({cause: null, samples, pools: [lives[pool]]});
    }

    /** @param {Series} series @param {Peak} peak */
    describe(series, peak) {
        const {bucketTicks} = this.times;
        const samples = this.times.within(series.samples, peak);
        const when = {first: peak.first * bucketTicks, end: peak.end * bucketTicks};
        return {
            when,
            isOpen: peak.isOpen && peak.end + 1 >= this.range.end,
            isSpread: !series.cause,
            threads: peak.level / bucketTicks,
            usualThreads: peak.usual / bucketTicks,
            cause: findCauses(samples)[0],
            ticks: ticksOf(samples),
            stall: findStall(this.selection, when),
        };
    }
}

/**
 * @param {import('../data/selection.js').Selection} selection @param {import('./causes.js').Cause[]} causes Its causes.
 * @returns {Spike[]} The largest first.
 */
export function findSpikes(selection, causes) {
    const {times, recording} = selection.profile;
    if (!times || recording.isOfRequests) // each request would be a spike
        return [];
    const search = new SpikeSearch(selection, times);
    search.searchAll(causes);
    return search.best.map(({series, peak}) => search.describe(series, peak));
}
