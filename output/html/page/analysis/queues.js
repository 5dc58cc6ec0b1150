// What a pool's executors show in a range of time. As analysis/pool/queue_usage.c.

/**
 * @typedef {object} QueueUsage  A figure is null if it is not known.
 * @property {number | null} limit
 * @property {number | null} length
 * @property {number | null} maxLength
 * @property {number | null} tasksPerS
 * @property {number | null} waitMs
 * @property {number | null} fullShare
 */

const QUEUE_MIN_KNOWN_SHARE = 0.8;
const QUEUE_NO_LIMIT = 1 << 16;
export const QUEUE_NOTABLE_LENGTH = 0.05;

/** @param {number} timeUs @param {number} durationNs */
function averageExecutors(timeUs, durationNs) {
    const executors = timeUs * 1e3 / durationNs;
    const whole = Math.round(executors);
    return whole >= 1 && Math.abs(executors - whole) < 0.05 ? whole : executors;
}

/**
 * @param {import('../data/figures.js').Figures} figures @param {number} pool
 * @param {import('../data/figures.js').TickRange} range @param {number} durationNs
 */
export function queueUsageOf(figures, pool, range, durationNs) {
    /** @type {QueueUsage} */
    const usage = {limit: null, length: null, maxLength: null, tasksPerS: null, waitMs: null, fullShare: null};
    const [limit, length, tasks, wait, full] = ['thread_limit_us', 'queue_length_us', 'tasks_us', 'queue_wait_us', 'queue_full_us']
        .map(name => figures.during(name, range, pool));
    if (limit.count === 0 || durationNs <= 0)
        return usage;
    const readNs = 1e3 * figures.during('executors_read_us', range).count;
    const executors = averageExecutors(limit.count, Math.min(durationNs, readNs || Infinity));
    if (limit.max < QUEUE_NO_LIMIT)
        usage.limit = Math.round(limit.sum / limit.count * Math.max(1, Math.round(executors)));
    if (tasks.count >= QUEUE_MIN_KNOWN_SHARE * limit.count)
        usage.tasksPerS = tasks.sum / tasks.count * executors * 1e6;
    if (length.count < QUEUE_MIN_KNOWN_SHARE * limit.count)
        return usage;
    usage.length = length.sum / length.count * executors;
    usage.fullShare = full.count / length.count;
    if (length.max >= 0.99 * usage.length)
        usage.maxLength = length.max;
    if (usage.tasksPerS && wait.count > 0 && wait.sum >= QUEUE_MIN_KNOWN_SHARE * length.sum)
        usage.waitMs = wait.sum / wait.count / 1e3;
    return usage;
}
