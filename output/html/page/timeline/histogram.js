// How many requests there were of each length. A click or a drag chooses the lengths that the causes and the graph are of.
import {byId, element, refill} from '../dom.js';
import {lengthsText} from '../graph/toolbar.js';
import {sumOf} from '../lists.js';
import {nameOfLatency} from '../summary/request_rows.js';
import {hideTooltip, showTooltipAt} from '../tooltip.js';
import {duration, percent} from '../words.js';

/** @typedef {{over: number, upTo: number, count: number}} LengthBin  In ticks. */

/** Each edge is also one between two classes of latency_row, so no count is divided. */
function* binEdges() {
    yield* [0, 1, 2];
    for (let power = 4; ; power *= 2)
        yield* [power - 1, power * 1.5 - 1];
}

/** @param {import('../analysis/latencies.js').Latency[]} latencies @returns {LengthBin[]} */
function binsOf(latencies) {
    const classes = latencies.flatMap(({distribution}) => distribution.classes);
    const longest = classes.reduce((most, each) => Math.max(most, each.maxTicks), 0);
    const bins = [];
    let over = -1;
    for (const upTo of binEdges()) {
        if (over >= longest)
            break;
        if (over >= 0)
            bins.push({over, upTo, count: sumOf(classes, each => (each.maxTicks > over && each.maxTicks <= upTo ? each.count : 0))});
        over = upTo;
    }
    if (bins.length > 0)
        bins[0].count += sumOf(latencies, ({distribution}) => distribution.unseen);
    return bins;
}

export class Histogram {
    /** @param {import('../model.js').Model} model @param {import('../view.js').Go} go */
    constructor(model, go) {
        this.model = model;
        this.go = go;
        this.bars = byId('bins');
        /** @type {LengthBin[]} */
        this.bins = [];
        /** @type {number | null} The bin where the button went down, while it is held. */
        this.anchor = null;
        this.bars.addEventListener('pointerdown', event => {
            this.anchor = event.button === 0 && this.bins.length > 0 ? this.binAt(event) : null;
            this.bars.setPointerCapture(event.pointerId);
        });
        this.bars.addEventListener('pointermove', event => this.point(event));
        this.bars.addEventListener('pointerup', event => this.anchor !== null && this.choose(this.lengthsTo(this.binAt(event))));
        for (const type of ['pointerleave', 'pointercancel']) {
            this.bars.addEventListener(type, () => {
                this.anchor = null;
                hideTooltip();
                this.mark(model.view.lengths);
            });
        }
        this.bars.addEventListener('keydown', event => this.press(event));
    }

    /** @param {MouseEvent} event */
    binAt({clientX}) {
        const {left, width} = this.bars.getBoundingClientRect();
        return Math.max(0, Math.min(Math.floor((clientX - left) / width * this.bins.length), this.bins.length - 1));
    }

    /** @param {number} bin A click stands for this bin and all slower ones. */
    lengthsTo(bin) {
        const {bins} = this;
        const anchor = this.anchor === null ? bin : this.anchor;
        const last = anchor === bin ? bins.length - 1 : Math.max(anchor, bin);
        return {over: bins[Math.min(anchor, bin)].over, upTo: last === bins.length - 1 ? Infinity : bins[last].upTo};
    }

    /** @param {{over: number, upTo: number} | null} lengths Choosing the same again removes the choice. */
    choose(lengths, gesture = '') {
        this.anchor = null;
        const isSame = JSON.stringify(lengths) === JSON.stringify(this.model.view.lengths);
        this.go({lengths: isSame && !gesture ? null : lengths, request: '', row: ''}, gesture);
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const {lengths} = this.model.view;
        const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
        if (this.bins.length === 0 || (!step && !(event.key === 'Escape' && lengths)))
            return;
        const at = lengths ? this.bins.filter(bin => bin.upTo <= lengths.over).length : this.bins.length;
        this.choose(step ? this.lengthsTo(Math.max(0, Math.min(at + step, this.bins.length - 1))) : null, 'lengths');
        event.preventDefault();
        event.stopPropagation();
    }

    /** @param {MouseEvent} event */
    point(event) {
        if (this.bins.length === 0)
            return;
        const at = this.binAt(event);
        const lengths = this.anchor === null || this.anchor === at ? this.bins[at] : this.lengthsTo(at);
        const count = sumOf(this.bins.filter(bin => bin.over >= lengths.over && bin.upTo <= lengths.upTo), bin => bin.count);
        if (this.anchor !== null)
            this.mark(this.lengthsTo(at));
        showTooltipAt([element('div', 'title', lengthsText(lengths, this.model.profile.intervalNs)),
            element('div', '', `${Math.round(count)}, or ${percent(count, sumOf(this.bins, bin => bin.count))} of these requests`),
            element('div', 'quiet', 'Click for these and all slower ones, or drag')], event.clientX,
        this.bars.getBoundingClientRect().bottom);
    }

    /** @param {{over: number, upTo: number} | null} lengths */
    mark(lengths) {
        this.bins.forEach(({over, upTo}, i) =>
            this.bars.children[i].classList.toggle('unmarked', lengths !== null && (upTo <= lengths.over || over >= lengths.upTo)));
    }

    show() {
        const {chosenLatencies: latencies, profile: {intervalNs}, view} = this.model;
        const bins = binsOf(latencies);
        const most = Math.max(...bins.map(bin => bin.count));
        const labelEvery = Math.ceil(bins.length / 5);
        this.bins = bins;
        byId('histogram-title').textContent = `Latency of ${latencies.length === 1 ? nameOfLatency(latencies[0]) : 'all requests'}`;
        byId('histogram-note').textContent = bins.length > 0 ? 'log scales' : 'none here';
        refill(this.bars, bins.map(({over, count}, i) => {
            const bar = element('div', '', element('span', 'count'),
                element('span', 'edge', i % labelEvery === 0 ? duration(over * intervalNs) : ''));
            bar.style.setProperty('--height', count > 0 ? `${Math.max(4, 100 * Math.log1p(count) / Math.log1p(most))}%` : '0');
            return bar;
        }));
        this.mark(view.lengths);
    }
}
