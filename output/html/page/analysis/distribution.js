// Percentiles of the lengths of requests, and where their slow tail begins. As analysis/request/distribution.c.
import {LATENCY_FLAG} from '../data/written.js';
import {sumOf} from '../lists.js';

/** @typedef {import('../data/written.js').LatencyRow & {meanTicks: number}} LengthClass */
/** @typedef {{ticks: number, kind: 'unknown' | 'about' | 'below' | 'at_most' | 'at_least'}} Length */
/** @typedef {{ticks: number, slowCount: number, slowTicks: number}} TailSplit  Slow requests are longer than `ticks`. */

const TAIL = {minRequests: 10, maxShare: 0.25, minRatio: 3.5, minTimeShare: 0.005};
const SLOW_MIN = {ticks: 6, medians: 3};
const CLASS_WIDTH = 0.07;

/** @param {number} value */
function roughLog2(value) {
    const exponent = Math.max(Math.floor(Math.log2(value)), 0);
    return exponent + value / 2 ** exponent - 1;
}

/** @param {LengthClass[]} classes */
function sumsOfClasses(classes) {
    const ticks = sumOf(classes, each => each.count * each.meanTicks);
    const meanOf = (/** @type {(length: number) => number} */ valueOf) =>
        sumOf(classes, each => each.count * each.meanTicks * valueOf(each.meanTicks)) / ticks;
    return {count: sumOf(classes, each => each.count), ticks, length: meanOf(length => length), log: meanOf(roughLog2)};
}

/** @param {number} lowTicks @param {number} highTicks @param {number} intervalNs */
function roundTimeBetween(lowTicks, highTicks, intervalNs) {
    for (let stepNs = 1e12; stepNs >= 1000; stepNs /= 10) {
        const ns = Math.floor((Math.floor(highTicks * intervalNs) - 1) / stepNs) * stepNs;
        if (ns >= lowTicks * intervalNs)
            return ns / intervalNs;
    }
    return lowTicks;
}

export class Distribution {
    /** @param {LengthClass[]} classes The shortest first. @param {number} unseen Requests that are shorter than all of those. */
    constructor(classes, unseen) {
        this.classes = classes;
        this.unseen = unseen;
        this.count = unseen + this.countOver(-1);
    }

    /** @param {number} ticks */
    countOver(ticks) {
        return sumOf(this.classes, each => (each.meanTicks > ticks ? each.count : 0));
    }

    /** @param {number} share @returns {LengthClass | null} Null if the request at that rank is unseen. */
    classAt(share) {
        let count = this.unseen;
        if (count >= share * this.count)
            return null;
        return this.classes.find(each => (count += each.count) >= share * this.count) || this.classes[this.classes.length - 1];
    }

    /** @param {number} share 1 for the longest. @returns {Length} */
    percentile(share) {
        const isLongest = share === 1;
        if (this.classes.length === 0 || (share > 0.5 && !isLongest && this.count < Math.round(1 / (1 - share))))
            return {ticks: 0, kind: 'unknown'};
        const found = isLongest ? this.classes.reduce((most, each) => (each.maxTicks >= most.maxTicks ? each : most)) : this.classAt(share);
        if (!found)
            return {ticks: 1, kind: 'below'};
        if (found.maxTicks <= (share === 0.5 ? 1 : 2))
            return {ticks: found.maxTicks + 1, kind: 'below'};
        return {ticks: isLongest ? found.maxTicks : found.meanTicks, kind: found.flags & LATENCY_FLAG.open ? 'at_least' : 'about'};
    }

    /** @param {number} intervalNs @returns {TailSplit | null} By Otsu's method. Null if there is no real tail. */
    split(intervalNs) {
        const {classes, count} = this;
        const median = count >= TAIL.minRequests ? this.classAt(0.5) : null;
        const leastTicks = Math.max(SLOW_MIN.ticks, median ? SLOW_MIN.medians * median.meanTicks : 0);
        let best = null;
        let [bestVariance, usualMax] = [0, 0];
        for (let i = 1; i < classes.length && count >= TAIL.minRequests; i++) {
            const first = classes[i];
            usualMax = Math.max(usualMax, classes[i - 1].maxTicks);
            const firstTicks = first.maxTicks < 32 || first.count <= 1 ? first.meanTicks : first.maxTicks * (1 - CLASS_WIDTH);
            if (firstTicks < leastTicks || first.meanTicks <= usualMax)
                continue;
            const [usual, slow] = [sumsOfClasses(classes.slice(0, i)), sumsOfClasses(classes.slice(i))];
            const variance = usual.ticks * slow.ticks * (slow.log - usual.log) ** 2;
            if (slow.count > TAIL.maxShare * count || !(variance > bestVariance))
                continue;
            bestVariance = variance;
            const isReal = slow.ticks >= TAIL.minTimeShare * (usual.ticks + slow.ticks) && slow.length >= TAIL.minRatio * usual.length;
            best = isReal ? {ticks: roundTimeBetween(usualMax, firstTicks, intervalNs), slowCount: slow.count, slowTicks: slow.ticks} :
                null;
        }
        return best;
    }
}
