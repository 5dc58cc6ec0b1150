// Draws threads by state over time, the tracks below them, and the window.
import {contextOf} from '../dom.js';
import {groupBy, sumOf} from '../lists.js';
import {readPalette} from '../theme.js';
import {counted} from '../words.js';
import {AXIS_PX, drawEdgeLabel, drawTimeAxis} from './axis.js';

/** @typedef {import('../data/timeline_data.js').BucketRange} BucketRange */
/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {(colour: string, opacity: number, range: BucketRange, top?: number, bottom?: number) => void} Fill */

const THREADS_PX = 72;
const TRACK_PX = 26;
const HEADROOM_PX = 4;
const NARROWEST_COLUMN_PX = 2;
/** The part outside the window is dimmed with the page's colour, at this opacity. */
const DIM_OPACITY = 0.62;
/** For the threads that the graph is not narrowed to. */
const UNMARKED_OPACITY = 0.28;
const HANDLE = {width: 6, height: 22};

/**
 * The largest of 1, 2 and 5 times a power of ten that is not above the value.
 * @param {number} value
 */
function roundedDown(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return Number((power * ([5, 2].find(step => step * power <= value) || 1)).toPrecision(1));
}

export class Chart {
    /** @param {HTMLCanvasElement} canvas @param {import('../data/timeline_data.js').TimelineData} times @param {string[]} states */
    constructor(canvas, times, states) {
        this.canvas = canvas;
        this.times = times;
        this.states = states;
        /** The ticks of each state in each bucket. */
        this.levels = this.levelsByState([]);
        /** @type {Float64Array[] | null} The same, for the samples that the graph is narrowed to. */
        this.marked = null;
        /** @type {import('./tracks.js').Track[]} */
        this.tracks = [];
        /** @type {WeakMap<import('./tracks.js').Track, number[]>} By column. */
        this.trackValues = new WeakMap();
    }

    /** @param {Sample[]} samples */
    levelsByState(samples) {
        const byState = groupBy(samples, ({labels}) => labels.state);
        return this.states.map((_, state) => this.times.levelsOf(byState.get(state) || []));
    }

    /**
     * The average number of threads in each state.
     * @param {BucketRange} range
     */
    threadsIn({first, end}, levels = this.levels) {
        const ticks = this.times.ticksUpTo(end) - this.times.ticksUpTo(first);
        return levels.map(own => {
            let sum = 0;
            for (let bucket = first; bucket < end; bucket++)
                sum += own[bucket];
            return sum > 1e-6 ? sum / ticks : 0;
        });
    }

    /** Where buckets are too narrow to see, a column is the average of several. */
    get columnBuckets() {
        return Math.ceil(this.times.buckets * NARROWEST_COLUMN_PX / Math.max(this.canvas.clientWidth, 1));
    }

    /** @param {number} bucket @returns {BucketRange} */
    columnOf(bucket, columnBuckets = this.columnBuckets) {
        const first = bucket - bucket % columnBuckets;
        return {first, end: Math.min(first + columnBuckets, this.times.buckets)};
    }

    /** @param {number} clientX @returns {number} In buckets, with a fraction. */
    positionAt(clientX) {
        const {left, width} = this.canvas.getBoundingClientRect();
        return (clientX - left) / width * this.times.lastTick / this.times.bucketTicks;
    }

    /** @param {number} clientX */
    bucketAt(clientX) {
        return Math.max(0, Math.min(Math.floor(this.positionAt(clientX)), this.times.buckets - 1));
    }

    /** @param {BucketRange | null} chosen @param {BucketRange | null} pointed */
    draw(chosen, pointed) {
        const {canvas, times, columnBuckets} = this;
        const floor = THREADS_PX + TRACK_PX * this.tracks.length;
        canvas.style.height = `${floor + AXIS_PX}px`;
        const context = contextOf(canvas);
        const width = canvas.clientWidth;
        const palette = readPalette(this.states);
        const xOf = (/** @type {number} */ bucket) => Math.round(width * times.ticksUpTo(bucket) / times.lastTick);
        /** @type {Fill} */
        const fill = (colour, opacity, {first, end}, top = 0, bottom = floor) => {
            context.fillStyle = colour;
            context.globalAlpha = opacity;
            context.fillRect(xOf(first), top, xOf(end) - xOf(first), bottom - top);
            context.globalAlpha = 1;
        };
        const columns = Array.from({length: Math.ceil(times.buckets / columnBuckets)},
            (_, i) => this.columnOf(i * columnBuckets, columnBuckets));
        fill(palette.panel, 1, times.whole);
        const peak = this.drawThreads(fill, palette.states, columns);
        const labels = this.tracks.map((track, i) => this.drawTrack(fill, palette, columns, track, THREADS_PX + i * TRACK_PX));
        if (pointed)
            fill(palette.text, 0.2, pointed);
        if (chosen) {
            fill(palette.page, DIM_OPACITY, {first: 0, end: chosen.first});
            fill(palette.page, DIM_OPACITY, {first: chosen.end, end: times.buckets});
        }
        context.font = `11px ${palette.fontFamily}`;
        drawTimeAxis(context, palette, {left: 0, width, top: floor}, 0, times.nsUpTo(times.buckets));
        if (peak > 0) {
            const y = Math.round(THREADS_PX - (THREADS_PX - HEADROOM_PX) * roundedDown(peak) / peak);
            fill(palette.text, 0.25, times.whole, y, y + 1);
            drawEdgeLabel(context, palette, counted(roundedDown(peak), 'thread'), Math.max(y - 6, 0));
        }
        labels.forEach((label, i) => drawEdgeLabel(context, palette, label, THREADS_PX + i * TRACK_PX + 2));
        if (chosen)
            this.drawWindow(context, palette.accent, [xOf(chosen.first), xOf(chosen.end)], floor);
    }

    /** @param {CanvasRenderingContext2D} context @param {string} colour @param {number[]} edges @param {number} floor */
    drawWindow(context, colour, edges, floor) {
        context.strokeStyle = context.fillStyle = colour;
        context.lineWidth = 2;
        context.strokeRect(edges[0], 1, edges[1] - edges[0], floor - 1);
        context.fillRect(edges[0] - HANDLE.width + 1, (floor - HANDLE.height) / 2, HANDLE.width, HANDLE.height);
        context.fillRect(edges[1] - 1, (floor - HANDLE.height) / 2, HANDLE.width, HANDLE.height);
    }

    /** @param {Fill} fill @param {string[]} colours @param {BucketRange[]} columns @returns {number} The most threads in a column. */
    drawThreads(fill, colours, columns) {
        const {marked} = this;
        const all = columns.map(range => this.threadsIn(range));
        const peak = Math.max(...all.map(threads => sumOf(threads, each => each)));
        const yOf = (/** @type {number} */ threads) => Math.max(0, Math.round(THREADS_PX - (THREADS_PX - HEADROOM_PX) * threads / peak));
        // The steadiest state lies lowest, so that a spike does not lift the others with it.
        const swings = colours.map((_, state) => {
            const counts = all.map(threads => threads[state]).sort((a, b) => a - b);
            return counts[counts.length - 1] - counts[counts.length >> 1];
        });
        const order = colours.map((_, state) => state).sort((a, b) => swings[a] - swings[b]);
        columns.forEach((range, i) => {
            const strong = marked ? this.threadsIn(range, marked) : all[i];
            const layers = [{threads: strong, opacity: 1},
                {threads: all[i].map((each, state) => each - strong[state]), opacity: UNMARKED_OPACITY}];
            let below = 0;
            for (const {threads, opacity} of layers) {
                for (const state of order.filter(each => threads[each] > 0)) {
                    const leastPx = marked && threads === strong ? 2 : 0;
                    fill(colours[state], opacity, range, Math.min(yOf(below + threads[state]), yOf(below) - leastPx), yOf(below));
                    below += threads[state];
                }
            }
        });
        return peak;
    }

    /**
     * @param {Fill} fill @param {import('../theme.js').Palette} palette @param {BucketRange[]} columns
     * @param {import('./tracks.js').Track} track @param {number} top @returns {string} Its label.
     */
    drawTrack(fill, palette, columns, track, top) {
        const known = this.trackValues.get(track);
        const values = known && known.length === columns.length ? known : columns.map(range => track.valueIn(this.times.ticksIn(range)));
        const peak = Math.max(...values);
        const bottom = top + TRACK_PX;
        this.trackValues.set(track, values);
        fill(palette.page, 1, this.times.whole, top, top + 2);
        columns.forEach((range, i) => {
            if (values[i] > 0)
                fill(palette[track.colour], 1, range, bottom - Math.ceil((TRACK_PX - 3) * values[i] / Math.max(peak, track.leastScale)),
                    bottom);
        });
        return `${track.name}, ${track.scaleText(peak)}`;
    }
}
