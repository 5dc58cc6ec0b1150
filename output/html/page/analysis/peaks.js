// Finds the ranges in which a series stands out from its usual level. analysis/time/peak_detect.c gives the reasons.

/** @typedef {import('../data/timeline_data.js').BucketRange} BucketRange */
/** @typedef {BucketRange & {excess: number, usual: number, level: number, isOpen: boolean}} Peak  Levels are ticks in a bucket. */
/** @typedef {{oneThread: number, minExcess: number, minBuckets: number, warmUpEnd: number}} PeakLimits */

const PEAKS_KEPT = 3;
const MIN_DEVIATIONS = 5;
const MIN_POISSON_DEVIATIONS = 4;
const MAX_DIP_BUCKETS = 1;

/** @param {Float64Array} levels @param {BucketRange} range */
export function medianLevel(levels, {first, end}) {
    return end > first ? levels.slice(first, end).sort()[Math.ceil((end - first) / 2) - 1] : 0;
}

/** @param {Float64Array} levels @param {BucketRange} life @param {number} usual @param {number} threshold */
function rangesAbove(levels, life, usual, threshold) {
    /** @type {(BucketRange & {excess: number})[]} */
    const ranges = [];
    for (let bucket = life.first; bucket < life.end; bucket++) {
        if (levels[bucket] < threshold)
            continue;
        if (ranges.length === 0 || bucket > ranges[ranges.length - 1].end + MAX_DIP_BUCKETS)
            ranges.push({first: bucket, end: bucket, excess: 0});
        ranges[ranges.length - 1].end = bucket + 1;
        ranges[ranges.length - 1].excess += levels[bucket] - usual;
    }
    return ranges;
}

/** @param {Float64Array} levels @param {BucketRange} life @param {BucketRange[]} peaks They are left out. */
function baselineOf(levels, life, peaks) {
    let [count, sum, squares] = [0, 0, 0];
    for (let bucket = life.first; bucket < life.end; bucket++) {
        if (peaks.some(peak => bucket >= peak.first && bucket < peak.end))
            continue;
        count++;
        sum += levels[bucket];
        squares += levels[bucket] ** 2;
    }
    return count > 0 ? {mean: sum / count, variance: squares / count - (sum / count) ** 2} : {mean: 0, variance: 0};
}

/**
 * @param {Float64Array} levels By bucket. @param {BucketRange} life The buckets that count. @param {PeakLimits} limits
 * @returns {Peak[]}
 */
export function findPeaks(levels, life, limits) {
    if (!levels.subarray(life.first, life.end).some(level => level >= limits.minExcess))
        return [];
    const usual = medianLevel(levels, life);
    const ranges = rangesAbove(levels, life, usual, usual + Math.max(Math.floor(usual / 2), limits.minExcess));
    const startsHigh = ranges.length > 0 && ranges[0].first < limits.warmUpEnd;
    const largest = ranges.sort((a, b) => b.excess - a.excess).slice(0, PEAKS_KEPT);
    const {mean, variance} = baselineOf(levels, life, largest);
    const noise = Math.max(MIN_DEVIATIONS ** 2 * variance, MIN_POISSON_DEVIATIONS ** 2 * mean * limits.oneThread);
    return largest.map(range => ({...range, usual, level: medianLevel(levels, range), isOpen: range.end + 1 >= life.end}))
        .filter(peak => peak.first >= limits.warmUpEnd && !(startsHigh && peak.isOpen))
        .filter(peak => peak.end - peak.first >= limits.minBuckets && peak.level > mean && (peak.level - mean) ** 2 >= noise);
}
