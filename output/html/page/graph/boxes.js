// What is drawn as one rectangle: a bar, or a fold of library frames that mostly just call one another.
// A fold hides no time: a call that branches off inside the fold is drawn as the fold's child.
import {widestFirst} from './bars.js';

/** @typedef {import('./bars.js').Bar} Bar */

const SHORTEST_FOLD = 2;
/** A run ends where this share of its time no longer follows one chain of calls. */
const STRAIGHT_SHARE = 0.9;

/**
 * The first and the last frame of a run stay visible: they show the call that was made, and what it led to.
 * @param {Bar} first @param {string[]} opened The keys of the first bars of the folds that are open.
 */
function foldFrom(first, opened) {
    const run = [];
    if (first.parent && first.parent.caption.library) {
        for (let bar = first; bar.caption.library && !bar.unfolded; bar = bar.children[0]) {
            const next = bar.children[0];
            if (!next || !next.caption.library || next.ticks < STRAIGHT_SHARE * first.ticks)
                break;
            run.push(bar);
        }
    }
    if (opened.length > 0 && run.length >= SHORTEST_FOLD && opened.includes(first.key))
        run.splice(0).forEach(bar => bar.unfolded = true);
    return run.length >= SHORTEST_FOLD ? run : [first];
}

export class Box {
    /** @param {Bar} bar @param {Box | null} parent @param {string[] | null} folds The open folds; null for no folds at all. */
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
        if (!this.knownBars)
            this.knownBars = this.folds ? foldFrom(this.bar, this.folds) : [this.bar];
        return this.knownBars;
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
     * Finds the box that shows a bar. Call it only on the root box.
     * @param {Bar} wanted
     */
    locate(wanted) {
        let box = /** @type {Box} */ (this);
        for (const bar of wanted.path)
            box = box.bars.includes(bar) ? box : box.children.find(child => child.bar === bar) || box;
        return box;
    }
}
