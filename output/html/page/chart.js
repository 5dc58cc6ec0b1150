// Draws threads by state over time, with both axes, and marks above them when the whole JVM stood still.
import {Pauses} from './pauses.js';
import {readPalette} from './theme.js';
import {elapsed} from './words.js';

/** @typedef {import('./timeline_data.js').BucketRange} BucketRange */
/** @typedef {(colour: string, opacity: number, range: BucketRange, top?: number, bottom?: number) => void} Fill */

const AXIS_PX = 17;
const HEADROOM_PX = 4;
/** The height of a row of marks, and the opacity of the faintest mark. */
const MARK_PX = 6;
const FAINTEST_MARK = 0.2;
/** A column gets a mark only if the JVM stood still for this part of it. */
const LEAST_MARKED_SHARE = 0.01;
const NARROWEST_COLUMN_PX = 2;
const TIME_LABEL_PX = 90;
/** The part outside the window is dimmed with the page's colour, at this opacity. */
const DIM_OPACITY = 0.68;
const ROUND_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

/**
 * The largest of 1, 2 and 5 times a power of ten that is not above the value.
 * @param {number} value
 */
function roundedDown(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return Number((power * ([5, 2].find(step => step * power <= value) || 1)).toPrecision(1));
}

export class Chart {
    /** @param {HTMLCanvasElement} canvas @param {import('./timeline_data.js').TimelineData} times @param {string[]} states */
    constructor(canvas, times, states) {
        this.canvas = canvas;
        this.times = times;
        this.states = states;
        this.pauses = new Pauses(times);
        this.totals = times.runningTotals([], states);
    }

    /**
     * The average number of threads in each state.
     * @param {BucketRange} range
     */
    threadsIn({first, end}) {
        const ticks = this.times.ticksUpTo(end) - this.times.ticksUpTo(first);
        return this.totals.map(total => (total[end] - total[first]) / ticks);
    }

    /** Where buckets are too narrow to see, a column is the average of several. */
    get columnBuckets() {
        return Math.ceil(this.times.buckets * NARROWEST_COLUMN_PX / Math.max(this.canvas.clientWidth, 1));
    }

    /** @param {number} bucket @returns {BucketRange} */
    columnOf(bucket) {
        const {columnBuckets} = this;
        const first = bucket - bucket % columnBuckets;
        return {first, end: Math.min(first + columnBuckets, this.times.buckets)};
    }

    /** @param {number} clientX */
    bucketAt(clientX) {
        const {left, width} = this.canvas.getBoundingClientRect();
        const {lastTick, buckets, written} = this.times;
        return Math.max(0, Math.min(Math.floor((clientX - left) / width * lastTick / written.bucketTicks), buckets - 1));
    }

    /** @param {BucketRange | null} chosen @param {BucketRange | null} pointed */
    draw(chosen, pointed) {
        const {canvas, times} = this;
        const {clientWidth: width, clientHeight: height} = canvas;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        context.scale(devicePixelRatio, devicePixelRatio);
        const palette = readPalette(this.states);
        const floor = height - AXIS_PX;
        const xOf = (/** @type {number} */ bucket) => Math.round(width * times.ticksUpTo(bucket) / times.lastTick);
        /** @type {Fill} */
        const fill = (colour, opacity, {first, end}, top = 0, bottom = floor) => {
            context.fillStyle = colour;
            context.globalAlpha = opacity;
            context.fillRect(xOf(first), top, xOf(end) - xOf(first), bottom - top);
            context.globalAlpha = 1;
        };
        fill(palette.panel, 1, {first: 0, end: times.buckets});
        const peak = this.drawColumns(fill, palette.states, floor);
        this.drawMarks(fill, palette.pause, 0, range => this.pauses.pausedShare(range));
        this.drawMarks(fill, palette.throttled, MARK_PX, range => this.pauses.throttledShare(range));
        if (pointed)
            fill(palette.text, 0.2, pointed);
        if (chosen) {
            fill(palette.page, DIM_OPACITY, {first: 0, end: chosen.first});
            fill(palette.page, DIM_OPACITY, {first: chosen.end, end: times.buckets});
            context.strokeStyle = palette.accent;
            context.lineWidth = 2;
            context.strokeRect(xOf(chosen.first), 1, xOf(chosen.end) - xOf(chosen.first), floor - 1);
        }
        context.font = `11px ${palette.fontFamily}`;
        this.drawTimeAxis(context, palette, width, floor);
        if (peak > 0)
            this.drawGridLine(context, palette, roundedDown(peak), floor - (floor - HEADROOM_PX) * roundedDown(peak) / peak);
    }

    /** @param {Fill} fill @param {string} colour @param {number} top @param {(range: BucketRange) => number} shareOf */
    drawMarks(fill, colour, top, shareOf) {
        for (let first = 0; first < this.times.buckets; first += this.columnBuckets) {
            const range = this.columnOf(first);
            const share = shareOf(range);
            if (share >= LEAST_MARKED_SHARE)
                fill(colour, Math.min(FAINTEST_MARK + share, 1), range, top, top + MARK_PX);
        }
    }

    /** @param {Fill} fill @param {string[]} colours @param {number} floor @returns {number} The most threads in a column. */
    drawColumns(fill, colours, floor) {
        /** @type {{range: BucketRange, threads: number[]}[]} */
        const columns = [];
        for (let first = 0, step = this.columnBuckets; first < this.times.buckets; first += step) {
            const range = {first, end: Math.min(first + step, this.times.buckets)};
            columns.push({range, threads: this.threadsIn(range)});
        }
        const peak = Math.max(...columns.map(({threads}) => threads.reduce((sum, each) => sum + each)));
        const yOf = (/** @type {number} */ threads) => Math.round(floor - (floor - HEADROOM_PX) * threads / peak);
        // The steadiest state lies lowest, so that a spike does not lift the others with it.
        const swings = colours.map((_, state) => {
            const counts = columns.map(({threads}) => threads[state]).sort((a, b) => a - b);
            return counts[counts.length - 1] - counts[counts.length >> 1];
        });
        const order = colours.map((_, state) => state).sort((a, b) => swings[a] - swings[b]);
        for (const {range, threads} of columns) {
            let below = 0;
            for (const state of order.filter(each => threads[each] > 0)) {
                fill(colours[state], 1, range, yOf(below + threads[state]), yOf(below));
                below += threads[state];
            }
        }
        return peak;
    }

    /**
     * @param {CanvasRenderingContext2D} context @param {import('./theme.js').Palette} palette @param {number} width
     * @param {number} floor
     */
    drawTimeAxis(context, palette, width, floor) {
        const seconds = this.times.nsUpTo(this.times.buckets) / 1e9;
        const least = seconds * TIME_LABEL_PX / Math.max(width, 1);
        const step = ROUND_SECONDS.find(each => each >= least) || 86400 * Math.ceil(least / 86400);
        context.fillStyle = palette.quiet;
        for (let i = 0; i * step < seconds; i++) {
            const x = Math.round(width * i * step / seconds);
            const label = elapsed(i * step * 1e9);
            context.fillRect(x, floor, 1, 5);
            if (x + 4 + context.measureText(label).width <= width)
                context.fillText(label, x + 4, floor + 13);
        }
    }

    /**
     * @param {CanvasRenderingContext2D} context @param {import('./theme.js').Palette} palette @param {number} threads
     * @param {number} y
     */
    drawGridLine(context, palette, threads, y) {
        const label = `${threads} thread${threads === 1 ? '' : 's'}`;
        const top = Math.max(Math.round(y) - 7, 0);
        const right = context.measureText(label).width + 8;
        context.fillStyle = palette.text;
        context.globalAlpha = 0.3;
        context.fillRect(right, Math.round(y), this.canvas.clientWidth, 1);
        context.fillStyle = palette.panel;
        context.globalAlpha = 0.85;
        context.fillRect(0, top, right, 15);
        context.fillStyle = palette.text;
        context.globalAlpha = 1;
        context.fillText(label, 4, top + 11);
    }
}
