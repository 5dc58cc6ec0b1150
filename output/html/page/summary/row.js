// A row of the summary as a test on samples, so that it can be found again in any window. Its id in the URL is a list of
// steps, such as "c1x9ab.h0k3zq": a cause, and then the first hop of its chains.
import {CHAIN_END, linkOf, ownerKeyOf} from '../analysis/owners.js';
import {shortHash} from '../lists.js';
import {shownName} from '../words.js';
import {methodText, siteText} from './site_text.js';

/** @typedef {import('../data/profile.js').Profile} Profile */
/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {import('../analysis/lock_takers.js').LockTakers} LockTakers */
/** @typedef {{test: (sample: Sample) => boolean, describe: (sample: Sample) => string, position?: number}} RowStep */

/** @param {import('../data/sites.js').CauseKey} cause */
function hashOfCause({state, lock, site}) {
    return shortHash([state, lock, site.method, site.line, site.callee, site.io, site.flags].join());
}

export const rowIds = {
    cause: (/** @type {import('../data/sites.js').CauseKey} */ cause) => `c${hashOfCause(cause)}`,
    pool: (/** @type {number} */ pool) => `o${pool}`,
    peer: (/** @type {number} */ peer) => `p${peer}`,
    thread: (/** @type {number} */ thread) => `t${thread}`,
    stacks: (/** @type {number[]} */ stacks) => `s${stacks.join('-')}`,
    caller: (/** @type {import('../analysis/callers.js').Caller} */ caller) => `f${caller.path.join('-')}`,
    /**
     * An owner without a pool of its own has all pools but those of its siblings.
     * @param {import('../analysis/owners.js').Owner} owner @param {import('../analysis/owners.js').Owner[]} siblings
     */
    owner({key, position, ownPool}, siblings) {
        const others = siblings.filter(other => other.key === key && other.ownPool !== null).map(other => `_${other.ownPool}`);
        return `${position === CHAIN_END ? 'r' : 'h'}${shortHash(key)}${ownPool === null ? others.join('') : `-${ownPool}`}`;
    },
};

/** @param {LockTakers} takers @param {string} text @param {number} position @returns {RowStep} */
function ownerStep(takers, text, position) {
    const {profile} = takers;
    const pools = text.slice(6).split('_');
    const hasPool = (/** @type {number} */ pool) => pools.includes(String(pool)) === (text[5] === '-');
    return {
        position,
        test(sample) {
            const link = linkOf(takers, sample, position);
            return link !== null && hasPool(link.hop.pool) && text.startsWith(shortHash(ownerKeyOf(profile, link)));
        },
        describe({place: {chain}}) {
            const {hop, site} = chain[position === CHAIN_END ? chain.length - 1 : position];
            const where = site.method === null ? '' : ` in ${siteText(profile.sites.groupedSite(hop.state, site))}`;
            return `waiting for ${hop.kind === 'queued' ? 'the queue of ' : ''}${shownName(profile.names[hop.pool])}${where}`;
        },
    };
}

/** @param {Profile} profile @param {number[]} path As Caller.path. @returns {RowStep} */
function callerStep({stacks}, path) {
    const last = path[path.length - 1];
    return {
        test(sample) {
            let stack = stacks.siteStacks[sample.stack];
            return path.every(wanted => (stack = stacks.namedCallerOf(stack)) !== 0 &&
                stacks.functionOf(stack) === stacks.functionOf(wanted) && stacks.lineOf(stack) === stacks.lineOf(wanted));
        },
        describe: () => `from ${methodText(stacks.methodOf(last), stacks.lineOf(last))}`,
    };
}

/** @param {LockTakers} takers @param {string} id @param {number} hopsBefore @returns {RowStep} */
function readRowStep(takers, id, hopsBefore) {
    const {profile} = takers;
    const text = id.slice(1);
    const numbers = text.split('-').map(Number);
    const byLabel = (/** @type {'pool' | 'peer' | 'thread'} */ label, /** @type {string} */ word) => ({
        test: (/** @type {Sample} */ {labels}) => labels[label] === numbers[0],
        describe: () => `${word} ${shownName(profile.names[numbers[0]])}`,
    });
    /** @type {boolean[]} */
    const isCause = [];
    switch (id[0]) {
    case 'c':
        return {
            test({place: {cause}, labels}) {
                if (isCause[cause.id] === undefined)
                    isCause[cause.id] = hashOfCause(cause) === text;
                return isCause[cause.id] && (!labels.idle || profile.comparison !== null);
            },
            describe: ({place: {cause}}) => `${profile.states[cause.state]} in ${siteText(cause.site, cause.lock)}`,
        };
    case 'h': return ownerStep(takers, text, hopsBefore);
    case 'r': return ownerStep(takers, text, CHAIN_END);
    case 'f': return callerStep(profile, numbers);
    case 'o': return byLabel('pool', 'pool');
    case 'p': return byLabel('peer', 'on');
    case 't': return byLabel('thread', 'thread');
    case 's': return {test: ({stack}) => numbers.includes(stack), describe: () => 'the stacks of the threads that hang'};
    default: return {test: () => false, describe: () => ''};
    }
}

export class Row {
    /** @param {LockTakers} takers Of the summary that has the row. @param {string} id "" for all samples. */
    constructor(takers, id) {
        const ids = id === '' ? [] : id.split('.');
        this.steps = ids.map((step, i) => readRowStep(takers, step, ids.slice(0, i).filter(before => before[0] === 'h').length));
    }

    /** @param {Sample[]} samples */
    filter(samples) {
        return this.steps.length === 0 ? samples : samples.filter(sample => this.steps.every(step => step.test(sample)));
    }

    /** @param {Sample} sample Of this row. */
    describe(sample) {
        return this.steps.map(step => step.describe(sample)).join(', ');
    }

    /** @param {Sample} sample Of this row. @returns {number} The position of the hop that the row is about, or -1 for none. */
    hopOf(sample) {
        const {position} = this.steps[this.steps.length - 1] || {};
        if (position === undefined)
            return -1;
        return position === CHAIN_END ? sample.place.chain.length - 1 : position;
    }
}
