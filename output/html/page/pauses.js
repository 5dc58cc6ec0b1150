// The JVM's pauses and the container's throttling, for any range of the timeline.
import {duration, percent, shownName} from './words.js';

/** @typedef {import('./timeline_data.js').BucketRange} BucketRange */
/** @typedef {{count: number, sum: number, max: number}} Figure */

/** @param {import('./profile.js').WrittenFigure} buckets @param {BucketRange} range @returns {Figure} */
function figureWithin(buckets, {first, end}) {
    const figure = {count: 0, sum: 0, max: 0};
    for (let at = 0; at < buckets.length && buckets[at] < end; at += 4) {
        if (buckets[at] >= first) {
            figure.count += buckets[at + 1];
            figure.sum += buckets[at + 2];
            figure.max = Math.max(figure.max, buckets[at + 3]);
        }
    }
    return figure;
}

export class Pauses {
    /** @param {import('./timeline_data.js').TimelineData} times */
    constructor(times) {
        this.times = times;
    }

    /**
     * The causes that paused the JVM in the range, the largest first. A pause that began earlier counts too.
     * @param {BucketRange} range
     */
    causesIn(range) {
        return this.times.written.pauses.map(({cause, buckets}) => ({cause, ...figureWithin(buckets, range)}))
            .filter(({sum}) => sum > 0).map(each => ({...each, count: Math.max(each.count, 1)})).sort((a, b) => b.sum - a.sum);
    }

    /**
     * From 0 to 1.
     * @param {BucketRange} range
     */
    pausedShare(range) {
        const ns = this.causesIn(range).reduce((total, {sum}) => total + sum, 0);
        return Math.min(ns / (this.times.nsUpTo(range.end) - this.times.nsUpTo(range.first)), 1);
    }

    /**
     * Of the periods of the CPU quota, from 0 to 1.
     * @param {BucketRange} range
     */
    throttledShare(range) {
        const {count, sum} = figureWithin(this.times.written.throttling, range);
        return sum > 0 ? Math.min(sum / count, 1) : 0;
    }

    /**
     * "JVM pauses: 3, total 1.5 s, longest 1.4 s: full GC (System.gc())", or "" if there were none.
     * @param {BucketRange} range
     */
    pausesText(range) {
        const causes = this.causesIn(range);
        if (causes.length === 0)
            return '';
        const count = causes.reduce((total, each) => total + each.count, 0);
        const ns = causes.reduce((total, each) => total + each.sum, 0);
        const longest = causes.reduce((best, each) => (each.max > best.max ? each : best));
        return `JVM pauses: ${count}, total ${duration(ns)}, longest ${duration(longest.max)}: ${shownName(longest.cause)}`;
    }

    /** @param {BucketRange} range */
    throttlingText(range) {
        const share = this.throttledShare(range);
        return share > 0 ? `Container throttled in ${percent(share, 1)} of the periods` : '';
    }
}
