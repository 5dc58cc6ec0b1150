// The pools with their queues, and the JVM's pauses.
import {QUEUE_NOTABLE_LENGTH} from '../analysis/queues.js';
import {element} from '../dom.js';
import {amount, counted, duration, fixed, fixedPercent, joined, shownName} from '../words.js';
import {rowIds} from './row.js';

/** @typedef {import('../analysis/findings.js').Findings} Findings */
/** @typedef {import('../analysis/pools.js').PoolUsage} PoolUsage */
/** @typedef {import('./parts.js').SummaryParts} SummaryParts */

const USUAL_POOLS = 6;
const LISTED_PAUSE_CAUSES = 3;
const LISTED_INFERRED_POOLS = 12;

/** @param {import('../analysis/queues.js').QueueUsage} queue */
export function queueText({length, maxLength, waitMs, tasksPerS, limit}, saturated = false) {
    const isNotable = length !== null && length >= QUEUE_NOTABLE_LENGTH;
    return joined([
        isNotable && `${amount(length)} queued${maxLength === null ? '' : ` (max ${maxLength})`}`,
        isNotable && waitMs !== null && `wait ${waitMs < 9999.5 ? `${amount(waitMs)} ms` : `${amount(waitMs / 1000)} s`}`,
        !isNotable && saturated && length !== null && `${maxLength ? '<0.1' : 'none'} queued`,
        tasksPerS !== null && `${amount(tasksPerS)} tasks/s`,
        limit && `limit ${limit}`,
    ]);
}

/** @param {SummaryParts} parts @param {PoolUsage} pool */
export function poolRemarks(parts, pool) {
    const {selection, queue, queuedShare} = pool;
    const threads = (/** @type {number} */ ticks) => parts.threads(selection, ticks);
    const showsCpuWait = queuedShare !== null && (pool.starved || (queuedShare >= 0.05 && selection.threadsOf(pool.busyTicks) >= 0.1));
    const showsQueue = pool.saturated || (queue.length || 0) >= QUEUE_NOTABLE_LENGTH || (queue.tasksPerS && pool.busyTicks > 0);
    return joined([
        pool.focusedBusyTicks > 0 && pool.focusedBusyTicks < 0.95 * pool.sampledBusyTicks &&
            `${threads(pool.focusedBusyTicks)} busy in focus`,
        pool.isPartial && 'the filter may hide idle time',
        pool.filteredOutTicks > pool.ticks / 100 && `${threads(pool.filteredOutTicks)} renamed out of the filter`,
        pool.leftFilterTicks > pool.ticks / 100 && `${threads(pool.leftFilterTicks)} more left the filter`,
        pool.maybeIdleTicks > pool.ticks / 10 && `${threads(pool.maybeIdleTicks)} may be idle (stack cut or missing)`,
        showsCpuWait && `${fixed(100 * queuedShare, 0)}% of its busy time waited for a CPU`,
        showsQueue && queueText(queue, pool.saturated),
    ]);
}

/** @param {SummaryParts} parts @param {PoolUsage} pool */
function poolRow(parts, pool) {
    const {selection} = pool;
    const verdict = joined([pool.saturated && 'saturated', pool.starved && 'starved']);
    const share = pool.isPartial || selection.narrowsStates ? '' : fixedPercent(pool.busyTicks, pool.ticks);
    return parts.link('pool', {row: rowIds.pool(pool.id)},
        ...parts.figures(parts.threads(selection, pool.ticks).replace(/\.0$/, ''), parts.threads(selection, pool.busyTicks), share),
        element('span', '', parts.words('where', shownName(pool.name)), ' ', verdict && element('span', 'verdict', verdict), ' ',
            parts.words('quiet', poolRemarks(parts, pool))));
}

/** @param {SummaryParts} parts @param {Findings} findings */
export function poolsSection(parts, {pools, selection}) {
    const rows = parts.list('pools', pools, USUAL_POOLS, pool => [poolRow(parts, pool)], rest => [counted(rest.length, 'other pool')]);
    const inferred = pools.filter(pool => pool.inferredIdleTicks > 0).sort((a, b) => b.inferredIdleTicks - a.inferredIdleTicks);
    if (inferred.length > 0) {
        const names = inferred.slice(0, LISTED_INFERRED_POOLS).map(pool => shownName(pool.name)).join(', ');
        const more = inferred.length > LISTED_INFERRED_POOLS ? ` and ${inferred.length - LISTED_INFERRED_POOLS} more` : '';
        rows.push(element('p', 'remark quiet', `Idle by inference: ${names}${more}`));
    }
    return parts.section('pool-table', 'Pools', selection.narrowsStates ? 'with only their threads in the selected states' : '',
        pools.length > 0 ? [parts.columns('pool', ...parts.figures('threads', 'busy', 'of them'), element('span', '', 'pool')), ...rows] :
            []);
}

/** @param {import('../analysis/pauses.js').Pauses} pauses @returns {string} "" if there were none. */
export function pausesText({longest, count, totalNs, watchedNs}) {
    if (!longest)
        return '';
    const share = watchedNs > 0 ? ` (${fixedPercent(Math.min(totalNs, watchedNs), watchedNs, 1)} of the time)` : '';
    return `${count}, total ${duration(totalNs)}${share}, longest ${duration(longest.max)}: ${shownName(longest.name)}`;
}

/** @param {import('../analysis/pauses.js').Throttling} throttling @returns {string} "" if there was none. */
export function throttlingText({throttled, periods, limitCpus, totalNs}) {
    if (throttled === 0)
        return '';
    return joined([limitCpus > 0 && `at its limit of ${fixed(limitCpus, 2)} CPUs`,
        `in ${throttled} of ${periods} periods (${fixedPercent(throttled, periods)})`,
        totalNs > 0 && `for ${duration(totalNs)} over all CPUs`], ' ');
}

/** @param {SummaryParts} parts @param {Findings} findings */
export function pausesSection(parts, {pauses, throttling}) {
    const causes = pauses.causes.length > 1 ? pauses.causes.slice(0, LISTED_PAUSE_CAUSES) : [];
    const lines = [
        (pauses.watchedNs > 0 || pauses.longest) && `JVM pauses: ${pausesText(pauses) || 'none'}`,
        causes.map(({name, sum, count}) => `${duration(sum)} in ${count}: ${shownName(name)}`).join('; '),
        pauses.isGcOnly && 'Only GC is seen, since the JVM has no PerfData.',
        throttling.throttled > 0 && `Container throttled ${throttlingText(throttling)}`,
    ];
    return parts.section('pauses', 'Pauses', 'of the whole JVM', lines.flatMap(line => (line ? [element('p', 'remark', line)] : [])));
}
