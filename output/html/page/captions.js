// What a node of the tree stands for. Equal captions are one object, so nodes merge by identity.

/** @typedef {import('./profile.js').Profile} Profile */

/**
 * @typedef {object} Caption
 * @property {number} id
 * @property {'all' | 'pool' | 'thread' | 'frame' | 'lock' | 'owner'} kind  'owner' is a frame of a lock's owner.
 *     The peer of an I/O wait is drawn as a 'lock'.
 * @property {string} name
 * @property {boolean} library  True for a frame that is not the application's.
 */

/** @param {Caption} caption */
export function isMethod(caption) {
    return caption.kind === 'frame' || caption.kind === 'owner';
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

    /** @param {string} text */
    aboutLock(text) {
        const caption = this.locks.get(text) || this.create('lock', text, false);
        this.locks.set(text, caption);
        return caption;
    }

    /** @param {number} peer @param {boolean} accepted */
    ofPeer(peer, accepted) {
        return this.aboutLock(`waits for ${accepted ? 'a client of ' : ''}${this.profile.names[peer]}`);
    }

    /**
     * A caption for the lock, and a second for its owner if the owner is known.
     * @param {import('./profile.js').Lock} lock
     */
    ofLock(lock) {
        const {names, states} = this.profile;
        const owner = lock.thread === undefined ? lock.pool : lock.thread;
        const texts = [`waits for ${names[lock.type]}`];
        if (owner !== undefined) {
            const notes = [lock.state > 0 && states[lock.state], lock.outside && 'outside the filter'].filter(Boolean);
            texts.push(`held by ${names[owner]}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`);
        }
        return texts.map(text => this.aboutLock(text));
    }
}
