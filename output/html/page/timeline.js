// The timeline above the graph: its tooltip, and the window that the mouse or the keyboard chooses in it.
import {Chart} from './chart.js';
import {byId, element, swatch} from './dom.js';
import {hideTooltip, showTooltipAt} from './tooltip.js';
import {clockTime, elapsed, threadCount} from './words.js';

/** @typedef {import('./timeline_data.js').TimelineData} TimelineData */
/** @typedef {import('./timeline_data.js').BucketRange} BucketRange */

/** A shorter drag is a click. */
const SHORTEST_DRAG_PX = 3;
/** The arrow keys cross a long recording in about so many steps. */
const KEY_STEPS = 50;

/**
 * "2 s to 4.5 s"
 * @param {TimelineData} times @param {BucketRange} range
 */
export function rangeText(times, {first, end}) {
    return `${elapsed(times.nsUpTo(first))} to ${elapsed(times.nsUpTo(end))}`;
}

export class Timeline {
    /** @param {TimelineData} times @param {string[]} states @param {(window: BucketRange | null) => void} changed */
    constructor(times, states, changed) {
        this.times = times;
        this.changed = changed;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('chart'));
        this.chart = new Chart(this.canvas, times, states);
        /** @type {BucketRange | null} */
        this.window = null;
        /** @type {number | null} Where the button went down, while it is held. */
        this.anchorX = null;
        byId('timeline').hidden = false;
        for (const row of document.querySelectorAll('.of-timeline'))
            row.removeAttribute('hidden');
        this.showPauses();
        this.listen();
    }

    showPauses() {
        const range = this.window || {first: 0, end: this.times.buckets};
        byId('pauses').textContent = this.chart.pauses.pausesText(range);
        byId('throttling').textContent = this.chart.pauses.throttlingText(range);
    }

    listen() {
        const {canvas} = this;
        const leave = () => {
            this.anchorX = null;
            hideTooltip();
            this.draw();
        };
        canvas.addEventListener('pointerdown', event => {
            if (event.button === 0) {
                this.anchorX = event.clientX;
                canvas.setPointerCapture(event.pointerId);
            }
        });
        canvas.addEventListener('pointermove', event => this.point(event));
        canvas.addEventListener('pointerup', event => {
            if (this.anchorX !== null)
                this.choose(this.draggedTo(event.clientX));
        });
        for (const type of ['pointerleave', 'pointercancel'])
            canvas.addEventListener(type, leave);
        canvas.addEventListener('blur', hideTooltip);
        canvas.addEventListener('keydown', event => {
            if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event)) {
                event.preventDefault();
                event.stopPropagation();
            }
        });
        byId('whole').addEventListener('click', () => this.choose(null));
        addEventListener('resize', () => this.draw());
    }

    /** @param {import('./profile.js').Sample[]} samples Not limited to the window. @param {boolean} withIdle */
    show(samples, withIdle) {
        this.chart.totals = this.times.runningTotals(samples, this.chart.states);
        byId('charted').textContent = withIdle ? 'Busy and idle threads' : 'Busy threads';
        this.draw();
    }

    draw() {
        this.chart.draw(this.window, null);
    }

    /** @param {BucketRange | null} range */
    choose(range) {
        this.anchorX = null;
        this.window = range && range.end - range.first < this.times.buckets ? range : null;
        byId('whole').hidden = !this.window;
        byId('window').textContent = this.window ? rangeText(this.times, this.window) : '';
        byId('drag-hint').hidden = Boolean(this.window);
        this.showPauses();
        this.changed(this.window);
    }

    /** @param {number} x @returns {BucketRange | null} */
    draggedTo(x) {
        if (this.anchorX === null || Math.abs(x - this.anchorX) < SHORTEST_DRAG_PX)
            return null;
        return {first: this.chart.bucketAt(Math.min(x, this.anchorX)), end: this.chart.bucketAt(Math.max(x, this.anchorX)) + 1};
    }

    /** @param {MouseEvent} event */
    point({clientX}) {
        const dragged = this.draggedTo(clientX);
        const column = this.chart.columnOf(this.chart.bucketAt(clientX));
        this.chart.draw(dragged || this.window, dragged ? null : column);
        this.describe(dragged || column, clientX);
    }

    /** @param {BucketRange} range @param {number} x */
    describe(range, x) {
        const {times, chart} = this;
        const {startUnixNs} = times.recording;
        const threads = chart.threadsIn(range);
        const clock = [range.first, range.end].map(bucket => clockTime(startUnixNs, times.nsUpTo(bucket)));
        showTooltipAt([
            element('div', 'title', rangeText(times, range)),
            element('div', 'quiet', startUnixNs > 0 ? clock.join(' to ') : ''),
            element('div', 'figures', `${threadCount(threads.reduce((sum, each) => sum + each))} threads on average`),
            ...chart.states.map((name, state) => ({name, count: threads[state]}))
                .filter(({count}) => count > 0).sort((a, b) => b.count - a.count)
                .map(({name, count}) => element('div', '', swatch(name), `${name} ${threadCount(count)}`)),
            ...[chart.pauses.pausesText(range), chart.pauses.throttlingText(range)]
                .filter(Boolean).map(text => element('div', '', text)),
        ], x, this.canvas.getBoundingClientRect().bottom - 10);
    }

    /**
     * A key moves the window, or with Shift only its end. If there is no window, the key starts one of `step` buckets.
     * @param {number} move In buckets. @param {number} step @param {boolean} shiftKey @returns {BucketRange}
     */
    windowAfterKey(move, step, shiftKey) {
        const {buckets} = this.times;
        if (!this.window)
            return move === buckets || move === -step ? {first: buckets - step, end: buckets} : {first: 0, end: step};
        const {first, end} = this.window;
        if (shiftKey)
            return {first, end: Math.max(first + 1, Math.min(end + move, buckets))};
        const shift = Math.max(-first, Math.min(move, buckets - end));
        return {first: first + shift, end: end + shift};
    }

    /** @param {KeyboardEvent} event @returns {boolean} Whether the key meant something here. */
    press({key, shiftKey}) {
        const {buckets} = this.times;
        if (key === 'Escape' && (this.window || this.anchorX !== null)) {
            this.choose(null);
            return true;
        }
        const step = Math.ceil(buckets / KEY_STEPS);
        const move = {ArrowLeft: -step, ArrowRight: step, Home: -buckets, End: buckets}[key];
        if (!move)
            return false;
        const range = this.windowAfterKey(move, step, shiftKey);
        this.choose(range);
        const {left, width} = this.canvas.getBoundingClientRect();
        this.describe(range, left + width * range.end / buckets);
        return true;
    }
}
