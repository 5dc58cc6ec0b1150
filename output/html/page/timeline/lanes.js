// A lane for each of the busiest threads in the window. A recording with the `threads` option has all of their time, by
// bucket. Any recording has the kept requests, by tick.
import {detailsOfCause, findCauses} from '../analysis/causes.js';
import {byId, contextOf, element} from '../dom.js';
import {groupBy, largestOf, ticksOf} from '../lists.js';
import {rowIds} from '../summary/row.js';
import {whereText} from '../summary/site_text.js';
import {readPalette} from '../theme.js';
import {hideTooltip, showTooltipAt} from '../tooltip.js';
import {counted, duration, joined, rangeText, shownName} from '../words.js';
import {AXIS_PX, drawTimeAxis} from './axis.js';

/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {import('../data/requests.js').KeptRequest} KeptRequest */
/** @typedef {{name: string, ticks: number, samples: Sample[], requests: KeptRequest[]}} Lane */

const LANE_PX = 14;
const USUAL_LANES = 12;

/** @param {import('../model.js').Model} model @returns {Lane[]} The busiest first. */
function findLanes(model) {
    const {selection, profile} = model;
    const {first, end} = selection.ticks;
    const samples = groupBy(model.offered(selection.samples).filter(({labels}) => labels.thread !== undefined),
        ({labels}) => profile.names[labels.thread || 0]);
    const requests = groupBy(selection.requestsAmong(profile.requests).filter(request => request.written.thread !== undefined),
        request => request.written.thread || '');
    return [...new Set([...samples.keys(), ...requests.keys()])].map(name => {
        const lane = {name, samples: samples.get(name) || [], requests: requests.get(name) || []};
        const kept = lane.requests.map(request => ({ticks: Math.min(request.endTick, end) - Math.max(request.firstTick, first)}));
        return {...lane, ticks: ticksOf(lane.samples.length > 0 ? lane.samples : kept)};
    }).sort((a, b) => b.ticks - a.ticks);
}

export class Lanes {
    /**
     * @param {import('../model.js').Model} model @param {import('../data/timeline_data.js').TimelineData} times
     * @param {import('../view.js').Go} go
     */
    constructor(model, times, go) {
        this.model = model;
        this.times = times;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('lane-canvas'));
        this.limit = USUAL_LANES;
        /** @type {Lane[]} */
        this.lanes = [];
        this.left = 0;
        this.canvas.addEventListener('mousemove', event => this.describe(event));
        this.canvas.addEventListener('mouseleave', hideTooltip);
        this.canvas.addEventListener('click', event => {
            const {lane, request} = this.find(event);
            if (request)
                go({request: String(request.id), row: ''});
            else if (lane && lane.samples.length > 0)
                go({request: '', row: rowIds.thread(lane.samples[0].labels.thread || 0)});
        });
        byId('more-lanes').addEventListener('click', () => {
            this.limit = Math.min(2 * this.limit, 1000);
            this.show();
        });
    }

    get range() {
        return this.times.ticksIn(this.model.view.window || this.times.whole);
    }

    /** @param {MouseEvent} event */
    find({clientX, clientY}) {
        const {left, top, width} = this.canvas.getBoundingClientRect();
        const {first, end} = this.range;
        const lane = /** @type {Lane | undefined} */ (this.lanes[Math.floor((clientY - top) / LANE_PX)]);
        const tick = Math.floor(first + (end - first) * (clientX - left - this.left) / (width - this.left));
        return {lane, tick, request: lane && tick >= first ? lane.requests.find(each => each.firstTick <= tick && tick < each.endTick) :
            undefined};
    }

    /** @param {MouseEvent} event */
    describe(event) {
        const {times, model: {profile}} = this;
        const {lane, tick, request} = this.find(event);
        this.canvas.style.cursor = request || (lane && lane.samples.length > 0) ? 'pointer' : '';
        if (!lane) {
            hideTooltip();
            return;
        }
        const bucket = times.bucketsCovering({first: tick, end: tick + 1});
        const isInside = tick >= this.range.first;
        const [cause] = findCauses(request ? request.steps.filter(({when}) => when.first <= tick && tick < when.end) :
            times.within(isInside ? lane.samples : [], bucket));
        const lines = [
            isInside && rangeText(profile, request ? {first: Math.max(request.firstTick, 0), end: request.endTick} : times.ticksIn(bucket)),
            request && `${shownName(request.endpoint || 'a request')}, ${duration(request.ticks * profile.intervalNs)}`,
            cause && `${profile.states[cause.key.state]} in ${whereText(detailsOfCause(cause, profile), profile.states)}`,
        ];
        showTooltipAt([element('div', 'title', shownName(lane.name)), ...lines.flatMap(line => (line ? [element('div', '', line)] : []))],
            event.clientX, event.clientY);
    }

    /** @param {Lane} lane @param {(state: number, first: number, end: number) => void} fill */
    drawLane({samples, requests}, fill) {
        const {times, model: {selection}} = this;
        const {first, end} = selection.window || times.whole;
        const states = [...groupBy(samples, ({labels}) => labels.state)].map(([state, own]) => ({state, levels: times.levelsOf(own)}));
        for (let bucket = first; bucket < end && states.length > 0; bucket++) {
            const {state, levels} = largestOf(states, each => each.levels[bucket]);
            if (levels[bucket] > 0)
                fill(state, times.ticksUpTo(bucket), times.ticksUpTo(bucket + 1));
        }
        for (const {labels, when} of requests.flatMap(request => request.steps)) {
            if (selection.hasState(labels.state))
                fill(labels.state, when.first, when.end);
        }
    }

    show() {
        const {model, canvas, range, times} = this;
        byId('lane-view').hidden = !model.view.lanes;
        if (!model.view.lanes)
            return;
        const all = findLanes(model);
        const open = model.request ? model.request.parts : [];
        this.lanes = all.filter((lane, i) => i < this.limit || lane.requests.some(request => open.includes(request)));
        byId('more-lanes').hidden = all.length === this.lanes.length;
        byId('lane-note').textContent = joined([`${this.lanes.length} of ${counted(all.length, 'thread')}, the busiest first`,
            all.some(lane => lane.samples.length === 0) && 'with only the requests that were kept']);
        canvas.style.height = `${this.lanes.length * LANE_PX + AXIS_PX}px`;
        const context = contextOf(canvas);
        const palette = readPalette(model.profile.states);
        context.font = `11px ${palette.fontFamily}`;
        const nameWidths = this.lanes.map(lane => context.measureText(shownName(lane.name)).width + 8);
        this.left = Math.min(Math.max(0, ...nameWidths), canvas.clientWidth * 0.4);
        const width = canvas.clientWidth - this.left;
        const xOf = (/** @type {number} */ tick) =>
            this.left + width * Math.max(0, Math.min((tick - range.first) / (range.end - range.first), 1));
        this.lanes.forEach((lane, i) => {
            const fill = (/** @type {string} */ colour, /** @type {number} */ from, /** @type {number} */ to) => {
                context.fillStyle = colour;
                context.fillRect(from, i * LANE_PX, to - from, LANE_PX - 2);
            };
            context.fillStyle = palette.text;
            context.fillText(shownName(lane.name), Math.min(0, this.left - nameWidths[i]), i * LANE_PX + 10);
            fill(palette.panel, this.left, this.left + width);
            this.drawLane(lane, (state, first, end) => fill(palette.states[state], Math.floor(xOf(first)), Math.ceil(xOf(end))));
            for (const request of lane.requests.filter(each => xOf(each.endTick) - xOf(each.firstTick) > 4))
                fill(palette.page, xOf(request.endTick) - 1, xOf(request.endTick));
            context.strokeStyle = palette.text;
            for (const {firstTick, endTick} of lane.requests.filter(each => open.includes(each)))
                context.strokeRect(xOf(firstTick), i * LANE_PX + 0.5, xOf(endTick) - xOf(firstTick), LANE_PX - 3);
        });
        drawTimeAxis(context, palette, {left: this.left, width, top: this.lanes.length * LANE_PX}, range.first * times.intervalNs,
            range.end * times.intervalNs);
    }
}
