// What follows from a view. Data moves one way: selection > requests > row > call tree > bars. Each step is computed again
// only if its inputs have changed.
import {CauseFindings, Findings} from './analysis/findings.js';
import {idOfGroup} from './analysis/latencies.js';
import {LockTakers} from './analysis/lock_takers.js';
import {findSlowest, joinRequests} from './analysis/slowest.js';
import {weightedSteps} from './data/requests.js';
import {Selection} from './data/selection.js';
import {callersView, callsView} from './graph/bars.js';
import {Captions} from './graph/captions.js';
import {Search} from './graph/search.js';
import {CallTree} from './graph/tree.js';
import {ResultCache, ticksOf} from './lists.js';
import {Row} from './summary/row.js';

/** @typedef {import('./data/profile.js').Sample} Sample */
/** @typedef {import('./data/requests.js').KeptRequest} KeptRequest */

export class Model {
    /** @param {import('./data/profile.js').Profile} profile @param {import('./view.js').View} view */
    constructor(profile, view) {
        this.profile = profile;
        this.view = view;
        this.captions = new Captions(profile);
        this.cache = new ResultCache();
    }

    /** @param {(keyof import('./view.js').View)[]} keys */
    keyOf(...keys) {
        return JSON.stringify(keys.map(key => this.view[key]));
    }

    /** The chosen pools and states, whatever the window. */
    get allTime() {
        const {pools, states} = this.view;
        return this.cache.get('allTime', [this.keyOf('pools', 'states')], () => new Selection(this.profile, null, pools, states));
    }

    get allTimeFindings() {
        return this.cache.get('allTimeFindings', [this.allTime], () => new Findings(this.allTime));
    }

    get selection() {
        const {window: range, pools, states} = this.view;
        if (!range)
            return this.allTime;
        return this.cache.get('selection', [this.allTime, this.keyOf('window')], () => new Selection(this.profile, range, pools, states));
    }

    get findings() {
        return this.view.window ? this.cache.get('findings', [this.selection], () => new Findings(this.selection)) : this.allTimeFindings;
    }

    /** @param {{pool: number, boundary: string, endpoint: string}} request Whether it has the chosen pool or endpoint. */
    hasEndpoint({pool, boundary, endpoint}) {
        const wanted = this.view.endpoint;
        const ofPool = idOfGroup({pool, boundary, endpoint: null});
        return wanted === '' || wanted === ofPool || (wanted.startsWith(ofPool) && wanted === idOfGroup({pool, boundary, endpoint}));
    }

    /** The rows of the latency table that the histogram shows, and that a range of lengths is chosen from. */
    get chosenLatencies() {
        const {all, pools} = this.findings.latencies;
        if (this.view.endpoint !== '')
            return all.filter(latency => latency.id === this.view.endpoint);
        return pools.some(pool => !pool.isBackground) ? pools.filter(pool => !pool.isBackground) : pools;
    }

    /** @param {KeptRequest} request Whether it has the chosen endpoint and length. */
    hasRequest(request) {
        const {lengths, endpoint} = this.view;
        if (lengths && (request.ticks <= lengths.over || request.ticks > lengths.upTo))
            return false;
        if (endpoint !== '' || !lengths)
            return this.hasEndpoint(request);
        const groups = this.cache.get('groups', [this.findings], () => new Set(this.chosenLatencies.map(latency => latency.id)));
        return groups.has(idOfGroup({pool: request.pool, boundary: request.boundary, endpoint: null}));
    }

    /**
     * All samples have their endpoint, but only the kept requests have a length.
     * @param {Selection} selection
     */
    narrowToRequests(selection) {
        const {lengths, endpoint} = this.view;
        const {names, requests} = this.profile;
        if (lengths)
            return selection.withSamples(weightedSteps(selection.requestsAmong(requests).filter(request => this.hasRequest(request))));
        if (endpoint === '')
            return selection;
        const boundary = endpoint.split('-')[1];
        return selection.withSamples(selection.samples.filter(({labels}) => !labels.idle &&
            this.hasEndpoint({pool: labels.pool, boundary, endpoint: labels.endpoint === undefined ? '' : names[labels.endpoint]})));
    }

    get ofRequests() {
        return this.cache.get('ofRequests', [this.selection, this.keyOf('endpoint', 'lengths')],
            () => this.narrowToRequests(this.selection));
    }

    /** The causes of the chosen requests, or else of the selection. */
    get narrowed() {
        const {ofRequests} = this;
        return ofRequests.isOfRequests ? this.cache.get('narrowed', [ofRequests], () => new CauseFindings(ofRequests)) : this.findings;
    }

    get slowest() {
        return this.cache.get('slowest', [this.findings], () => findSlowest(this.findings.latencies))
            .filter(request => this.hasRequest(request.lead));
    }

    /** The request that is open, or null. */
    get request() {
        const {request: id} = this.view;
        if (id === '')
            return null;
        const all = this.cache.get('joined', [], () => joinRequests(this.profile.requests));
        return all.find(({parts}) => parts.some(part => part.id === Number(id))) || null;
    }

    get row() {
        return this.cache.get('row', [this.ofRequests, this.view.row], () => new Row(new LockTakers(this.ofRequests), this.view.row));
    }

    get showsIdle() {
        return (this.view.idle || this.view.inferred) && this.profile.samples.some(sample => sample.hasStack && sample.labels.idle);
    }

    /** @param {Sample[]} samples @returns Those that have a stack, and that the switches for idle time let through. */
    offered(samples) {
        const {idle, inferred} = this.view;
        return samples.filter(({labels, hasStack}) => hasStack && (!labels.idle || idle || (labels.idleInferred && inferred)));
    }

    /** The samples of all time that the graph is narrowed to, for the timeline. Null if it is not narrowed. */
    get markedSamples() {
        const {request, view} = this;
        if (!request && !view.row && !view.endpoint && !view.lengths)
            return null;
        const samples = request ? request.parts.flatMap(part => part.steps) : this.narrowToRequests(this.allTime).samples;
        return this.row.filter(this.offered(samples));
    }

    buildTree() {
        const {request, ofRequests, view} = this;
        const samples = this.offered(request ? request.parts.flatMap(part => part.steps) : ofRequests.samples);
        const name = request ? "the request's time" : ofRequests.nameOfWhole(this.showsIdle);
        return new CallTree(this.captions, this.row.filter(samples), view, {ticks: ticksOf(samples), name, selection: ofRequests});
    }

    get tree() {
        const switches = this.keyOf('request', 'row', 'idle', 'inferred', 'threads', 'owners');
        return this.cache.get('tree', [this.ofRequests, switches], () => this.buildTree());
    }

    get search() {
        const {tree, view: {search: pattern}, profile: {comparison}} = this;
        if (pattern === '')
            return null;
        return this.cache.get('search', [tree, pattern], () => new Search(pattern, tree, comparison ? null : this.narrowed));
    }

    /** The root bar. A bar remembers whether it is unfolded, so a change of the folds makes new ones. */
    get root() {
        const {tree, search, view: {callers}} = this;
        const inputs = [tree, this.keyOf('callers', 'unfolded'), callers === 'matches' && search];
        return this.cache.get('root', inputs, () => (callers ? callersView(tree, callers, search) : callsView(tree)));
    }
}
