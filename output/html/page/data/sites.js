// Gives each sample its call site, its cause and the places of its chain. Equal ones are one object.
import {compareTexts} from '../lists.js';
import {SITE_FLAG} from './written.js';

/** @typedef {import('./profile.js').Labels} Labels */

/**
 * @typedef {object} Site  As struct call_site.
 * @property {string | null} method  Null for the empty stack.
 * @property {number} line
 * @property {string | null} callee
 * @property {string | null} io
 * @property {number} flags
 * @property {[number, number, number]} nameIds  Of the method, the callee and the I/O operation, each plus 1.
 * @property {CauseKey[]} causes  Those that have this site.
 */

/** @typedef {{id: number, state: number, lock: string | null, site: Site}} CauseKey  What the samples of a cause share. */

/** @typedef {{hop: import('./written.js').Hop, site: Site, asking: number}} SampleHop */

/**
 * @typedef {object} Place
 * @property {Site} site
 * @property {CauseKey} cause
 * @property {number} asking  The part of the stack that ends in the method which asked for the lock, or 0.
 * @property {SampleHop[]} chain
 */

/** @param {Site} a @param {Site} b */
export function compareSites(a, b) {
    return compareTexts(a.method || '', b.method || '') || a.line - b.line || compareTexts(a.callee || '', b.callee || '') ||
        compareTexts(a.io || '', b.io || '') || a.flags - b.flags;
}

export class Sites {
    /** @param {import('./written.js').Written} written @param {import('./stacks.js').Stacks} stacks */
    constructor(written, stacks) {
        this.written = written;
        this.stacks = stacks;
        /** @type {Site[][]} By Site.nameIds[0]. A method has few sites, and a site few causes, so a search is quicker than a key. */
        this.byMethod = new Array(written.names.length + 1);
        this.causeCount = 0;
        this.none = this.intern([0, 0, 0], 0, 0);
    }

    /** @param {Site['nameIds']} nameIds @param {number} line @param {number} flags */
    intern(nameIds, line, flags) {
        const {names} = this.written;
        const sites = this.byMethod[nameIds[0]] || (this.byMethod[nameIds[0]] = []);
        for (const site of sites) {
            if (site.line === line && site.flags === flags && site.nameIds[1] === nameIds[1] && site.nameIds[2] === nameIds[2])
                return site;
        }
        const nameAt = (/** @type {number} */ i) => (nameIds[i] === 0 ? null : names[nameIds[i] - 1]);
        sites.push({method: nameAt(0), line, callee: nameAt(1), io: nameAt(2), flags, nameIds, causes: []});
        return sites[sites.length - 1];
    }

    /** @param {number} stack @param {number[]} numbers Of WrittenSites. @param {number} at */
    read(stack, numbers, at) {
        const {stacks} = this;
        const own = stacks.siteStacks[stack];
        if (own === 0)
            return this.none;
        return this.intern([stacks.functionOf(own) + 1, numbers[at], numbers[at + 1]], stacks.lineOf(own), numbers[at + 2]);
    }

    /**
     * The part of a site by which time in this state is grouped; see cause_site in analysis/cause/cause_key.c. A comparison
     * ignores lines, which an edit of the source moves.
     * @param {number} state @param {Site} site
     */
    groupedSite(state, site) {
        const name = this.written.states[state];
        if (name === 'running' || name === 'paused' || (name === 'blocked' && site.callee === null && site.io === null))
            return this.intern([site.nameIds[0], 0, 0], 0, site.flags & ~(SITE_FLAG.nativeCallee | SITE_FLAG.deepCallee));
        return this.written.comparison ? this.intern(site.nameIds, 0, site.flags) : site;
    }

    /** @param {Labels} labels @param {Site} exact */
    causeOf({state, lock}, exact) {
        const site = this.groupedSite(state, exact);
        const type = lock === undefined ? null : this.written.names[lock];
        let cause = site.causes.find(each => each.state === state && each.lock === type);
        if (!cause)
            site.causes.push(cause = {id: this.causeCount++, state, lock: type, site});
        return cause;
    }

    /**
     * Returns a function that gives the place of one sample after another.
     * @param {number[]} numbers Of WrittenSites. @returns {(labels: Labels, stack: number) => Place}
     */
    reader(numbers) {
        let at = 0;
        const readSite = (/** @type {number} */ stack) => this.read(stack, numbers, (at += 3) - 3);
        const readAsking = (/** @type {number} */ leaf) => {
            let stack = numbers[at] > 0 ? leaf : 0;
            for (let left = numbers[at++]; left > 1; left--)
                stack = this.stacks.callerOf(stack);
            return stack;
        };
        return (labels, stack) => {
            const site = readSite(stack);
            const asking = labels.lock !== undefined || labels.hops.length > 0 ? readAsking(stack) : 0;
            const chain = labels.hops.map(hop => ({hop, site: readSite(hop.stack), asking: readAsking(hop.stack)}));
            return {site, cause: this.causeOf(labels, site), asking, chain};
        };
    }
}
