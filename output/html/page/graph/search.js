// What a search matches, and how much time that is. It is tried on all that the page shows of a sample: full and short
// names, a method with its line, and the words of the summary, such as "socket read".
import {detailsOfCause} from '../analysis/causes.js';
import {shortMethod} from '../data/java_names.js';
import {peerText, siteText, whereText} from '../summary/site_text.js';
import {OWN_STACK, ROOT} from './tree.js';

/** @typedef {import('./bars.js').Bar} Bar */

/** The rows of so many causes can be pasted whole, with their ranges of lines and their percentages. */
const PASTED_CAUSES = 100;

/** @param {string} pattern It matches as plain text too, since names are full of `$`, `[` and `*`. */
function matcherOf(pattern) {
    const hasCapital = /\p{Lu}/u.test(pattern.replace(/\\./g, ''));
    const contains = (/** @type {string} */ text) => (hasCapital ? text : text.toLowerCase()).includes(pattern);
    try {
        const regex = new RegExp(pattern, hasCapital ? '' : 'i');
        return {test: (/** @type {string} */ text) => regex.test(text) || contains(text), error: ''};
    } catch (error) {
        if (!(error instanceof SyntaxError))
            throw error;
        return {test: contains, error: error.message.replace(/^.*: /s, '').toLowerCase()};
    }
}

export class Search {
    /**
     * @param {string} pattern @param {import('./tree.js').CallTree} tree
     * @param {import('../analysis/findings.js').CauseFindings | null} findings
     */
    constructor(pattern, tree, findings) {
        const {profile} = tree;
        const {test, error} = matcherOf(pattern);
        this.pattern = pattern;
        this.tree = tree;
        this.test = test;
        /** Why the pattern is no regex, or "". */
        this.error = error;
        this.hasLine = pattern.includes(':');
        this.pasted = new Set((findings && /:| \(/.test(pattern) ? findings.causes.slice(0, PASTED_CAUSES) : [])
            .filter(cause => whereText(detailsOfCause(cause, profile), profile.states).startsWith(pattern)).map(cause => cause.key));
        /** These two remember the answers: 1 for no, and 2 for yes. */
        this.byCaption = new Uint8Array(tree.captions.count);
        this.byFrame = new Uint8Array(profile.written.frames.length / 4);
        /** The ticks that match at each node. */
        this.hitTicks = new Float64Array(tree.size);
        /** For each sample, its outermost node that matches, or ROOT. */
        this.hits = new Int32Array(tree.samples.length);
        /** For each sample, whether it matches only in the stack of a thread that it waits for. */
        this.isInOwner = new Uint8Array(tree.samples.length);
        tree.samples.forEach((_, index) => this.searchSample(index));
        /** Whether a node or one of its callers matches, and whether it or one of its callees does. */
        this.above = new Uint8Array(tree.size);
        this.below = new Uint8Array(tree.size);
        for (let node = ROOT + 1; node < tree.size; node++) {
            this.below[node] = Number(this.hitTicks[node] > 0);
            this.above[node] = this.below[node] | this.above[tree.parent[node]];
        }
        for (let node = tree.size - 1; node > ROOT; node--)
            this.below[tree.parent[node]] |= this.below[node];
    }

    /** @param {import('./captions.js').Caption} caption @param {number} stack 0 unless the caption is a method's. */
    matches({id, name}, stack) {
        const {stacks} = this.tree.profile;
        if (this.byCaption[id] === 0)
            this.byCaption[id] = 1 + Number(this.test(name) || (stack !== 0 && this.test(shortMethod(name))));
        if (this.byCaption[id] === 2 || stack === 0)
            return this.byCaption[id] === 2;
        if (!this.hasLine)
            return stacks.fileOf(stack) === this.pattern;
        const [frame, line] = [stacks.frameOf(stack), stacks.lineOf(stack)];
        if (this.byFrame[frame] === 0)
            this.byFrame[frame] = 1 + Number(line > 0 &&
                [name, shortMethod(name), stacks.fileOf(stack)].some(text => this.test(`${text}:${line}`)));
        return this.byFrame[frame] === 2;
    }

    /** @param {import('../data/profile.js').Sample} sample @returns {number | null} The position of a site whose words match. */
    matchingSiteOf({place: {site, cause, chain}, labels}) {
        const peerOf = (/** @type {number | undefined} */ peer) => (peer === undefined ? null : this.tree.profile.names[peer]);
        const saysMoreThanFrames = site.callee !== null || site.io !== null || cause.lock !== null || labels.peer !== undefined ||
            site.method === null;
        if (this.pasted.has(cause) || (saysMoreThanFrames && this.test(siteText(site, cause.lock) + peerText(site, peerOf(labels.peer)))))
            return OWN_STACK;
        const position = chain.findIndex(link =>
            link.site.method !== null && this.test(siteText(link.site) + peerText(link.site, peerOf(link.hop.peer))));
        return position >= 0 && this.tree.levels.owners ? position : null;
    }

    /** @param {number} index */
    searchSample(index) {
        const {tree} = this;
        const sample = tree.samples[index];
        const hit = (/** @type {number} */ node) => {
            this.hitTicks[node] += sample.ticks;
            this.hits[index] = node;
            this.isInOwner[index] = Number(tree.caption[node].kind === 'owner');
        };
        tree.walk(index, (node, stack) => this.matches(tree.caption[node], stack) && hit(node));
        const isFound = this.hits[index] !== ROOT;
        const position = isFound && !this.isInOwner[index] ? null : this.matchingSiteOf(sample);
        if (position === OWN_STACK || (position !== null && !isFound))
            hit(tree.siteNodeOf(index, position));
    }

    /**
     * The time that matches. Each tick counts once, however many of its frames do.
     * @param {number[]} indexes Of samples.
     */
    sum(indexes) {
        const total = {ticks: 0, ownerTicks: 0, sides: [0, 0]};
        for (const index of indexes.filter(each => this.hits[each] !== ROOT)) {
            const {ticks, labels} = this.tree.samples[index];
            total[this.isInOwner[index] ? 'ownerTicks' : 'ticks'] += ticks;
            total.sides[labels.side] += this.isInOwner[index] ? 0 : ticks;
        }
        return total;
    }

    /** @param {import('./boxes.js').Box} box @returns {number} The part of it that matches, as one line of its method may. */
    shareOf({bars}) {
        const matching = (/** @type {Bar} */ {nodes, tickSources, view}) =>
            nodes.reduce((sum, node, i) => sum + view.ticks[tickSources[i]] * this.hitTicks[node] / this.tree.ticks[node], 0);
        return bars.reduce((most, bar) => Math.max(most, matching(bar) / bar.ticks), 0);
    }

    /**
     * Whether the bar, or any bar drawn under it, matches.
     * @param {Bar} bar
     */
    leadsToHit(bar) {
        const marks = bar.view.inverted ? this.above : this.below;
        return bar.nodes.some(node => marks[node] === 1);
    }
}
