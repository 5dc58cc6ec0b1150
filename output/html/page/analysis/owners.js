// Adds up whom samples waited for, hop by hop, and where their chains end. As analysis/cause/cause_owners.c.
import {compareSites} from '../data/sites.js';
import {compareTexts, groupBy, sumOf, ticksOf} from '../lists.js';
import {LockTakers} from './lock_takers.js';

/** @typedef {import('../data/profile.js').Profile} Profile */
/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {import('../data/sites.js').SampleHop & ReturnType<LockTakers['find']> & {sample: Sample, ticks: number}} Link */
/** @typedef {ReturnType<OwnerFinder['describe']>} Owner  As struct cause_owner. */

/** Instead of a hop's position in its chain: the last hop, whatever was waited for there. */
export const CHAIN_END = -1;
const HOP_KINDS = ['lock', 'task', 'thread', 'queued', 'connection', 'reader'];
const LARGE_POOL_DIVISOR = 100;

/** @param {LockTakers} takers @param {Sample} sample @param {number} position @returns {Link | null} One hop of one sample. */
export function linkOf(takers, sample, position) {
    const {chain} = sample.place;
    const link = chain[position === CHAIN_END ? chain.length - 1 : position];
    if (!link)
        return null;
    if (position !== CHAIN_END)
        return {...link, ...takers.find(sample, position), sample, ticks: sample.ticks};
    /** @type {import('../data/written.js').Hop} */
    const hop = {...link.hop, kind: link.hop.kind === 'queued' ? 'queued' : 'thread', total: 0,
        inferred: chain.some(each => each.hop.inferred)};
    return {...link, hop, taker: 0, takerIsExact: false, sample, ticks: sample.ticks};
}

/**
 * What links must share to count as one owner, apart from the pool.
 * @param {Profile} profile @param {Link} link
 */
export function ownerKeyOf({sites, stacks}, {hop, site, taker}) {
    const grouped = sites.groupedSite(hop.state, site);
    const type = hop.kind === 'lock' || hop.kind === 'reader' ? hop.type : '';
    const takenIn = taker !== 0 && stacks.methodOf(taker) !== site.method ? stacks.functionOf(taker) : '';
    return [hop.kind, type, hop.outside, hop.state, ...grouped.nameIds, grouped.line, grouped.flags, takenIn].join();
}

/**
 * Boyer and Moore's majority vote, so that the lead is that of the report.
 * @param {Link[]} links @param {'pool' | 'peer'} label
 */
function voteAmong(links, label) {
    /** @type {{value: number | undefined, lead: number}} */
    const vote = {value: undefined, lead: 0};
    for (const {hop: {[label]: value}, ticks} of links.filter(link => link.hop[label] !== undefined)) {
        vote.lead += value === vote.value ? ticks : -ticks;
        if (vote.lead < 0)
            Object.assign(vote, {value, lead: -vote.lead});
    }
    return vote;
}

export class OwnerFinder {
    /** @param {import('../data/selection.js').Selection} selection @param {import('./callers.js').CallerFinder} callers */
    constructor(selection, callers) {
        const {profile, samples} = selection;
        this.takers = new LockTakers(selection);
        this.profile = profile;
        this.callers = callers;
        const waiting = samples.filter(({labels}) => labels.hops.length > 0);
        const byPool = groupBy(waiting.flatMap(({labels, ticks}) => labels.hops.map(({pool}) => ({pool, ticks}))), ({pool}) => pool);
        const least = ticksOf(waiting) / LARGE_POOL_DIVISOR;
        this.largePools = new Set([...byPool].filter(([, hops]) => ticksOf(hops) > least).map(([pool]) => pool));
    }

    /** @param {Link} link @param {number} position @returns {number | null} The pool, if it gets a row of its own. */
    ownPoolOf({hop}, position) {
        if (hop.kind === 'lock' && position === 0)
            return null;
        return hop.kind === 'queued' || this.largePools.has(hop.pool) ? hop.pool : null;
    }

    /** @param {Link[]} links */
    takenIn(links) {
        const {stacks} = this.profile;
        const known = links.filter(link => link.taker !== 0);
        if (ticksOf(known) <= ticksOf(links) / 2)
            return null;
        const line = stacks.lineOf(known[0].taker);
        return {
            method: stacks.methodOf(known[0].taker),
            line: known.every(link => stacks.lineOf(link.taker) === line) ? line : 0,
            isExact: ticksOf(known.filter(link => link.takerIsExact)) > ticksOf(links) / 2,
        };
    }

    /** @param {Link[]} links Of one owner. @param {number} position @param {number} parentTicks */
    describe(links, position, parentTicks) {
        const {profile} = this;
        const {names} = profile;
        const [{hop, site}] = links;
        const ticks = ticksOf(links);
        const ticksWhere = (/** @type {(link: Link) => unknown} */ test) => ticksOf(links.filter(test));
        const [pool, peer] = [voteAmong(links, 'pool'), voteAmong(links, 'peer')];
        const totalTicks = sumOf(links, link => (link.hop.total || 0) * link.ticks);
        const takenIn = this.takenIn(links);
        const untaken = links.filter(link => link.taker === 0).map(link => ({stack: link.hop.stack, ticks: link.ticks}));
        return {
            key: ownerKeyOf(profile, links[0]),
            ownPool: this.ownPoolOf(links[0], position),
            samples: links.map(link => link.sample),
            position,
            ticks,
            kind: hop.kind,
            type: names[hop.type],
            state: hop.state,
            outside: hop.outside,
            pool: names[pool.value === undefined ? hop.pool : pool.value],
            leadTicks: pool.lead,
            thread: hop.thread !== undefined && links.every(link => link.hop.thread === hop.thread) ? names[hop.thread] : null,
            peer: peer.value !== undefined && peer.lead >= ticks - Math.floor(ticks / 5) ? names[peer.value] : null,
            site: links.every(link => link.site === site) ? site : profile.sites.groupedSite(hop.state, site),
            inferred: ticksWhere(link => link.hop.inferred) > ticks / 10,
            inCycle: ticksWhere(link => link.hop.inCycle) > ticks / 2,
            atLimit: ticksWhere(link => link.hop.atLimit) > ticks / 2,
            directTicks: ticksWhere(link => link.sample.place.chain.length === 1),
            held: totalTicks / parentTicks,
            total: totalTicks / ticks,
            takenIn,
            caller: takenIn || untaken.length === 0 ? null : this.callers.find(untaken)[0] || null,
        };
    }

    /**
     * The largest owners at one position of the samples' chains, the largest first.
     * @param {Sample[]} samples @param {number} position @param {number} most
     */
    find(samples, position, most) {
        const links = samples.flatMap(sample => linkOf(this.takers, sample, position) || []);
        const groups = [...groupBy(links, link => `${ownerKeyOf(this.profile, link)} ${this.ownPoolOf(link, position)}`).values()]
            .map(own => ({links: own, ticks: ticksOf(own)})).sort((a, b) => b.ticks - a.ticks);
        const parentTicks = ticksOf(samples);
        const least = groups.length > most ? groups[most - 1].ticks : 0;
        const takerOf = (/** @type {Owner} */ {takenIn, site}) => (takenIn && takenIn.method !== site.method ? takenIn.method : '');
        return groups.filter(group => group.ticks >= least).map(group => this.describe(group.links, position, parentTicks))
            .sort((a, b) => b.ticks - a.ticks || compareSites(a.site, b.site) || compareTexts(takerOf(a), takerOf(b)) ||
                a.state - b.state || Number(a.outside) - Number(b.outside) || HOP_KINDS.indexOf(a.kind) - HOP_KINDS.indexOf(b.kind) ||
                compareTexts(a.pool, b.pool) || compareTexts(a.type, b.type))
            .slice(0, most);
    }
}
