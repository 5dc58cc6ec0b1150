// When each sample's time was spent, in buckets of equal length. The last bucket may be shorter.

/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {{first: number, end: number}} BucketRange  Buckets from `first` up to but not including `end`. */

export class TimelineData {
    /**
     * @param {import('./written.js').WrittenTimeline} written @param {number[][]} stackless
     * @param {import('./written.js').Recording} recording
     */
    constructor(written, stackless, recording) {
        this.buckets = written.buckets;
        this.bucketTicks = written.bucketTicks;
        this.intervalNs = recording.intervalNs;
        this.runs = written.runs;
        for (const numbers of stackless)
            this.runs.push(numbers.length / 3 - 1, ...numbers.slice(3));
        /** @type {number[]} For each sample, where its part of `runs` begins. */
        this.offsets = [];
        for (let at = 0; at < this.runs.length; at += 1 + 3 * this.runs[at])
            this.offsets.push(at);
        const ticks = Math.floor(recording.durationNs / recording.intervalNs);
        this.lastTick = ticks > (this.buckets - 1) * this.bucketTicks ? ticks : this.buckets * this.bucketTicks;
        /** @type {BucketRange} */
        this.whole = {first: 0, end: this.buckets};
    }

    /**
     * The ticks from the start of the recording to the start of a bucket.
     * @param {number} bucket
     */
    ticksUpTo(bucket) {
        return Math.min(bucket * this.bucketTicks, this.lastTick);
    }

    /** @param {number} bucket */
    nsUpTo(bucket) {
        return this.ticksUpTo(bucket) * this.intervalNs;
    }

    /** @param {BucketRange} range @returns {import('./figures.js').TickRange} */
    ticksIn({first, end}) {
        return {first: this.ticksUpTo(first), end: this.ticksUpTo(end)};
    }

    /**
     * The fewest buckets that cover a range of ticks, and at least one.
     * @param {import('./figures.js').TickRange} ticks @returns {BucketRange}
     */
    bucketsCovering(ticks) {
        const first = Math.max(0, Math.min(Math.floor(ticks.first / this.bucketTicks), this.buckets - 1));
        return {first, end: Math.max(first + 1, Math.min(Math.ceil(ticks.end / this.bucketTicks), this.buckets))};
    }

    /** @param {Sample} sample @param {(first: number, end: number, ticksEach: number) => void} visit */
    forEachRun({id, when, ticks}, visit) {
        const {runs} = this;
        if (when) {
            this.spread(when, ticks / (when.end - when.first), visit);
            return;
        }
        for (let at = this.offsets[id] + 1, left = runs[at - 1], end = 0; left > 0; left--, at += 3) {
            const first = end + runs[at];
            end = first + runs[at + 1];
            visit(first, end, runs[at + 2]);
        }
    }

    /**
     * Gives the runs of some threads that were there throughout a range.
     * @param {import('./figures.js').TickRange} when @param {number} threads
     * @param {(first: number, end: number, ticksEach: number) => void} visit
     */
    spread(when, threads, visit) {
        const {first, end} = this.bucketsCovering(when);
        const ticksIn = (/** @type {number} */ bucket) =>
            threads * Math.max(0, Math.min(when.end, this.ticksUpTo(bucket + 1)) - Math.max(when.first, this.ticksUpTo(bucket)));
        visit(first, first + 1, ticksIn(first));
        if (end - first > 2)
            visit(first + 1, end - 1, threads * this.bucketTicks);
        if (end - first > 1)
            visit(end - 1, end, ticksIn(end - 1));
    }

    /**
     * Copies of the samples that have ticks in the range, each with only those.
     * @param {Sample[]} samples @param {BucketRange} range
     */
    within(samples, range) {
        /** @type {Sample[]} */
        const found = [];
        for (const sample of samples) {
            let ticks = 0;
            this.forEachRun(sample, (first, end, ticksEach) => {
                ticks += ticksEach * Math.max(0, Math.min(end, range.end) - Math.max(first, range.first));
            });
            if (ticks > 0)
                found.push({...sample, ticks});
        }
        return found;
    }

    /**
     * The ticks of the samples together, in each bucket of the recording.
     * @param {Sample[]} samples
     */
    levelsOf(samples) {
        const levels = new Float64Array(this.buckets + 1);
        const addSteps = (/** @type {number} */ first, /** @type {number} */ end, /** @type {number} */ ticksEach) => {
            levels[first] += ticksEach;
            levels[end] -= ticksEach;
        };
        for (const sample of samples)
            this.forEachRun(sample, addSteps);
        for (let bucket = 1; bucket < this.buckets; bucket++)
            levels[bucket] += levels[bucket - 1];
        return levels.subarray(0, this.buckets);
    }
}
