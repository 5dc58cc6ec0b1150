// How large and how busy each pool was. analysis/pool/pool_usage.c gives the reason for each rule.
import {isBusy} from '../data/profile.js';
import {TRAIT} from '../data/written.js';
import {compareTexts, groupBy, ticksOf} from '../lists.js';
import {queueUsageOf} from './queues.js';

/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {import('../data/selection.js').Selection} Selection */
/** @typedef {import('../data/written.js').Facts} Facts */

/** The bits of enum pool_evidence. */
const EVIDENCE = {tasksWaited: 1, hadRoom: 2, finishedTasks: 4, inFirstTask: 8, narrowed: 16, prorated: 32, ownNameKept: 64};
const SATURATED_MIN = {busyShare: 0.95, fullShare: 0.9, threads: 0.9};
const STARVED_MIN = {queuedShare: 0.25, queuedThreads: 0.1};
/** @type {Facts} */
const NO_FACTS = {name: 0, filteredOutTicks: 0, leftFilterTicks: 0, ranNs: 0, queuedNs: 0, evidence: 0};

/**
 * The facts have no timeline, so a window gets a part of the ticks, and no wait for a CPU.
 * @param {Facts} facts @param {Selection} selection @returns {Facts}
 */
function factsInWindow(facts, {profile: {times}, window: range, ticks}) {
    if (!times || !range)
        return facts;
    const part = (ticks.end - ticks.first) / times.lastTick;
    return {...NO_FACTS, filteredOutTicks: Math.floor(facts.filteredOutTicks * part),
        leftFilterTicks: Math.floor(facts.leftFilterTicks * part),
        evidence: facts.evidence | (facts.filteredOutTicks > 0 ? EVIDENCE.prorated : 0)};
}

export class PoolUsage {
    /** @param {Selection} selection @param {number} pool @param {Sample[]} samples @param {Facts} facts */
    constructor(selection, pool, samples, facts) {
        const {profile} = selection;
        const busy = samples.filter(({labels}) => !labels.idle);
        this.selection = selection;
        this.id = pool;
        this.name = profile.names[pool];
        this.samples = samples;
        this.evidence = facts.evidence;
        this.ticks = ticksOf(samples);
        this.sampledBusyTicks = ticksOf(busy);
        this.focusedBusyTicks = ticksOf(busy.filter(isBusy));
        this.maybeIdleTicks = ticksOf(this.withTrait(TRAIT.mayBeIdle));
        this.inferredIdleTicks = ticksOf(samples.filter(({labels}) => labels.idleInferred));
        this.seenWaitingForWork = this.withTrait(TRAIT.waitsForWork).length > 0;
        this.queue = queueUsageOf(profile.figures, pool, selection.ticks, selection.durationNs);
        this.filteredOutTicks = 0;
        this.leftFilterTicks = 0;
        this.isPartial = false;
        /** @type {number | null} The share of busy time that waited for a CPU. */
        this.queuedShare = null;
        if (!selection.statesLeftOut)
            this.addFacts(facts, ticksOf(busy.filter(({labels}) => profile.states[labels.state] === 'running')));
        this.busyTicks = this.sampledBusyTicks + this.filteredOutTicks;
        const isWhole = !selection.statesLeftOut && !this.has(EVIDENCE.narrowed);
        this.saturated = isWhole && (this.hasStandingQueue() || (this.isAlwaysBusy() && this.lacksThreads()));
        this.starved = this.queuedShare !== null && this.queuedShare >= STARVED_MIN.queuedShare &&
            this.queuedShare * selection.threadsOf(this.sampledBusyTicks) >= STARVED_MIN.queuedThreads;
    }

    /** @param {number} trait */
    withTrait(trait) {
        return this.samples.filter(({traits}) => traits & trait);
    }

    /** @param {number} evidence */
    has(evidence) {
        return (this.evidence & evidence) !== 0;
    }

    /** @param {number} ticks */
    isNotable(ticks) {
        return ticks > (1 - SATURATED_MIN.busyShare) * this.ticks;
    }

    neverHadRoom() {
        return this.has(EVIDENCE.tasksWaited | EVIDENCE.finishedTasks) && !this.has(EVIDENCE.hadRoom);
    }

    /** @param {Facts} facts @param {number} runningTicks */
    addFacts({filteredOutTicks, leftFilterTicks, ranNs, queuedNs}, runningTicks) {
        this.leftFilterTicks = leftFilterTicks;
        if (this.seenWaitingForWork || this.has(EVIDENCE.ownNameKept) || this.neverHadRoom()) {
            this.filteredOutTicks = filteredOutTicks;
            this.ticks += filteredOutTicks;
        } else {
            this.leftFilterTicks += filteredOutTicks;
            this.isPartial = this.isNotable(this.leftFilterTicks) ||
                (this.has(EVIDENCE.narrowed) && this.withTrait(TRAIT.taskName).length > 0);
        }
        if (ranNs >= 0 && queuedNs >= 0 && ranNs + queuedNs > 0 && this.sampledBusyTicks > 0)
            this.queuedShare = queuedNs / (ranNs + queuedNs) * runningTicks / this.sampledBusyTicks;
    }

    hasStandingQueue() {
        return (this.queue.fullShare || 0) >= SATURATED_MIN.fullShare && (this.queue.length || 0) >= SATURATED_MIN.fullShare;
    }

    isAlwaysBusy() {
        const isGuess = this.maybeIdleTicks > this.ticks / 2 || (this.has(EVIDENCE.prorated) && this.isNotable(this.filteredOutTicks));
        if (this.isPartial || (isGuess && !this.neverHadRoom()))
            return false;
        return this.busyTicks >= SATURATED_MIN.busyShare * this.ticks && this.selection.threadsOf(this.ticks) >= SATURATED_MIN.threads;
    }

    lacksThreads() {
        if (this.has(EVIDENCE.tasksWaited | EVIDENCE.finishedTasks))
            return true;
        if (this.has(EVIDENCE.hadRoom))
            return false;
        if (this.seenWaitingForWork)
            return true;
        if (this.has(EVIDENCE.inFirstTask))
            return false;
        const isLoneWait = (/** @type {Sample} */ {labels, ticks}) =>
            labels.thread === undefined && Math.abs(this.selection.threadsOf(ticks) - 1) < 0.01;
        return ticksOf(this.withTrait(TRAIT.finiteTask).filter(sample => !isLoneWait(sample))) + this.filteredOutTicks > this.ticks / 2;
    }
}

/** @param {Selection} selection @returns {PoolUsage[]} Saturated pools, then starved ones, then the busiest. */
export function findPools(selection) {
    const facts = new Map((selection.profile.written.pools || []).map(each => [each.name, each]));
    const pools = [...groupBy(selection.samples, sample => sample.labels.pool)]
        .map(([pool, samples]) => new PoolUsage(selection, pool, samples, factsInWindow(facts.get(pool) || NO_FACTS, selection)));
    const hasFocus = pools.some(pool => pool.focusedBusyTicks < pool.sampledBusyTicks);
    const rankOf = (/** @type {PoolUsage} */ pool) =>
        4 * Number(hasFocus && pool.focusedBusyTicks > 0) + 2 * Number(pool.saturated) + Number(pool.starved);
    return pools.sort((a, b) => rankOf(b) - rankOf(a) || b.busyTicks - a.busyTicks || b.ticks - a.ticks || compareTexts(a.name, b.name));
}
