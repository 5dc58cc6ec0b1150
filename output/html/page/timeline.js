// The timeline above the graph: its tooltip, and the window that the mouse or the keyboard chooses in it.
import {Chart} from './chart.js';
import {byId, element, swatch} from './dom.js';
import {hideTooltip, placeTooltip} from './tooltip.js';
import {clockTime, elapsed, threadCount} from './words.js';

/** @typedef {import('./history.js').History} History */
/** @typedef {import('./history.js').Stretch} Stretch */

/** A shorter drag is a click. */
const SHORTEST_DRAG_PX = 3;
/** The arrow keys cross a long recording in about so many steps. */
const KEY_STEPS = 50;

/**
 * "2 s to 4.5 s"
 * @param {History} history @param {Stretch} stretch
 */
export function stretchText(history, {first, end}) {
    return `${elapsed(history.nsUpTo(first))} to ${elapsed(history.nsUpTo(end))}`;
}

export class Timeline {
    /** @param {History} history @param {string[]} states @param {(window: Stretch | null) => void} changed */
    constructor(history, states, changed) {
        this.history = history;
        this.changed = changed;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('chart'));
        this.chart = new Chart(this.canvas, history, states);
        /** @type {Stretch | null} */
        this.window = null;
        /** @type {number | null} Where the button went down, while it is held. */
        this.anchorX = null;
        byId('timeline').hidden = false;
        for (const row of document.querySelectorAll('.of-timeline'))
            row.removeAttribute('hidden');
        this.listen();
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

    /** @param {import('./profile.js').Sample[]} samples Of the whole recording. @param {boolean} withIdle */
    show(samples, withIdle) {
        this.chart.totals = this.history.runningTotals(samples, this.chart.states);
        byId('charted').textContent = withIdle ? 'Busy and idle threads' : 'Busy threads';
        this.draw();
    }

    draw() {
        this.chart.draw(this.window, null);
    }

    /** @param {Stretch | null} stretch */
    choose(stretch) {
        this.anchorX = null;
        this.window = stretch && stretch.end - stretch.first < this.history.buckets ? stretch : null;
        byId('whole').hidden = !this.window;
        byId('window').textContent = this.window ? stretchText(this.history, this.window) : '';
        byId('drag-hint').hidden = Boolean(this.window);
        this.changed(this.window);
    }

    /** @param {number} x @returns {Stretch | null} */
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

    /** @param {Stretch} stretch @param {number} x */
    describe(stretch, x) {
        const {history, chart} = this;
        const {startUnixNs} = history.recording;
        const threads = chart.threadsIn(stretch);
        const clock = [stretch.first, stretch.end].map(bucket => clockTime(startUnixNs, history.nsUpTo(bucket)));
        placeTooltip([
            element('div', 'title', stretchText(history, stretch)),
            element('div', 'quiet', startUnixNs > 0 ? clock.join(' to ') : ''),
            element('div', 'figures', `${threadCount(threads.reduce((sum, each) => sum + each))} threads on average`),
            ...chart.states.map((name, state) => ({name, count: threads[state]}))
                .filter(({count}) => count > 0).sort((a, b) => b.count - a.count)
                .map(({name, count}) => element('div', '', swatch(name), `${name} ${threadCount(count)}`)),
        ], x, this.canvas.getBoundingClientRect().bottom - 10);
    }

    /** @param {KeyboardEvent} event @returns {boolean} Whether the key meant something here. */
    press({key, shiftKey}) {
        const {buckets} = this.history;
        if (key === 'Escape' && (this.window || this.anchorX !== null)) {
            this.choose(null);
            return true;
        }
        const step = Math.ceil(buckets / KEY_STEPS);
        const move = {ArrowLeft: -step, ArrowRight: step, Home: -buckets, End: buckets}[key];
        if (!move)
            return false;
        const {first, end} = this.window || (move === buckets || move === -step ? {first: buckets - step, end: buckets} :
            {first: 0, end: step});
        const shift = this.window ? Math.max(-first, Math.min(move, buckets - end)) : 0;
        const stretch = shiftKey && this.window ? {first, end: Math.max(first + 1, Math.min(end + move, buckets))} :
            {first: first + shift, end: end + shift};
        this.choose(stretch);
        const {left, width} = this.canvas.getBoundingClientRect();
        this.describe(stretch, left + width * stretch.end / buckets);
        return true;
    }
}
