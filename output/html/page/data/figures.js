// The figures over time, such as pauses and queues, for any range of ticks. See profile/time/figures.h.

/** @typedef {{count: number, sum: number, max: number}} Figure */
/** @typedef {{first: number, end: number}} TickRange */
/** @typedef {{name: string, detail: string | null, pool: number | null, rows: number[]}} FigureSeries  `rows` are offsets, by time. */

const FIGURE_NUMBERS = 6;

export class Figures {
    /** @param {import('./written.js').Written} written */
    constructor({figures = [], figureKeys = [], names}) {
        this.numbers = figures;
        /** @type {FigureSeries[]} */
        const all = [];
        /** @type {Map<string, FigureSeries[]>} By name and pool. */
        this.series = new Map();
        for (let at = 0; at < figureKeys.length; at += 3) {
            const [name, detail, pool] = figureKeys.slice(at, at + 3);
            const series = {name: names[name], detail: detail ? names[detail - 1] : null, pool: pool ? pool - 1 : null, rows: []};
            this.series.set(`${series.pool} ${series.name}`, [...this.seriesOf(series.name, series.pool), series]);
            all.push(series);
        }
        for (let at = 0; at < figures.length; at += FIGURE_NUMBERS)
            all[figures[at]].rows.push(at);
        for (const {rows} of all)
            rows.sort((a, b) => figures[a + 1] - figures[b + 1]);
    }

    /** @param {string} name @param {number | null} pool @returns {FigureSeries[]} One for each detail. */
    seriesOf(name, pool = null) {
        return this.series.get(`${pool} ${name}`) || [];
    }

    /**
     * A stored figure that lies partly in the range is divided as by figure_part.
     * @param {FigureSeries[]} allSeries @param {TickRange} range @returns {Figure}
     */
    within(allSeries, {first, end}) {
        const {numbers} = this;
        const total = {count: 0, sum: 0, max: 0};
        for (const {rows} of allSeries) {
            for (let i = this.firstRowAfter(rows, first); i < rows.length && numbers[rows[i] + 1] < end; i++) {
                const [start, length, count, sum, max] = numbers.slice(rows[i] + 1, rows[i] + FIGURE_NUMBERS);
                const [from, to] = [Math.max(first - start, 0), Math.min(end - start, length)];
                const partOf = (/** @type {number} */ value) => Math.ceil(value * to / length) - Math.ceil(value * from / length);
                total.count += partOf(count);
                total.sum += partOf(sum);
                total.max = Math.max(total.max, max);
            }
        }
        return total;
    }

    /** @param {string} name @param {TickRange} range @param {number | null} pool */
    during(name, range, pool = null) {
        return this.within(this.seriesOf(name, pool), range);
    }

    /** @param {number[]} rows @param {number} tick @returns {number} The first of the rows that ends after the tick. */
    firstRowAfter(rows, tick) {
        let low = 0;
        for (let high = rows.length; low < high;) {
            const middle = (low + high) >> 1;
            if (this.numbers[rows[middle] + 1] + this.numbers[rows[middle] + 2] <= tick)
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }
}
