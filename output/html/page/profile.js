// The profile, as output/html/data.c writes it. A string is an index into `names`, and a state into `states`.
import {Comparison} from './comparison.js';
import {TimelineData} from './timeline_data.js';

/**
 * @typedef {object} Hop  One step of a chain of waits: what is waited for, and who has it. See profile/wait/chain.h.
 * @property {number} previous  The index in `hops` of the hop before, plus 1; 0 for none.
 * @property {'lock' | 'task' | 'thread' | 'queued' | 'connection' | 'reader'} kind
 * @property {number} type
 * @property {number} [pool]  Missing for a lock whose owner was not found.
 * @property {number} [thread]
 * @property {number} [peer]
 * @property {boolean} outside  The thread does not match the filter.
 * @property {boolean} [inferred]
 * @property {boolean} [inCycle]
 * @property {boolean} [atLimit]
 * @property {number} [total]
 * @property {number} state
 * @property {number} stack
 */

/**
 * @typedef {object} Labels
 * @property {number} side
 * @property {number} pool
 * @property {number} [thread]
 * @property {number} state
 * @property {boolean} idle
 * @property {boolean} idleInferred
 * @property {Hop[]} hops  Whom the thread waits for, whom that one waits for, and so on.
 * @property {number} [peer]  What an I/O wait is on. It is among `others` too, so that callers' tooltips list it.
 * @property {boolean} peerAccepted
 * @property {string[]} others  The labels that the page has no code for, each as "key: value".
 */

/** @typedef {{side: number, ownerStack: number, chain?: number, values: Record<string, number>}} WrittenLabels */
/** @typedef {{id: number, labels: Labels, stack: number, ticks: number}} Sample  In a comparison, `ticks` is a weight. */

/**
 * @typedef {object} Recording
 * @property {number} intervalNs
 * @property {number} durationNs
 * @property {number} startUnixNs
 * @property {number} droppedIdleTicks  Idle time that has no samples here.
 */

/** @typedef {number[]} WrittenFigure  For each bucket that has any, in order: the bucket, a count, a sum and a maximum. */

/**
 * @typedef {object} WrittenTimeline
 * @property {number} bucketTicks
 * @property {number} buckets
 * @property {number[]} runs  For each sample, its number of runs and then three numbers for each run: the buckets since
 *     the previous run ended, its own buckets, and the ticks in each bucket.
 * @property {number[]} droppedIdle  Ticks by bucket; zeros at the end may be missing.
 * @property {{cause: string, buckets: WrittenFigure}[]} pauses  Their count, total and longest, in nanoseconds.
 * @property {WrittenFigure} throttling  The count is the periods of the CPU quota, and the sum the throttled ones.
 */

/**
 * @typedef {object} WrittenComparison
 * @property {'threads' | 'ms' | 'percent'} unit
 * @property {boolean} withIdle
 * @property {{name: string, numerator: number, denominator: number}[]} sides  The fraction is the value of one tick.
 */

/**
 * @typedef {object} Written
 * @property {Recording[]} recordings  Indexed by side: one recording, or before and after.
 * @property {WrittenTimeline} [timeline]
 * @property {WrittenComparison} [comparison]
 * @property {string} summary
 * @property {string[]} states
 * @property {string[]} names
 * @property {number[]} frames  Four numbers for each frame: function, file, line, and 1 if it is not the application's.
 * @property {number[]} stacks  Two numbers for each stack: the distance back to its caller's id, and its leaf frame.
 *     The list starts at stack 1, since 0 is the empty stack.
 * @property {Record<string, 'text' | 'state' | 'flag'>} labelTypes  By key, from the table in profile/labels.c.
 * @property {WrittenLabels[]} labels  Their values are by key, and `chain` is as Hop.previous.
 * @property {Hop[]} hops
 * @property {number[]} samples  Three numbers for each sample: its index in `labels`, its stack and its ticks.
 */

/** @param {Written} written @param {string} key @param {number} value */
function describeLabel({labelTypes, names, states}, key, value) {
    if (labelTypes[key] === 'flag')
        return key;
    return `${key}: ${(labelTypes[key] === 'text' ? names : states)[value]}`;
}

/** @param {Written} written @param {WrittenLabels} set @returns {Labels} */
function readLabels(written, {side, ownerStack, chain = 0, values}) {
    const {thread_pool: pool, thread_name: thread, thread_state: state = 0, idle, idle_inferred: inferred, lock_class: type,
        lock_owner_pool: ownerPool, lock_owner_name: ownerThread, lock_owner_state: ownerState = 0,
        lock_owner_outside: outside, peer_accepted: accepted, ...rest} = values;
    /** @type {Hop[]} */
    const hops = [];
    for (let at = chain; at !== 0; at = written.hops[at - 1].previous)
        hops.unshift(written.hops[at - 1]);
    if (hops.length === 0 && type !== undefined) {
        hops.push({previous: 0, kind: 'lock', type, pool: ownerPool, thread: ownerThread, outside: Boolean(outside),
            state: ownerState, stack: ownerStack});
    }
    const others = Object.entries(rest).map(([key, value]) => describeLabel(written, key, value));
    return {side, pool, thread, state, idle: Boolean(idle), idleInferred: Boolean(inferred), hops,
        peer: values.peer, peerAccepted: Boolean(accepted), others};
}

export class Profile {
    /** @param {Written} written */
    constructor(written) {
        this.written = written;
        this.names = written.names;
        this.states = written.states;
        this.stackCount = written.stacks.length / 2 + 1;
        this.labels = written.labels.map(set => readLabels(written, set));
        /** @type {Sample[]} */
        this.samples = [];
        const flat = written.samples;
        for (let i = 0; i < flat.length; i += 3)
            this.samples.push({id: i / 3, labels: this.labels[flat[i]], stack: flat[i + 1], ticks: flat[i + 2]});
        this.times = written.timeline ? new TimelineData(written.timeline, written.recordings[0]) : null;
        this.comparison = written.comparison ? new Comparison(written.comparison, this.samples) : null;
        this.tickWeights = this.comparison ? this.comparison.tickWeights : [1];
        for (const sample of this.samples)
            sample.ticks *= this.tickWeights[sample.labels.side];
        /** @type {import('./timeline_data.js').BucketRange | null} The part of the recording that the user has selected. */
        this.window = null;
    }

    get intervalNs() {
        return this.written.recordings[0].intervalNs;
    }

    /** The window's duration, or the recording's if there is no window. */
    get durationNs() {
        const {times, window} = this;
        return times && window ? times.nsUpTo(window.end) - times.nsUpTo(window.first) : this.written.recordings[0].durationNs;
    }

    /** All samples, each with only its ticks in the window. Those may be 0. */
    samplesInWindow() {
        return this.times && this.window ? this.times.within(this.samples, this.window) : this.samples;
    }

    /** @param {number} side */
    droppedIdleInWindow(side) {
        return this.times && this.window ? this.times.droppedIdleWithin(this.window) :
            this.written.recordings[side].droppedIdleTicks * this.tickWeights[side];
    }

    /** @param {number} stack */
    callerOf(stack) {
        return stack - this.written.stacks[2 * stack - 2];
    }

    /** @param {number} stack */
    frameOf(stack) {
        return this.written.stacks[2 * stack - 1];
    }

    /** @param {number} frame */
    functionOf(frame) {
        return this.written.frames[4 * frame];
    }

    /** @param {number} frame */
    isLibrary(frame) {
        return this.written.frames[4 * frame + 3] === 1;
    }

    /** @param {number} frame */
    sourceOf(frame) {
        return {file: this.names[this.written.frames[4 * frame + 1]], line: this.written.frames[4 * frame + 2]};
    }
}

/** @param {Sample[]} samples */
export function ticksOf(samples) {
    return samples.reduce((sum, sample) => sum + sample.ticks, 0);
}
