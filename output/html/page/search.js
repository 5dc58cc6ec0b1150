// Which captions a regex matches, and how much time is under them.
import {ROOT} from './tree.js';

/** @typedef {import('./captions.js').Caption} Caption */

export class Search {
    /**
     * Throws a SyntaxError for a bad pattern.
     * @param {string} pattern @param {import('./tree.js').CallTree} tree
     */
    constructor(pattern, tree) {
        const hasCapital = /\p{Lu}/u.test(pattern.replace(/\\./g, ''));
        this.regex = new RegExp(pattern, hasCapital ? '' : 'i');
        /** @type {(boolean | undefined)[]} */
        this.matchCache = new Array(tree.captions.count);
        /** Each tick counts once, however many of its frames match. */
        this.ticks = 0;
        /** Time spent waiting for an owner that matches, and not among `ticks`. */
        this.ownerTicks = 0;
        /** `ticks` before and after, in a comparison. */
        this.sides = [0, 0];
        /** Whether a node or one of its callers matches. */
        this.above = new Uint8Array(tree.size);
        /** Whether a node or one of its callees matches. */
        this.below = new Uint8Array(tree.size);
        this.mark(tree);
    }

    /** @param {Caption} caption */
    matches(caption) {
        if (this.matchCache[caption.id] === undefined)
            this.matchCache[caption.id] = caption.kind !== 'all' && this.regex.test(caption.name);
        return Boolean(this.matchCache[caption.id]);
    }

    /** @param {import('./tree.js').CallTree} tree */
    mark(tree) {
        for (let node = ROOT + 1; node < tree.size; node++) {
            const inherited = this.above[tree.parent[node]];
            this.below[node] = Number(this.matches(tree.caption[node]));
            this.above[node] = inherited | this.below[node];
            if (!this.below[node] || inherited)
                continue;
            if (tree.caption[node].kind === 'owner') {
                this.ownerTicks += tree.ticks[node];
            } else {
                this.ticks += tree.ticks[node];
                tree.sidesOf(node).forEach((weight, side) => this.sides[side] += weight);
            }
        }
        for (let node = tree.size - 1; node > ROOT; node--)
            this.below[tree.parent[node]] |= this.below[node];
    }

    /** @param {import('./boxes.js').Box} box */
    hits(box) {
        return box.bars.some(bar => this.matches(bar.caption));
    }

    /**
     * Whether the bar, or any bar drawn under it, matches.
     * @param {import('./bars.js').Bar} bar
     */
    leadsToHit(bar) {
        const marks = bar.view.inverted ? this.above : this.below;
        return bar.nodes.some(node => marks[node] === 1);
    }
}
