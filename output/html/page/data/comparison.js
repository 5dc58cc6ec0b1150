// Two recordings in one graph. A tick has a different value in each, so each sample's ticks are replaced by a weight.
import {duration, threadCount} from '../words.js';

/** @typedef {import('./profile.js').Sample} Sample */

/** Weights are whole numbers with about this sum, so that adding and subtracting them is exact. */
const TOTAL_WEIGHT = 2 ** 48;

export class Comparison {
    /** @param {import('./written.js').WrittenComparison} written @param {Sample[]} samples With the ticks of their files. */
    constructor(written, samples) {
        this.unit = written.unit;
        const tickValues = written.sides.map(side => side.numerator / side.denominator);
        const total = samples.reduce((sum, {labels, ticks}) => sum + ticks * tickValues[labels.side], 0);
        /** The value of a weight of 1, in the comparison's unit. */
        this.valueOfWeight = total > 0 ? total / TOTAL_WEIGHT : 1;
        this.tickWeights = tickValues.map(value => Math.max(1, Math.round(value / this.valueOfWeight)));
    }

    get unitText() {
        return {threads: 'threads on average', ms: 'per request', percent: "of each file's time"}[this.unit];
    }

    /**
     * A small amount keeps two digits, so that it never reads as none.
     * @param {number} weight
     */
    amount(weight) {
        const value = Number((weight * this.valueOfWeight).toPrecision(6));
        if (this.unit === 'ms')
            return duration(value * 1e6);
        const isSmall = value > 0 && value < 0.1;
        if (this.unit === 'threads')
            return isSmall ? String(Number(value.toPrecision(2))) : threadCount(value);
        return `${Number(isSmall ? value.toPrecision(2) : value.toFixed(1))}%`;
    }

    /**
     * "+1.5"
     * @param {number[]} sides The weights before and after.
     */
    change([before, after]) {
        if (Math.abs(after - before) <= before * 1e-6)
            return '±0';
        return `${after > before ? '+' : '−'}${this.amount(Math.abs(after - before)).replace('%', ' points')}`;
    }

    /**
     * "+1.5, +50%", or "−3.0, gone"
     * @param {number[]} sides
     */
    fullChange(sides) {
        const [before, after] = sides;
        if (before === 0 && after === 0)
            return '±0';
        const change = this.change(sides);
        if (before === 0 || after === 0)
            return `${change}, ${after > 0 ? 'new' : 'gone'}`;
        if (after >= 10 * before)
            return `${change}, ${Math.round(after / before)}×`;
        const share = Math.max(-99, Math.round(100 * (after - before) / before));
        return share === 0 ? change : `${change}, ${share > 0 ? '+' : '−'}${Math.abs(share)}%`;
    }

    /**
     * "3.0 → 4.5"
     * @param {number[]} sides
     */
    fromTo(sides) {
        return sides.map(weight => this.amount(weight)).join(' → ');
    }

    /** @param {number[]} sides */
    sentence(sides) {
        return `${this.fromTo(sides)} ${this.unitText} (${this.fullChange(sides)})`;
    }
}
