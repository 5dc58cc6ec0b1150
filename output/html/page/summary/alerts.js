// What comes first in the summary: deadlocks, stuck threads, spikes, slow requests, pools that lack threads, and long pauses.
import {detailsOfCause} from '../analysis/causes.js';
import {hangTicks} from '../analysis/hangs.js';
import {element} from '../dom.js';
import {sumOf} from '../lists.js';
import {counted, duration, fixed, fixedPercent, joined, momentText, percent, shownName} from '../words.js';
import {detailLines, detailRow} from './cause_rows.js';
import {pausesText, poolRemarks, throttlingText} from './pool_rows.js';
import {nameOfLatency} from './request_rows.js';
import {rowIds} from './row.js';
import {poolsText, siteText, whereText} from './site_text.js';

/** @typedef {import('../analysis/findings.js').Findings} Findings */
/** @typedef {import('../analysis/hangs.js').Hang} Hang */
/** @typedef {import('./parts.js').SummaryParts} SummaryParts */
/** @typedef {Partial<import('../view.js').View>} Target */

const USUAL_ALERTS = 2;
const NOTABLE_PAUSE_NS = 100e6;
const NOTABLE_PAUSE_SHARE = 0.05;
/** @type {Record<string, string | undefined>} */
const HANG_OWNER_WORDS = {lock: 'held by', task: 'for a task that is run by', thread: 'for the end of',
    queue: 'for a task in the queue of'};
/** What an alert shows is of all requests. */
const ALL_REQUESTS = {endpoint: '', lengths: null, request: ''};

/** @param {import('../data/profile.js').Profile} profile @param {Hang} hang @returns {Target} */
export function targetOfHang({times}, {firstTick, endTick, rows}) {
    const row = rowIds.stacks([...new Set(rows.map(each => each.stack))]);
    return {...ALL_REQUESTS, row, window: times && times.bucketsCovering({first: firstTick, end: endTick})};
}

/** @param {import('../data/profile.js').Profile} profile @param {import('../analysis/spikes.js').Spike} spike @returns {Target} */
export function targetOfSpike({times}, {when, cause, isSpread}) {
    const row = isSpread ? rowIds.pool(cause.samples[0].labels.pool) : rowIds.cause(cause.key);
    return {...ALL_REQUESTS, row, window: times && times.bucketsCovering(when)};
}

/** @param {SummaryParts} parts @param {string} kind @param {Target} target @param {string} text */
function alertRow(parts, kind, target, text) {
    return parts.link('alert', target, element('span', `verdict ${kind.toLowerCase()}`, kind), ' ', parts.words('', text));
}

/** @param {Hang} hang */
function kindOfHang({isDeadlock, isMeantToEnd}) {
    if (isDeadlock)
        return 'DEADLOCK';
    return isMeantToEnd ? 'STUCK' : 'Waiting';
}

/** @param {Hang['rows'][number]} row */
export function hangWhereText({site, awaits, lock, peer}) {
    return joined([siteText(site, awaits === 'lock' ? lock : null), peer], ' ');
}

/** @param {Hang['rows'][number]} row */
function hangRowText(row) {
    const {thread, threads, pool, owner, awaits} = row;
    const who = joined([shownName(thread), threads > 1 && `and ${threads - 1} more of ${shownName(pool)}`,
        row.outside && '(outside the filter)'], ' ');
    const words = awaits && HANG_OWNER_WORDS[awaits];
    const whom = owner !== null && words && `${words} ${shownName(owner)}${row.inferred ? ' (inferred)' : ''}`;
    const cycle = awaits === 'cycle' && 'and each connection is held by a thread that waits for another (inferred)';
    return joined([`${who} ${threads > 1 ? 'wait' : 'waits'} in ${hangWhereText(row)}`, whom, cycle]);
}

/** @param {SummaryParts} parts @param {Findings} findings @param {Hang} hang */
function hangRows(parts, {profile, selection}, hang) {
    const end = Math.min(selection.ticks.end, Math.floor(profile.recording.durationNs / profile.intervalNs));
    const lastsUntilEnd = hang.isOpen && hang.endTick >= end;
    const isExact = !hang.mayBeOlder && (!hang.isOpen || lastsUntilEnd);
    const when = joined([
        `for ${isExact ? '' : 'at least '}${parts.timeOf(hangTicks(hang))}`,
        hang.firstTick <= 0 ? 'already there when the recording began' :
            `since ${momentText(profile, hang.firstTick)}${hang.mayBeOlder ? ' or earlier' : ''}`,
        !lastsUntilEnd && `${hang.isOpen ? 'last seen' : 'ended'} at ${momentText(profile, hang.endTick)}`,
    ]);
    const who = joined([(hang.mayHaveMore ? 'at least ' : '') + counted(hang.threads, 'thread'),
        hang.heldUp > 0 && `and ${hang.heldUp} more behind`,
        hang.isDeadlock && hang.isOfOnePool && 'every worker of the pool waits for a task in its own queue']);
    const unlisted = hang.threads - sumOf(hang.rows, row => row.threads);
    return [alertRow(parts, kindOfHang(hang), targetOfHang(profile, hang), `${when}: ${who}`),
        ...hang.rows.map(row => parts.link('detail', targetOfHang(profile, {...hang, rows: [row]}), parts.words('', hangRowText(row)))),
        ...unlisted > 0 ? [element('div', 'row detail', `and ${unlisted} more`)] : []];
}

/**
 * A cause below an alert, with its largest owners or callers.
 * @param {SummaryParts} parts @param {Findings} findings @param {import('../analysis/causes.js').Cause} found @param {Target} target
 * @param {string} before @param {string} after
 */
function alertCauseRows(parts, findings, found, target, before, after) {
    const cause = detailsOfCause(found, findings.profile);
    const details = detailLines(findings, cause, 1);
    const branch = details.findIndex((detail, i) => detail.depth !== i); // the largest chain, or else one peer or caller
    return [parts.link('detail main', {...target, row: rowIds.cause(cause.key)}, before, parts.state(cause.key.state),
        parts.words('where', whereText(cause, findings.profile.states)), after),
    ...details.slice(0, branch < 0 ? details.length : branch)
        .map(detail => detailRow(parts, {...detail, text: detail.shortText || detail.text}, cause.ticks, target))];
}

/** @param {SummaryParts} parts @param {Findings} findings @param {import('../analysis/spikes.js').Spike} spike */
function spikeRows(parts, findings, spike) {
    const {profile} = findings;
    const {when, cause, stall: {pauses, throttling}} = spike;
    const target = targetOfSpike(profile, spike);
    const text = joined([
        `at ${momentText(profile, when.first)} ${spike.isOpen ? 'until the end' : `for ${parts.timeOf(when.end - when.first)}`}: ` +
            `${fixed(spike.threads, 1)} ${spike.isSpread ? 'busy ' : ''}threads of ${poolsText(detailsOfCause(cause, profile).pools)}, ` +
            `usually ${fixed(spike.usualThreads, 1)}`,
        pauses && `the JVM paused for ${duration(pauses.totalNs)}: ${shownName(pauses.causes[0].name)}`,
        throttling && `the container was throttled in ${fixedPercent(throttling.throttled, throttling.periods)} of the periods`,
    ], '; ');
    return [alertRow(parts, 'SPIKE', target, text),
        ...alertCauseRows(parts, findings, cause, target, spike.isSpread ? `${fixedPercent(cause.ticks, spike.ticks)} of it ` : '', '')];
}

/** @param {SummaryParts} parts @param {Findings} findings @param {import('../analysis/tails.js').Tail} tail */
function tailRows(parts, findings, {latency, split, causes, slowTicks, usualTicks, knowsUsual}) {
    const target = {endpoint: latency.id, lengths: {over: split.ticks, upTo: Infinity}, request: ''};
    const text = `${latency.missesShort ? 'at most ' : ''}${percent(split.slowCount, latency.count)} of ${nameOfLatency(latency)} ` +
        `took over ${parts.timeOf(split.ticks)}`;
    return [alertRow(parts, 'SLOW', {...target, row: ''}, text),
        ...causes.filter((cause, i) => i === 0 || cause.ticks >= slowTicks / 5).flatMap(cause => {
            const others = cause.usualTicks > 0 ? `; the others ${fixedPercent(cause.usualTicks, usualTicks)}` :
                ', where the others were never seen';
            return alertCauseRows(parts, findings, cause, target, `${fixedPercent(cause.ticks, slowTicks)} of their time `,
                knowsUsual ? others : '');
        })];
}

/**
 * For a screen on which the alerts push the causes out of sight.
 * @param {SummaryParts} parts @param {Findings} findings
 */
function topCauseRows(parts, {causes, busyTicks, profile, selection}) {
    return causes.slice(0, 1).map(cause => parts.link('alert top-cause', {...ALL_REQUESTS, row: rowIds.cause(cause.key)},
        element('span', 'where', fixedPercent(cause.ticks, busyTicks)), ` of ${selection.nameOfWhole(false)} `,
        parts.state(cause.key.state),
        parts.words('where', whereText(detailsOfCause(cause, profile), profile.states))));
}

/** @param {Findings} findings */
function stallRows({pauses, throttling}) {
    const isLong = pauses.longest && (pauses.longest.max >= NOTABLE_PAUSE_NS || pauses.totalNs > NOTABLE_PAUSE_SHARE * pauses.watchedNs);
    const texts = {PAUSES: isLong && pausesText(pauses),
        THROTTLED: throttling.throttled > NOTABLE_PAUSE_SHARE * throttling.periods && throttlingText(throttling)};
    return Object.entries(texts).flatMap(([kind, text]) =>
        (text ? [element('div', 'row alert', element('span', 'verdict', kind), ` ${text}`)] : []));
}

/** @param {SummaryParts} parts @param {Findings} findings */
export function longWaitsSection(parts, findings) {
    return parts.section('long-waits', 'Long waits', 'which may be meant to last for ever', parts.list('long-waits', findings.longWaits,
        USUAL_ALERTS, hang => hangRows(parts, findings, hang), rest => [counted(rest.length, 'other long wait')]));
}

/** @param {SummaryParts} parts @param {Findings} findings */
export function alertsSection(parts, findings) {
    const more = (/** @type {string} */ noun) => (/** @type {unknown[]} */ rest) => [counted(rest.length, `other ${noun}`)];
    const poolRow = (/** @type {Findings['pools'][number]} */ pool) => [alertRow(parts, pool.saturated ? 'SATURATED' : 'STARVED',
        {row: rowIds.pool(pool.id)}, joined([`${shownName(pool.name)}: ${parts.threads(findings.selection, pool.busyTicks)} threads busy`,
            poolRemarks(parts, pool)]))];
    const hangs = parts.list('hangs', findings.hangs, USUAL_ALERTS, hang => hangRows(parts, findings, hang), more('hang'));
    const rows = [
        ...parts.list('spikes', findings.spikes, 1, spike => spikeRows(parts, findings, spike), more('spike')),
        ...parts.list('tails', findings.tails.filter(tail => !tail.latency.isBackground), 1, tail => tailRows(parts, findings, tail),
            more('slow tail')),
        ...parts.list('short', findings.pools.filter(pool => pool.saturated || pool.starved), USUAL_ALERTS, poolRow, more('such pool')),
        ...stallRows(findings),
    ];
    if (hangs.length + rows.length === 0)
        return [];
    const topCause = hangs.length + rows.length > USUAL_ALERTS ? topCauseRows(parts, findings) : [];
    const section = element('section', '', ...hangs, ...topCause, ...rows);
    section.id = 'alerts';
    return [section];
}
