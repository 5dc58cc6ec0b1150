// The timeline: its tooltip, and the window that the mouse or the keyboard chooses in it.
import {byId, element, swatch} from '../dom.js';
import {sumOf} from '../lists.js';
import {hideTooltip, showTooltipAt} from '../tooltip.js';
import {clockRangeText, rangeText, threadCount} from '../words.js';
import {Chart} from './chart.js';
import {findTracks} from './tracks.js';

/** @typedef {import('../data/timeline_data.js').BucketRange} BucketRange */

/** A shorter drag is a click. */
const SHORTEST_DRAG_PX = 3;
/** How near to an edge of the window a drag must begin to move that edge. */
const EDGE_REACH_PX = {mouse: 6, touch: 16};
/** The arrow keys cross a long recording in about so many steps. */
const KEY_STEPS = 50;

export class Timeline {
    /**
     * @param {import('../model.js').Model} model @param {import('../data/timeline_data.js').TimelineData} times
     * @param {import('../view.js').Go} go
     */
    constructor(model, times, go) {
        this.model = model;
        this.times = times;
        this.go = go;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('chart'));
        this.chart = new Chart(this.canvas, times, model.profile.states);
        /** @type {{x: number, fixedEdge: number | null} | null} While the button is held: where it went down, and the edge that stays. */
        this.drag = null;
        byId('timeline').hidden = false;
        for (const row of document.querySelectorAll('.of-timeline'))
            row.removeAttribute('hidden');
        this.listen();
    }

    get window() {
        return this.model.view.window;
    }

    listen() {
        const {canvas} = this;
        const leave = () => {
            this.drag = null;
            hideTooltip();
            this.draw();
        };
        canvas.addEventListener('pointerdown', event => {
            if (event.button === 0) {
                this.drag = {x: event.clientX, fixedEdge: this.edgeOpposite(event)};
                canvas.setPointerCapture(event.pointerId);
            }
        });
        canvas.addEventListener('pointermove', event => this.point(event));
        canvas.addEventListener('pointerup', event => this.drag && this.choose(this.draggedTo(event.clientX)));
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
    }

    /** For when the pools, the states or the narrowing of the graph have changed. */
    showThreads() {
        const {model, chart} = this;
        const marked = model.markedSamples;
        chart.levels = chart.levelsByState(model.offered(model.allTime.samples));
        chart.marked = marked && chart.levelsByState(marked);
        chart.tracks = findTracks(model.allTimeFindings);
        byId('charted').textContent = model.showsIdle ? 'Busy and idle threads' : 'Busy threads';
    }

    draw() {
        const {window: range, times, model: {profile}} = this;
        byId('whole').hidden = !range;
        byId('drag-hint').hidden = Boolean(range);
        byId('window').textContent = range ? rangeText(profile, times.ticksIn(range)) : '';
        byId('window-clock').textContent = range ? clockRangeText(profile, times.ticksIn(range)) : '';
        this.chart.draw(range, null);
    }

    /** @param {BucketRange | null} range */
    choose(range, gesture = '') {
        this.drag = null;
        this.go({window: range}, gesture);
    }

    /** @param {PointerEvent} event @returns {number | null} If the pointer is at an edge of the window, the other edge. */
    edgeOpposite({clientX, pointerType}) {
        const {chart, window: range} = this;
        if (!range)
            return null;
        const position = chart.positionAt(clientX);
        const reach = chart.positionAt(clientX + EDGE_REACH_PX[pointerType === 'touch' ? 'touch' : 'mouse']) - position;
        const [near, far] = position < (range.first + range.end) / 2 ? [range.first, range.end] : [range.end, range.first];
        return Math.abs(position - this.times.ticksUpTo(near) / this.times.bucketTicks) <= reach ? far : null;
    }

    /** @param {number} x @returns {BucketRange | null} */
    draggedTo(x) {
        const {drag, chart, times: {buckets}} = this;
        if (!drag || Math.abs(x - drag.x) < SHORTEST_DRAG_PX)
            return drag && drag.fixedEdge !== null ? this.window : null;
        if (drag.fixedEdge === null)
            return {first: chart.bucketAt(Math.min(x, drag.x)), end: chart.bucketAt(Math.max(x, drag.x)) + 1};
        const edge = x >= this.canvas.getBoundingClientRect().right ? buckets : Math.max(0, Math.round(chart.positionAt(x)));
        const first = Math.min(edge, drag.fixedEdge, buckets - 1);
        return {first, end: Math.max(edge, drag.fixedEdge, first + 1)};
    }

    /** @param {PointerEvent} event */
    point(event) {
        const dragged = this.draggedTo(event.clientX);
        const column = this.chart.columnOf(this.chart.bucketAt(event.clientX));
        this.canvas.style.cursor = (this.drag ? this.drag.fixedEdge : this.edgeOpposite(event)) === null ? '' : 'ew-resize';
        this.chart.draw(dragged || this.window, dragged ? null : column);
        this.describe(dragged || column, event.clientX);
    }

    /** @param {BucketRange} range @param {number} x */
    describe(range, x) {
        const {times, chart, model: {profile}} = this;
        const ticks = times.ticksIn(range);
        const threads = chart.threadsIn(range);
        const total = (/** @type {number[]} */ counts) => threadCount(sumOf(counts, each => each));
        const inGraph = chart.marked ? `, ${total(chart.threadsIn(range, chart.marked))} of them in the graph` : '';
        showTooltipAt([
            element('div', 'title', rangeText(profile, ticks)),
            element('div', 'quiet', clockRangeText(profile, ticks)),
            element('div', 'figures', `${total(threads)} threads on average${inGraph}`),
            ...chart.states.map((name, state) => ({name, count: threads[state]}))
                .filter(({count}) => count > 0).sort((a, b) => b.count - a.count)
                .map(({name, count}) => element('div', '', swatch(name), `${name} ${threadCount(count)}`)),
            ...chart.tracks.filter(track => track.valueIn(ticks) > 0)
                .map(track => element('div', '', `${track.name}: ${track.textOf(ticks)}`)),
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
        if (key === 'Escape' && (this.window || this.drag)) {
            this.choose(null);
            return true;
        }
        const step = Math.ceil(buckets / KEY_STEPS);
        const move = {ArrowLeft: -step, ArrowRight: step, Home: -buckets, End: buckets}[key];
        if (!move)
            return false;
        const range = this.windowAfterKey(move, step, shiftKey);
        this.choose(range, 'window');
        const {left, width} = this.canvas.getBoundingClientRect();
        this.describe(range, left + width * range.end / buckets);
        return true;
    }
}
