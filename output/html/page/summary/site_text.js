// The words for sites, causes and owners. They are those of output/text/, so that the page reads as the report does.
import {NO_DEBUG_DATA} from '../analysis/causes.js';
import {shortLock, shortMethod} from '../data/java_names.js';
import {SITE_FLAG} from '../data/written.js';
import {ticksOf} from '../lists.js';
import {counted, fixed, fixedPercent, joined, shownName} from '../words.js';

/** @typedef {import('../data/sites.js').Site} Site */
/** @typedef {import('../analysis/causes.js').CauseDetails} CauseDetails */
/** @typedef {import('../analysis/owners.js').Owner} Owner */

const DOMINANT_LINE_SHARE = 0.95;
const NOTABLE_LINE_SHARE = 0.3;
/** A part of a cause gets a line from this share, and needs no percentage within this share of all. */
export const MIN_PART_SHARE = 0.05;
const POOLS_NAMED = 3;

/** @param {Site} site @param {string | null} lock Its own lock method is left out. */
function calleeText({callee, io, flags}, lock = null) {
    const name = callee === null ? null : shortMethod(callee, (flags & SITE_FLAG.nativeCallee) !== 0);
    const isNamed = name !== null && (lock === null || name !== `${lock}.lock`);
    return (isNamed ? `${flags & SITE_FLAG.deepCallee ? ' > ...' : ''} > ${name}` : '') + (io ? ` > ${io}` : '');
}

/** @param {string} method @param {number} line */
export function methodText(method, line) {
    return shortMethod(method) + (line > 0 ? `:${line}` : '');
}

/** @param {Site} site @param {string | null} lockClass */
export function siteText(site, lockClass = null, lastLine = 0) {
    const {method, line, flags} = site;
    const lock = lockClass === null ? null : shortLock(lockClass);
    const name = method === null ? '[no stack]' : shortMethod(method, (flags & SITE_FLAG.native) !== 0);
    const lines = line > 0 ? `:${line}${lastLine > line ? `-${lastLine}` : ''}` : '';
    const cut = flags & SITE_FLAG.truncated ? '[truncated] > ' : '';
    return `${cut}${name}${lines}${calleeText(site, lock)}${lock === null ? '' : ` on ${lock}`}`;
}

/** @param {Site} site @param {string | null | undefined} peer */
export function peerText(site, peer) {
    return peer ? `${site.io ? '' : ' on'} ${peer}` : '';
}

/** @param {CauseDetails} cause */
export function mainPeerOf({peers, ticks}) {
    return peers.length > 0 && ticks - peers[0].ticks <= MIN_PART_SHARE * ticks ? peers[0].name : null;
}

/** @param {CauseDetails} cause @param {string[]} states */
export function whereText(cause, states) {
    const {key: {state, site, lock}, hottest, ticks, noDebugDataTicks} = cause;
    if (states[state] === 'blocked')
        return siteText({...site, line: cause.firstLine}, lock, cause.lastLine);
    const isDominant = hottest.ticks / ticks >= DOMINANT_LINE_SHARE;
    const shown = isDominant ? hottest.site : site;
    let text = siteText(shown, lock);
    if (!isDominant && hottest.ticks / ticks >= NOTABLE_LINE_SHARE && hottest.site.line > 0)
        text += ` (${fixedPercent(hottest.ticks, ticks)} at line ${hottest.site.line}${calleeText(hottest.site)})`;
    text += peerText(shown, mainPeerOf(cause));
    return noDebugDataTicks > MIN_PART_SHARE * ticks ? `${text} (${fixedPercent(noDebugDataTicks, ticks)} ${NO_DEBUG_DATA})` : text;
}

/** @param {import('../analysis/causes.js').Part[]} pools The largest first. */
export function poolsText(pools) {
    const ticks = ticksOf(pools);
    const named = pools.length > POOLS_NAMED ? pools.slice(0, POOLS_NAMED).filter(pool => pool.ticks >= Math.floor(ticks / 5)) : pools;
    const texts = pools.length === 1 || named.length === 0 ? [shownName(pools[0].name)] :
        named.map(pool => `${shownName(pool.name)} ${fixedPercent(pool.ticks, ticks)}`);
    return texts.join(', ') + (pools.length > texts.length ? ` and ${counted(pools.length - texts.length, 'other pool')}` : '');
}

/** @param {import('../analysis/callers.js').Caller} caller */
export function callerText({frames}) {
    return frames.map(({method, line, hasGap}, i) => methodText(method, line) + (hasGap && i + 1 < frames.length ? ' > ...' : ''))
        .join(' > ');
}

/** @param {Owner} owner */
function whoText({thread, pool, ticks, leadTicks, outside}) {
    return joined([shownName(thread === null ? pool : thread), ticks - leadTicks > ticks / 10 && 'and others',
        outside && '(outside the filter)'], ' ');
}

/** @param {Owner} owner @param {string[]} states */
function ownerPlaceText({site, state, peer, caller, takenIn, inCycle, atLimit}, states) {
    const isRunning = states[state] === 'running';
    let text = '';
    if (site.method !== null)
        text = `${isRunning ? ' running' : ''} in ${siteText(site)}${peerText(site, peer)}`;
    else if (state !== 0)
        text = isRunning ? ', running Java code' : ', stack not known';
    if (caller)
        text += `, from ${callerText(caller)}`;
    else if (takenIn && takenIn.method !== site.method)
        text += `, ${takenIn.isExact ? '' : 'probably '}taken in ${methodText(takenIn.method, takenIn.line)}`;
    return text + (inCycle ? ' (in a cycle)' : '') + (atLimit ? ' (not followed further)' : '');
}

/** @param {Owner} owner @param {string[]} states */
export function hopText(owner, states) {
    const {kind, position, total, held} = owner;
    const probably = owner.inferred ? 'probably ' : '';
    let verb = `${position > 0 ? 'which ' : ''}${probably}waits for ${kind === 'queued' ? 'a task queued in ' : ''}`;
    if (kind === 'lock' || kind === 'reader')
        verb = `${position > 0 ? `which waits for ${shortLock(owner.type)}, ` : ''}${probably}held by `;
    const things = `${kind === 'reader' ? 'read lock' : 'connection'}${total < 1.5 ? '' : 's'}${owner.site.method === null ? '' : ','}`;
    const holds = total > 0 ? `: ${fixed(held, Number(held < 0.75))} of ${fixed(total, 0)} ${things}` : '';
    return verb + whoText(owner) + holds + ownerPlaceText(owner, states);
}

/** @param {Owner} root @param {string[]} states */
export function rootText(root, states) {
    return joined([root.inferred && 'probably', root.kind === 'queued' && 'the queue of', whoText(root) + ownerPlaceText(root, states)],
        ' ');
}

/** @param {import('../analysis/distribution.js').Length} length @param {(ticks: number) => string} timeOf */
export function lengthText({ticks, kind}, timeOf) {
    return kind === 'unknown' ? '–' : {about: '', below: '<', at_most: '≤', at_least: '≥'}[kind] + timeOf(ticks);
}
