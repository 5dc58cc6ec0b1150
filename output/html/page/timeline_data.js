// When each sample's time was spent, in buckets of equal length. The last bucket may be shorter.

/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {{first: number, end: number}} BucketRange  Buckets from `first` up to but not including `end`. */

export class TimelineData {
    /** @param {import('./profile.js').WrittenTimeline} written @param {import('./profile.js').Recording} recording */
    constructor(written, recording) {
        this.written = written;
        this.recording = recording;
        this.buckets = written.buckets;
        /** @type {number[]} For each sample, where its part of `runs` begins. */
        this.offsets = [];
        for (let at = 0; at < written.runs.length; at += 1 + 3 * written.runs[at])
            this.offsets.push(at);
        const ticks = Math.floor(recording.durationNs / recording.intervalNs);
        this.lastTick = ticks > (this.buckets - 1) * written.bucketTicks ? ticks : this.buckets * written.bucketTicks;
    }

    /**
     * The ticks from the start of the recording to the start of a bucket.
     * @param {number} bucket
     */
    ticksUpTo(bucket) {
        return Math.min(bucket * this.written.bucketTicks, this.lastTick);
    }

    /** @param {number} bucket */
    nsUpTo(bucket) {
        return this.ticksUpTo(bucket) * this.recording.intervalNs;
    }

    /** @param {Sample} sample @param {(first: number, end: number, ticksEach: number) => void} visit */
    forEachRun({id}, visit) {
        const {runs} = this.written;
        for (let at = this.offsets[id] + 1, left = runs[at - 1], end = 0; left > 0; left--, at += 3) {
            const first = end + runs[at];
            end = first + runs[at + 1];
            visit(first, end, runs[at + 2]);
        }
    }

    /**
     * Copies of the samples, each with only its ticks in the range. Those may be 0.
     * @param {Sample[]} samples @param {BucketRange} range @returns {Sample[]}
     */
    within(samples, range) {
        return samples.map(sample => {
            let ticks = 0;
            this.forEachRun(sample, (first, end, ticksEach) => {
                ticks += ticksEach * Math.max(0, Math.min(end, range.end) - Math.max(first, range.first));
            });
            return {id: sample.id, labels: sample.labels, stack: sample.stack, ticks};
        });
    }

    /** @param {BucketRange} range */
    droppedIdleWithin({first, end}) {
        return this.written.droppedIdle.slice(first, end).reduce((sum, ticks) => sum + ticks, 0);
    }

    /**
     * Prefix sums for each state: entry N is the state's ticks before bucket N, and the last entry is all of them.
     * @param {Sample[]} samples @param {string[]} states
     */
    runningTotals(samples, states) {
        const totals = states.map(() => new Float64Array(this.buckets + 1));
        for (const sample of samples) {
            const steps = totals[sample.labels.state];
            this.forEachRun(sample, (first, end, ticksEach) => {
                steps[first] += ticksEach;
                steps[end] -= ticksEach;
            });
        }
        for (const steps of totals) {
            for (let bucket = 0, level = 0, sum = 0; bucket <= this.buckets; bucket++) {
                level += steps[bucket];
                steps[bucket] = sum;
                sum += level;
            }
        }
        return totals;
    }
}
