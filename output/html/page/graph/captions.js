// What a node of the tree stands for. Equal captions are one object, so nodes merge by identity.
import {ORIGIN} from '../data/written.js';
import {shortHash} from '../lists.js';

/** @typedef {import('../data/profile.js').Profile} Profile */

/**
 * @typedef {object} Caption
 * @property {number} id
 * @property {'all' | 'matches' | 'pool' | 'thread' | 'frame' | 'lock' | 'owner'} kind  'owner' is a frame of an awaited thread.
 *     The peer of an I/O wait is drawn as a 'lock'.
 * @property {string} name
 * @property {boolean} library  True for a frame that is not the application's.
 */

/** @param {Caption} caption */
export function isMethod(caption) {
    return caption.kind === 'frame' || caption.kind === 'owner';
}

/** @param {Caption} caption @returns {string} Six characters that stand for it in the URL. */
export function codeOfCaption({kind, name}) {
    return kind[0] + shortHash(name);
}

export class Captions {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.count = 0;
        /** @type {Record<string, Caption[]>} */
        this.byName = {};
        for (const kind of ['pool', 'thread', 'frame', 'owner'])
            this.byName[kind] = new Array(profile.names.length);
        /** @type {Map<string, Caption>} */
        this.locks = new Map();
        this.all = this.create('all', 'all', false);
    }

    /** @param {Caption['kind']} kind @param {string} name @param {boolean} library @returns {Caption} */
    create(kind, name, library) {
        return {id: this.count++, kind, name, library};
    }

    /** @param {'pool' | 'thread' | 'frame' | 'owner'} kind @param {number} name */
    named(kind, name, library = false) {
        const known = this.byName[kind];
        if (!known[name])
            known[name] = this.create(kind, this.profile.names[name], library);
        return known[name];
    }

    /** @param {'frame' | 'owner'} kind @param {number} stack */
    ofFrame(kind, stack) {
        const {stacks} = this.profile;
        return this.named(kind, stacks.functionOf(stack), stacks.originOf(stack) < ORIGIN.host);
    }

    /** @param {string} text */
    aboutLock(text) {
        const caption = this.locks.get(text) || this.create('lock', text, false);
        this.locks.set(text, caption);
        return caption;
    }

    /** @param {number} type */
    ofLock(type) {
        return this.aboutLock(`waits for ${this.profile.names[type]}`);
    }

    /** @param {number} peer @param {boolean} accepted */
    ofPeer(peer, accepted) {
        return this.aboutLock(`waits for ${accepted ? 'a client of ' : ''}${this.profile.names[peer]}`);
    }

    /**
     * The thread of a hop, as in "cron-* (io, outside the filter)".
     * @param {import('../data/written.js').Hop} hop @param {boolean} byThread
     */
    describeOwner(hop, byThread) {
        const {names, states} = this.profile;
        const notes = [hop.state > 0 && states[hop.state], hop.outside && 'outside the filter', hop.inCycle && 'in a cycle',
            hop.atLimit && 'not followed further'].filter(Boolean);
        return names[byThread && hop.thread !== undefined ? hop.thread : hop.pool] + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
    }

    /**
     * The captions above the frames of a hop's thread: what is waited for, and who has it.
     * @param {import('../data/written.js').Hop} hop @param {boolean} byThread
     */
    ofHop(hop, byThread) {
        const lock = `waits for ${this.profile.names[hop.type]}`;
        const owner = this.describeOwner(hop, byThread);
        const probably = hop.inferred ? 'probably ' : '';
        const texts = {
            lock: [lock, `${probably}held by ${owner}`],
            reader: [lock, `${probably}held for reading by ${owner}`],
            connection: [`waits for a connection, of ${hop.total} in use`, `${probably}held by ${owner}`],
            task: [`${probably}waits for ${owner}`],
            thread: [`${probably}waits for ${owner}`],
            queued: [`${probably}waits for a task queued in ${owner}`],
        };
        return texts[hop.kind].map(text => this.aboutLock(text));
    }
}
