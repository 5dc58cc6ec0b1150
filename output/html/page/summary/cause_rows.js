// The causes with their owners, peers and callers, and the root causes.
import {detailsOfCause} from '../analysis/causes.js';
import {element} from '../dom.js';
import {sumOf, ticksOf} from '../lists.js';
import {counted, fixedPercent} from '../words.js';
import {rowIds} from './row.js';
import {MIN_PART_SHARE, callerText, hopText, lengthText, mainPeerOf, poolsText, rootText, whereText} from './site_text.js';

/** @typedef {import('../analysis/findings.js').CauseFindings} CauseFindings */
/** @typedef {import('../analysis/causes.js').CauseDetails} CauseDetails */
/** @typedef {import('./parts.js').SummaryParts} SummaryParts */

/**
 * @typedef {object} Detail  A line below a cause.
 * @property {string} id
 * @property {number} ticks
 * @property {number} depth
 * @property {string} text
 * @property {string} [shortText]  Only for a hop: its text without its callers.
 * @property {boolean} [hasShare]  The text gives its share, as in "3 of 4 connections".
 */

const USUAL_CAUSES = 6;
const USUAL_ROOTS = 3;
const PARTS_LISTED = 3;
/** Shares of busy time. A large cause always names its callers, and a notable one if its method is shared. */
const LARGE_CAUSE_SHARE = 0.1;
const NOTABLE_CAUSE_SHARE = 0.02;
const NEARLY_IDLE = {threads: 0.1, share: 0.01};

/**
 * The lines for the hops at one position of some chains, each followed by those for the hops after it.
 * @param {CauseFindings} findings @param {{samples: CauseDetails['samples'], ticks: number}} parent @param {string} parentId
 * @param {number} position @param {number} causeTicks @returns {Detail[]}
 */
export function hopDetails(findings, parent, parentId, position, causeTicks) {
    const owners = findings.owners.find(parent.samples, position, position === 0 ? PARTS_LISTED : 1 / MIN_PART_SHARE);
    return owners.filter((owner, i) => owner.ticks > MIN_PART_SHARE * causeTicks || (position === 0 && i === 0)).flatMap(owner => {
        const id = `${parentId}.${rowIds.owner(owner, owners)}`;
        const hasShare = owner.total > 0 && causeTicks - parent.ticks <= MIN_PART_SHARE * causeTicks;
        const [text, shortText] = [owner, {...owner, caller: null}].map(each => hopText(each, findings.profile.states));
        return [{id, ticks: owner.ticks, depth: position, text, shortText, hasShare},
            ...hopDetails(findings, owner, id, position + 1, causeTicks)];
    });
}

/** @param {CauseFindings} findings @param {CauseDetails} cause @param {number} share Of busy time. @returns {Detail[]} */
export function detailLines(findings, cause, share) {
    const id = rowIds.cause(cause.key);
    const hops = hopDetails(findings, cause, id, 0, cause.ticks);
    if (share < NOTABLE_CAUSE_SHARE)
        return hops.slice(0, 1).map(hop => ({...hop, text: hop.shortText || hop.text}));
    const peers = mainPeerOf(cause) ? [] : cause.peers.slice(0, PARTS_LISTED)
        .filter((peer, i) => i === 0 || peer.ticks > MIN_PART_SHARE * cause.ticks);
    const isShared = findings.callers.isShared(findings.profile.stacks.siteStacks[cause.samples[0].stack]);
    const callers = isShared || (share >= LARGE_CAUSE_SHARE && hops.length === 0) ? findings.callers.find(cause.samples) : [];
    return [...hops,
        ...peers.map(peer => ({id: `${id}.${rowIds.peer(peer.id)}`, ticks: peer.ticks, depth: 0,
            text: `${cause.key.site.io || 'on'} ${peer.name}`})),
        ...callers.map(caller => ({id: `${id}.${rowIds.caller(caller)}`, ticks: caller.ticks, depth: 0,
            text: `from ${callerText(caller)}`}))];
}

/** @param {SummaryParts} parts @param {Detail} detail @param {number} causeTicks @param {Partial<import('../view.js').View>} context */
export function detailRow(parts, {id, ticks, depth, text, shortText, hasShare}, causeTicks, context = {}) {
    const share = hasShare || causeTicks - ticks <= MIN_PART_SHARE * causeTicks ? '' : `${fixedPercent(ticks, causeTicks)} of it `;
    const row = parts.link('detail', {...context, row: id, ...shortText ? {owners: true} : {}}, parts.words('', share + text));
    row.style.setProperty('--depth', String(depth));
    return row;
}

/** @param {SummaryParts} parts @param {CauseFindings} findings @param {CauseDetails} cause */
function singleWaitRows(parts, {singleWaits, selection}, cause) {
    const waits = singleWaits.get(cause.key);
    if (!waits || !waits.hasWholeWait || selection.isOfRequests)
        return [];
    const longest = lengthText(waits.longest, parts.timeOf);
    return [element('div', 'row detail', waits.count === 1 ? `one long wait, of ${longest}` :
        `${Math.round(waits.count)} long waits: median ${parts.timeOf(waits.medianTicks)}, longest ${longest}`)];
}

/**
 * @param {SummaryParts} parts @param {CauseFindings} findings @param {CauseDetails} cause @param {number} rank
 * @param {boolean} withPools
 */
function causeRows(parts, findings, cause, rank, withPools) {
    const {selection, busyTicks, profile} = findings;
    const share = cause.ticks / busyTicks;
    const row = parts.link('cause', {row: rowIds.cause(cause.key)},
        ...parts.figures(fixedPercent(cause.ticks, busyTicks, 1), parts.threads(selection, cause.ticks)),
        element('span', '', parts.state(cause.key.state), parts.words('where', whereText(cause, profile.states)),
            ' ', withPools ? parts.words('pools', `[${poolsText(cause.pools)}]`) : ''));
    row.style.setProperty('--share', `${100 * share}%`);
    return [row, ...detailLines(findings, cause, rank === 0 ? 1 : share).map(detail => detailRow(parts, detail, cause.ticks)),
        ...share >= NOTABLE_CAUSE_SHARE ? singleWaitRows(parts, findings, cause) : []];
}

/** @param {CauseFindings} findings @returns {string} What to say instead of the causes, or before them. */
function remarkOnCauses({selection, busyTicks, profile}) {
    const {samples} = selection;
    if (samples.length === 0)
        return selection.isEverything ? 'No time was recorded.' : 'No time is selected.';
    if (busyTicks === 0)
        return samples.some(({labels}) => !labels.idle) ? 'No busy time is in focus.' :
            'All of this time was idle: threads waited for work.';
    const isWhole = selection.durationNs > 0 && !selection.statesLeftOut && !profile.recording.hasFocus;
    const isNearlyIdle = selection.threadsOf(busyTicks) < NEARLY_IDLE.threads && busyTicks <= NEARLY_IDLE.share * ticksOf(samples);
    return isWhole && isNearlyIdle ? 'Nearly all of this time was idle: under 0.1 thread was busy, in these places.' : '';
}

/** @param {SummaryParts} parts @param {CauseFindings} findings */
export function causesSection(parts, findings) {
    const {causes, busy, busyTicks, selection, profile} = findings;
    const withPools = busy.some(sample => sample.labels.pool !== busy[0].labels.pool);
    const remark = remarkOnCauses(findings);
    const rows = parts.list('causes', causes, USUAL_CAUSES,
        (cause, rank) => causeRows(parts, findings, detailsOfCause(cause, profile), rank, withPools),
        rest => [...parts.figures(fixedPercent(ticksOf(rest), busyTicks, 1), parts.threads(selection, ticksOf(rest))),
            element('span', '', counted(rest.length, 'other cause'))], 'cause');
    return parts.section('causes', 'Causes', rows.length > 0 ? `as shares of ${selection.nameOfWhole(false)}` : '', [
        ...remark ? [element('p', 'remark', remark)] : [],
        ...rows.length > 0 ? [parts.columns('cause', ...parts.figures('share', 'threads'), element('span', '', 'state and place')),
            ...rows] : []]);
}

/** @param {SummaryParts} parts @param {CauseFindings} findings */
export function rootsSection(parts, {roots, busyTicks, selection, profile}) {
    if (sumOf(roots, root => root.ticks - root.directTicks) <= NOTABLE_CAUSE_SHARE * busyTicks)
        return [];
    const rows = parts.list('roots', roots.filter((root, i) => i === 0 || root.ticks > NOTABLE_CAUSE_SHARE * busyTicks), USUAL_ROOTS,
        root => [parts.link('root', {row: rowIds.owner(root, roots), owners: true},
            ...parts.figures(fixedPercent(root.ticks, busyTicks, 1), parts.threads(selection, root.directTicks),
                parts.threads(selection, root.ticks - root.directTicks)), parts.words('where', rootText(root, profile.states)))],
        rest => [counted(rest.length, 'other root cause')]);
    return parts.section('roots', 'Root causes', `and the threads that wait for them, as shares of ${selection.nameOfWhole(false)}`,
        [parts.columns('root', ...parts.figures('share', 'direct', 'indirect'), element('span', '', 'where the chains end')), ...rows]);
}
