// Connects the parts. Each control asks for a new view, and the whole page is then drawn from that.
import {Profile} from './data/profile.js';
import {byId, inputById} from './dom.js';
import {barOfNode, followPath} from './graph/bars.js';
import {isMethod} from './graph/captions.js';
import {Graph} from './graph/graph.js';
import {showGraphTotals, showMatches, showNarrowing} from './graph/toolbar.js';
import {showHeading} from './heading.js';
import {listenToKeys} from './keys.js';
import {ResultCache, largestOf} from './lists.js';
import {Model} from './model.js';
import {SummaryParts} from './summary/parts.js';
import {showSequence} from './summary/sequence.js';
import {isAtTarget, markRows, showSummary} from './summary/summary.js';
import {Switches} from './switches.js';
import {followTheme} from './theme.js';
import {showEvents} from './timeline/events.js';
import {Histogram} from './timeline/histogram.js';
import {Lanes} from './timeline/lanes.js';
import {Timeline} from './timeline/timeline.js';
import {ViewHistory} from './view.js';

/** @typedef {import('./view.js').View} View */
/** @typedef {import('./graph/boxes.js').Box} Box */

/** A row's place in the graph is shown with so many rows below it, for its owners. */
const ROWS_BELOW_PLACE = 4;

class Page {
    /** @param {Profile} profile */
    constructor(profile) {
        const {times, requests} = profile;
        this.history = new ViewHistory(profile, () => this.show());
        /** @type {import('./view.js').Go} */
        this.go = (changes, gesture) => this.history.go(changes, gesture);
        this.model = new Model(profile, this.history.view);
        this.switches = new Switches(profile, this.go);
        this.timeline = times && new Timeline(this.model, times, this.go);
        this.lanes = times && new Lanes(this.model, times, this.go);
        this.histogram = requests.length > 0 ? new Histogram(this.model, this.go) : null;
        this.parts = new SummaryParts(profile, target => this.follow(target), () => this.show());
        this.graph = new Graph(this.model.root, {zoomTo: box => this.zoomTo(box), unfold: box => this.unfold(box)});
        byId('histogram').hidden = !this.histogram;
        this.drawn = new ResultCache();
    }

    /** Draws the parts that take long, each only if its inputs have changed. */
    showFigures() {
        const {model, drawn, parts, timeline, histogram} = this;
        const {request, profile: {comparison}} = model;
        const [idle, limits] = [model.keyOf('idle', 'inferred'), String([...parts.limits])];
        drawn.get('shares', [model.selection, idle], () => this.switches.showShares(model));
        drawn.get('threads', [model.allTime, idle, model.keyOf('row', 'request', 'endpoint', 'lengths')],
            () => timeline && timeline.showThreads());
        drawn.get('histogram', [model.ofRequests], () => histogram && histogram.show());
        drawn.get('summary', [model.ofRequests, limits, comparison && idle], () => showSummary(parts, model));
        drawn.get('sequence', [request, limits], () => comparison || showSequence(parts, model.findings, request));
    }

    show() {
        const {model, graph} = this;
        const {view} = this.history;
        model.view = view;
        this.switches.showFlags(view);
        this.showFigures();
        markRows(this.parts, view);
        const {bar: zoom, isComplete} = followPath(model.root, view.callers ? view.callersZoom : view.zoom);
        graph.show(model.root, view.libraries ? null : view.unfolded.split('.').filter(Boolean), zoom);
        graph.search = model.search;
        showNarrowing(model, this.go);
        showGraphTotals(model, graph.zoom.bar, isComplete);
        showMatches(model, graph.zoom.bar);
        this.paint();
    }

    paint() {
        const {timeline, lanes} = this;
        if (timeline && lanes) {
            showEvents(this.model, timeline.times, target => (target.row ? this.follow(target) : this.go(target)));
            timeline.draw();
            lanes.show();
        }
        this.graph.render();
    }

    /**
     * Follows a row of the summary to its place in the graph. Following it again goes back to all rows.
     * @param {Partial<View>} target
     */
    follow(target) {
        const {model, graph} = this;
        const zoomedOut = {zoom: '', callers: '', callersZoom: ''};
        if (isAtTarget(target, model.view)) {
            const [chosen] = ['row', 'request', 'endpoint'].filter(key => target[/** @type {keyof View} */ (key)]);
            this.go({...zoomedOut, ...chosen && {[chosen]: ''}, ...chosen === 'endpoint' && {lengths: null}});
            return;
        }
        this.go({...zoomedOut, row: '', request: '', ...target});
        const {tree, row, view} = model;
        if (view.request && !view.row) {
            byId('sequence').scrollIntoView({block: 'nearest'});
        } else if (view.row && tree.samples.length > 0) {
            const index = largestOf(tree.samples.map((_, i) => i), i => tree.samples[i].ticks);
            const node = view.row[0] === 'o' ? tree.firstChild[0] : tree.siteNodeOf(index, row.hopOf(tree.samples[index]));
            graph.selected = graph.root.locate(barOfNode(model.root, node));
            graph.scrollTo(graph.selected, ROWS_BELOW_PLACE);
        }
    }

    /** @param {Box} box */
    zoomTo({bar}) {
        this.go({[this.model.view.callers ? 'callersZoom' : 'zoom']: bar.code});
    }

    /** @param {Box} box */
    unfold({bar}) {
        const {model, graph} = this;
        this.go({unfolded: [...model.view.unfolded.split('.').filter(Boolean), bar.key].join('.')});
        graph.selected = graph.root.locate(followPath(model.root, bar.code).bar);
        graph.paint();
    }

    /** Of the selected method; or else of the search's matches, the zoomed method or all leaves. */
    showCallers() {
        const {graph: {selected, zoom}, model: {search}} = this;
        const box = selected || (search ? null : zoom);
        const {kind, name} = (box || zoom).bar.caption;
        const isOneCallee = box && !box.isFold && (isMethod(box.bar.caption) || kind === 'lock');
        const otherwise = search ? 'matches' : 'leaves';
        this.go({callers: isOneCallee ? `${kind}:${name}` : otherwise, callersZoom: ''});
    }

    /** The callers of all leaves become those of the matches while there is a search. */
    search() {
        const {value} = inputById('search');
        const {callers} = this.model.view;
        const ofAll = callers === 'leaves' || callers === 'matches';
        this.graph.selected = null;
        this.go({search: value, ...ofAll && {callers: value ? 'matches' : 'leaves', callersZoom: ''}}, 'search');
    }

    /** Leaves the zoom, or if there is none, the row. */
    reset() {
        const {view} = this.model;
        const zoom = view.callers ? 'callersZoom' : 'zoom';
        this.graph.selected = null;
        this.go({[view[zoom] ? zoom : 'row']: ''});
    }
}

/** assemble.sh appends a call to this function, after all modules. */
export function main() {
    const profile = new Profile(JSON.parse(byId('profile').textContent || ''));
    showHeading(profile.written);
    followTheme(byId('theme'), () => dispatchEvent(new Event('resize')));
    const page = new Page(profile);
    const onClick = (/** @type {string} */ id, /** @type {() => void} */ action) => byId(id).addEventListener('click', action);
    onClick('calls', () => page.go({callers: '', callersZoom: ''}));
    onClick('callers', () => page.showCallers());
    onClick('reset', () => page.reset());
    for (const id of ['help', 'as-text'])
        onClick(`show-${id}`, () => /** @type {HTMLDialogElement} */ (byId(id)).showModal());
    byId('search').addEventListener('input', () => page.search());
    addEventListener('resize', () => page.paint());
    listenToKeys(page.graph);
    page.show();
}
