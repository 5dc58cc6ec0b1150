// Lists the pools' queues in the chosen window, as analysis/pool/queue_usage.c and the summary do for the whole recording.
import {byId, element} from './dom.js';
import {duration, shownName} from './words.js';

/**
 * @typedef {object} WrittenQueue  The figures of profile/queue_figures.h. Each has five numbers for each stretch of time:
 *     its first tick, its ticks, and the figure's count, sum and maximum.
 * @property {string} pool
 * @property {number[]} limit
 * @property {number[]} length
 * @property {number[]} tasks
 * @property {number[]} wait
 */

const QUEUE_MIN_KNOWN_SHARE = 0.8;
const QUEUE_NOTABLE_LENGTH = 0.05;
const QUEUE_NO_LIMIT = 1 << 16;

/** @param {number[]} stretches @param {number} firstTick @param {number} endTick */
function queueFigureWithin(stretches, firstTick, endTick) {
    const total = {count: 0, sum: 0, max: 0};
    for (let i = 0; i < stretches.length; i += 5) {
        const [first, ticks, count, sum, max] = stretches.slice(i, i + 5);
        const part = (Math.min(first + ticks, endTick) - Math.max(first, firstTick)) / ticks;
        if (part > 0) {
            total.count += part * count;
            total.sum += part * sum;
            total.max = Math.max(total.max, max);
        }
    }
    return total;
}

/** @param {number} value */
function queueAmount(value) {
    return value > 0 && value < 9.95 ? value.toFixed(1) : String(Math.round(value));
}

/**
 * Null if the length is not known, or hardly any task waited.
 * @param {WrittenQueue} queue @param {number} firstTick @param {number} endTick @param {number} durationNs
 */
function describeQueue(queue, firstTick, endTick, durationNs) {
    const [limit, length, tasks, wait] =
        [queue.limit, queue.length, queue.tasks, queue.wait].map(figure => queueFigureWithin(figure, firstTick, endTick));
    if (limit.count === 0 || length.count < QUEUE_MIN_KNOWN_SHARE * limit.count)
        return null;
    let executors = limit.count * 1e3 / durationNs;
    const whole = Math.max(1, Math.round(executors));
    if (Math.abs(executors - whole) < 0.05)
        executors = whole;
    const mean = length.sum / length.count * executors;
    if (mean < QUEUE_NOTABLE_LENGTH)
        return null;
    const hasRate = tasks.count >= QUEUE_MIN_KNOWN_SHARE * limit.count;
    const hasWait = hasRate && wait.count >= 1 && wait.sum >= QUEUE_MIN_KNOWN_SHARE * length.sum;
    const text = [
        `${queueAmount(mean)} queued${length.max >= 0.99 * mean ? ` (max ${length.max})` : ''}`,
        hasWait && `wait ${duration(wait.sum / wait.count * 1e3)}`,
        hasRate && `${queueAmount(tasks.sum / tasks.count * executors * 1e6)} tasks/s`,
        limit.max < QUEUE_NO_LIMIT && `limit ${Math.round(limit.sum / limit.count * whole)}`,
    ].filter(Boolean).join(', ');
    return {mean, text: `${shownName(queue.pool)}: ${text}`};
}

/** @param {import('./profile.js').Profile} profile */
export function showQueues(profile) {
    const {times, window: range} = profile;
    const {queues = [], queuesReadTime = []} =
        /** @type {{queues?: WrittenQueue[], queuesReadTime?: number[]}} */ (profile.written);
    byId('queues').replaceChildren();
    if (!times || !range)
        return;
    const [firstTick, endTick] = [times.ticksUpTo(range.first), times.ticksUpTo(range.end)];
    const readNs = 1e3 * queueFigureWithin(queuesReadTime, firstTick, endTick).count;
    const durationNs = Math.min(profile.durationNs, readNs || Infinity);
    const rows = queues.flatMap(queue => describeQueue(queue, firstTick, endTick, durationNs) || []);
    rows.sort((a, b) => b.mean - a.mean);
    byId('queues').append(...rows.map(row => element('div', '', row.text)));
}
