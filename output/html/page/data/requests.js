// A kept request, or a long single wait. See profile/request/request.h.
import {REQUEST_FLAG} from './written.js';

/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {Sample & {when: import('./figures.js').TickRange}} Step  Its ticks are not weighted. */

export class KeptRequest {
    /**
     * @param {import('./profile.js').Profile} profile @param {number} id @param {import('./written.js').WrittenRequest} written
     * @param {number[]} siteNumbers
     */
    constructor(profile, id, written, siteNumbers) {
        this.profile = profile;
        this.id = id;
        this.written = written;
        this.siteNumbers = siteNumbers;
        this.pool = written.pool;
        this.endpoint = written.endpoint || '';
        this.boundary = written.boundary;
        this.weight = written.weight;
        this.ticks = written.ticks;
        this.firstTick = written.firstTick;
        this.endTick = written.firstTick + written.ticks;
        this.isOpen = (written.flags & REQUEST_FLAG.open) !== 0;
        this.mayBeOlder = (written.flags & REQUEST_FLAG.mayBeOlder) !== 0;
        /** @type {Step[] | null} */
        this.knownSteps = null;
    }

    /** @returns {Step[]} They end with the request, and may begin after it does. */
    get steps() {
        if (this.knownSteps)
            return this.knownSteps;
        const {profile, written: {steps: flat}} = this;
        const readPlace = profile.sites.reader(this.siteNumbers);
        let first = flat.reduce((tick, number, i) => tick - (i % 3 === 2 ? number : 0), this.endTick);
        this.knownSteps = [];
        for (let i = 0; i < flat.length; i += 3) {
            const [labels, stack, ticks] = [profile.labels[flat[i]], flat[i + 1], flat[i + 2]];
            const hasStack = stack !== 0 || !(labels.idle || labels.outOfFocus);
            this.knownSteps.push({id: -1, labels, stack, ticks, traits: 0, hasStack, place: readPlace(labels, stack),
                when: {first, end: first + ticks}});
            first += ticks;
        }
        return this.knownSteps;
    }
}

/**
 * The time of some kept requests and of those that they stand for, in whole ticks; see weighted_ticks.
 * @param {KeptRequest[]} requests @returns {Sample[]}
 */
export function weightedSteps(requests) {
    let carry = 0;
    return requests.flatMap(({steps, weight}) => steps.map(step => {
        const exact = step.ticks * weight + carry;
        carry = exact - Math.round(exact);
        return {...step, ticks: Math.round(exact)};
    }));
}
