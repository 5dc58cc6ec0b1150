// Finds the method in which a lock's owner took the lock. analysis/site/lock_taker.c gives the reasons.
import {isSameClass} from '../data/java_names.js';

/** @typedef {import('../data/written.js').Hop} Hop */

export class LockTakers {
    /** @param {import('../data/selection.js').Selection} selection */
    constructor({profile, samples}) {
        const {stacks} = profile;
        this.profile = profile;
        /** @type {Map<number, Map<number, number>>} By class of lock and by function, the first line at which threads waited. */
        this.waits = new Map();
        for (const {labels: {lock}, place: {asking}} of samples) {
            if (lock === undefined || asking === 0)
                continue;
            const lines = this.waits.get(lock) || new Map();
            lines.set(stacks.functionOf(asking), Math.min(stacks.lineOf(asking), lines.get(stacks.functionOf(asking)) ?? Infinity));
            this.waits.set(lock, lines);
        }
    }

    /** @param {Hop} hop @param {number} asking @returns {number} The owner's frame that has passed a wait for such a lock, or 0. */
    infer(hop, asking) {
        const {stacks, names} = this.profile;
        const lines = this.waits.get(hop.type);
        const isCommonType = /^(java\.|\[)/.test(names[hop.type]);
        const others = [];
        let inSameMethod = 0;
        for (let stack = hop.stack; lines && asking !== 0 && stack !== 0; stack = stacks.callerOf(stack)) {
            if (stacks.lineOf(stack) < (lines.get(stacks.functionOf(stack)) ?? Infinity))
                continue;
            if (stacks.functionOf(stack) === stacks.functionOf(asking))
                inSameMethod = stack;
            else if (!isCommonType || isSameClass(stacks.methodOf(stack), stacks.methodOf(asking)))
                others.push(stack);
        }
        return inSameMethod || (others.length === 1 ? others[0] : 0);
    }

    /**
     * `taker` is the part of the owner's stack that ends in that method, or 0.
     * @param {import('../data/profile.js').Sample} sample @param {number} position Of a hop.
     */
    find({place}, position) {
        const {stacks} = this.profile;
        const {hop} = place.chain[position];
        if (hop.kind !== 'lock')
            return {taker: 0, takerIsExact: false};
        if (hop.takenIn === undefined)
            return {taker: this.infer(hop, (place.chain[position - 1] || place).asking), takerIsExact: false};
        let taker = 0;
        for (let stack = hop.stack; stack !== 0; stack = stacks.callerOf(stack))
            taker = stacks.functionOf(stack) === hop.takenIn ? stack : taker;
        return {taker, takerIsExact: true};
    }
}
