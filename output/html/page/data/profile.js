// The profile in the form that the page works with. Nothing in it depends on what the user has chosen.
import {Comparison} from './comparison.js';
import {Figures} from './figures.js';
import {KeptRequest} from './requests.js';
import {Sites} from './sites.js';
import {Stacks} from './stacks.js';
import {TimelineData} from './timeline_data.js';

/** @typedef {import('./written.js').Written} Written */
/** @typedef {import('./written.js').Hop} Hop */

/**
 * @typedef {object} Labels
 * @property {number} side
 * @property {number} pool
 * @property {number} [thread]
 * @property {number} state
 * @property {boolean} idle
 * @property {boolean} idleInferred
 * @property {boolean} outOfFocus
 * @property {number} [lock]  The class of the lock that the thread waits for.
 * @property {Hop[]} hops  Whom the thread waits for, whom that one waits for, and so on.
 * @property {number} [peer]  What an I/O wait is on. It is among `others` too, so that callers' tooltips list it.
 * @property {boolean} peerAccepted
 * @property {boolean} mayBeEffect  The thread may wait for another, or for its client.
 * @property {number} [endpoint]  Likewise.
 * @property {string[]} others  The labels that tooltips list, each as "key: value".
 */

/**
 * @typedef {object} Sample
 * @property {number} id  Its position in the timeline's runs.
 * @property {Labels} labels
 * @property {number} stack
 * @property {number} ticks  In a comparison, a weight.
 * @property {number} traits
 * @property {boolean} hasStack  False if `busy` or a focus left the stack out. It then counts only for its pool.
 * @property {import('./sites.js').Place} place
 * @property {import('./figures.js').TickRange} [when]  Only for a request's step, which has no runs.
 */

/** @param {Written} written @param {string} key @param {number} value */
function describeLabel({labelTypes, names, states}, key, value) {
    if (labelTypes[key] === 'flag')
        return key;
    return `${key}: ${(labelTypes[key] === 'text' ? names : states)[value]}`;
}

/** @param {Written} written @param {import('./written.js').WrittenLabels} set @returns {Labels} */
function readLabels(written, {side, ownerStack, chain = 0, values}) {
    const {thread_pool: pool, thread_name: thread, thread_state: state = 0, idle, idle_inferred: inferred, lock_class: lock,
        lock_owner_pool: ownerPool, lock_owner_name: ownerThread, lock_owner_state: ownerState = 0, lock_owner_peer: ownerPeer,
        lock_owner_outside: outside, peer_accepted: accepted, out_of_focus: outOfFocus, ...rest} = values;
    /** @type {Hop[]} */
    const hops = [];
    for (let at = chain; at !== 0; at = written.hops[at - 1].previous)
        hops.unshift(written.hops[at - 1]);
    if (hops.length === 0 && ownerPool !== undefined) {
        hops.push({previous: 0, kind: 'lock', type: lock, pool: ownerPool, thread: ownerThread, peer: ownerPeer,
            takenIn: values.lock_taken_in, outside: Boolean(outside), state: ownerState, stack: ownerStack});
    }
    const others = Object.entries(rest).map(([key, value]) => describeLabel(written, key, value));
    const callsOut = values.peer !== undefined && !accepted;
    const mayBeEffect = ['waiting', 'blocked'].includes(written.states[state]) || (written.states[state] === 'io' && !callsOut);
    return {side, pool, thread, state, idle: Boolean(idle), idleInferred: Boolean(inferred), outOfFocus: Boolean(outOfFocus), lock,
        hops, peer: values.peer, peerAccepted: Boolean(accepted), mayBeEffect, endpoint: values.endpoint, others};
}

/** @param {Sample} sample Whether its time counts for a cause. */
export function isBusy({labels}) {
    return !labels.idle && !labels.outOfFocus;
}

export class Profile {
    /** @param {Written} written */
    constructor(written) {
        this.written = written;
        this.names = written.names;
        this.states = written.states;
        this.recording = written.recordings[0];
        this.intervalNs = this.recording.intervalNs;
        this.stacks = new Stacks(written);
        this.sites = new Sites(written, this.stacks);
        this.figures = new Figures(written);
        this.labels = written.labels.map(set => readLabels(written, set));
        this.samples = this.readSamples();
        this.hangs = this.readHangs();
        const [{requests: requestSites = [], waits: waitSites = []}] = written.sites;
        this.requests = (written.requests || []).map((request, id) => new KeptRequest(this, id, request, requestSites[id]));
        this.waits = (written.waits || []).map((wait, id) => new KeptRequest(this, id, wait, waitSites[id]));
        this.times = written.timeline ? new TimelineData(written.timeline, written.stackless, this.recording) : null;
        this.comparison = written.comparison ? new Comparison(written.comparison, this.samples) : null;
        for (const sample of this.comparison ? this.samples : [])
            sample.ticks *= /** @type {Comparison} */ (this.comparison).tickWeights[sample.labels.side];
    }

    readSamples() {
        const {samples: flat, stackless, sites} = this.written;
        const readers = sites.map(side => this.sites.reader(side.samples));
        /** @type {Sample[]} */
        const samples = [];
        for (let i = 0; i < flat.length; i += 4) {
            const labels = this.labels[flat[i]];
            const place = readers[labels.side](labels, flat[i + 1]);
            samples.push({id: samples.length, labels, stack: flat[i + 1], ticks: flat[i + 2], traits: flat[i + 3], hasStack: true, place});
        }
        for (const [set, ticks, traits] of stackless) {
            const labels = this.labels[set];
            samples.push({id: samples.length, labels, stack: 0, ticks, traits, hasStack: false, place: readers[0](labels, 0)});
        }
        return samples;
    }

    readHangs() {
        const {hangs = [], sites: [{hangs: numbers = []}]} = this.written;
        let count = 0;
        return hangs.map(hang => ({...hang, rows: hang.rows.map(row =>
            ({...row, site: this.sites.read(row.stack, numbers, 3 * count++)}))}));
    }

    /**
     * When a tick began, in milliseconds since 1970; 0 if that is not known. See profile/time/gaps.c.
     * @param {number} tick
     */
    unixMsOf(tick) {
        const {startUnixMs, gaps = []} = this.recording;
        let ns = tick * this.intervalNs;
        for (const gap of gaps)
            ns += gap.afterNs <= ns ? gap.lengthNs : 0;
        return startUnixMs > 0 ? startUnixMs + ns / 1e6 : 0;
    }
}
