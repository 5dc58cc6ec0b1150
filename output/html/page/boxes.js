// What is drawn as one rectangle: a bar, or a fold of library frames that mostly just call one another.
// A fold hides no time: whatever branches off inside it hangs under it.
import {widestFirst} from './bars.js';

/** @typedef {import('./bars.js').Bar} Bar */

const SHORTEST_FOLD = 2;
/** A run ends where this share of its time no longer takes the same way. */
const STRAIGHT_SHARE = 0.9;

/**
 * The first and the last frame of a run stay in sight: they are the call that was made, and what it led to.
 * @param {Bar} first
 */
function foldFrom(first) {
    const run = [];
    if (first.parent && first.parent.caption.library) {
        for (let bar = first; bar.caption.library && !bar.unfolded; bar = bar.children[0]) {
            const next = bar.children[0];
            if (!next || !next.caption.library || next.ticks < STRAIGHT_SHARE * first.ticks)
                break;
            run.push(bar);
        }
    }
    return run.length >= SHORTEST_FOLD ? run : [first];
}

export class Box {
    /** @param {Bar} bar @param {Box | null} parent @param {boolean} folds */
    constructor(bar, parent, folds) {
        this.bar = bar;
        this.parent = parent;
        this.folds = folds;
        /** @type {number} */
        this.row = parent ? parent.row + 1 : 0;
        /** From the root's left edge, in ticks. */
        this.start = 0;
        /** @type {Bar[] | null} */
        this.knownBars = null;
        /** @type {Box[] | null} */
        this.knownChildren = null;
    }

    /** @returns {Bar[]} */
    get bars() {
        return this.knownBars || (this.knownBars = this.folds ? foldFrom(this.bar) : [this.bar]);
    }

    get isFold() {
        return this.bars.length > 1;
    }

    /** @returns {Box[]} The widest first. */
    get children() {
        if (!this.knownChildren) {
            const below = this.bars.flatMap((bar, i) => bar.children.slice(i + 1 < this.bars.length ? 1 : 0));
            let start = this.start;
            this.knownChildren = below.sort(widestFirst).map(bar => {
                const box = new Box(bar, this, this.folds);
                box.start = start;
                start += bar.ticks;
                return box;
            });
        }
        return this.knownChildren;
    }

    /**
     * The box that shows a bar. For the root box only.
     * @param {Bar} wanted
     */
    locate(wanted) {
        let box = /** @type {Box} */ (this);
        for (const bar of wanted.path)
            box = box.bars.includes(bar) ? box : box.children.find(child => child.bar === bar) || box;
        return box;
    }
}
