// Two recordings in one graph. Their ticks are worth different amounts, so each sample gets a weight in their place.
import {duration, threadCount} from './words.js';

/** @typedef {import('./profile.js').Sample} Sample */

/** Weights are whole numbers with about this sum, so that adding and subtracting them is exact. */
const TOTAL_WEIGHT = 2 ** 48;

export class Comparison {
    /** @param {import('./profile.js').WrittenComparison} written @param {Sample[]} samples With the ticks of their files. */
    constructor(written, samples) {
        this.unit = written.unit;
        const worths = written.sides.map(side => side.numerator / side.denominator);
        const total = samples.reduce((sum, {labels, ticks}) => sum + ticks * worths[labels.side], 0);
        /** What a weight of 1 is in the unit. */
        this.grain = total > 0 ? total / TOTAL_WEIGHT : 1;
        this.tickWeights = worths.map(worth => Math.max(1, Math.round(worth / this.grain)));
    }

    get unitText() {
        return {threads: 'threads on average', ms: 'per request', percent: "of each file's time"}[this.unit];
    }

    /** @param {number} weight */
    amount(weight) {
        const value = Number((weight * this.grain).toPrecision(6));
        if (this.unit === 'ms')
            return duration(value * 1e6);
        return this.unit === 'threads' ? threadCount(value) : `${value > 0 && value < 0.05 ? '<0.1' : Number(value.toFixed(1))}%`;
    }

    /**
     * "+1.5"
     * @param {number[]} sides The weights before and after.
     */
    change([before, after]) {
        const size = this.amount(Math.abs(after - before));
        if (size.startsWith('<') || Math.abs(after - before) <= before * 1e-6)
            return '±0';
        return `${after > before ? '+' : '−'}${size.replace('%', ' points')}`;
    }

    /**
     * "+1.5, +50%", or "−3.0, gone"
     * @param {number[]} sides
     */
    fullChange(sides) {
        const [before, after] = sides;
        if (before === 0 || after === 0)
            return before === after ? '±0' : `${this.change(sides)}, ${after > 0 ? 'new' : 'gone'}`;
        const part = Math.max(-99, Math.round(100 * (after - before) / before));
        const relative = after >= 10 * before ? `${Math.round(after / before)}×` : `${part > 0 ? '+' : '−'}${Math.abs(part)}%`;
        return part === 0 ? this.change(sides) : `${this.change(sides)}, ${relative}`;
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
