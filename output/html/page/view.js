// All that the user has chosen, and its form in the URL. The page is drawn from a view alone, so a link, a reload and Back
// restore all of it.
import {EVERYTHING} from './data/selection.js';

/** @typedef {import('./data/selection.js').Choice} Choice */
/** @typedef {import('./data/profile.js').Profile} Profile */

/**
 * @typedef {object} View
 * @property {import('./data/timeline_data.js').BucketRange | null} window
 * @property {Choice} pools
 * @property {Choice} states
 * @property {{over: number, upTo: number} | null} lengths  Only the requests of these lengths, in ticks.
 * @property {string} endpoint  Only the requests of this pool or endpoint; see idOfGroup.
 * @property {string} request  The id of the kept request that is open.
 * @property {string} row  The row of the summary that the graph is narrowed to; see summary/row.js.
 * @property {string} zoom  The path to the zoomed bar, in the view of calls.
 * @property {string} callers  "leaves", "matches", or a caption's kind, ":" and name; "" for the view of calls.
 * @property {string} callersZoom
 * @property {string} unfolded  The keys of the bars whose folds are open.
 * @property {string} search
 * @property {boolean} idle
 * @property {boolean} inferred
 * @property {boolean} owners
 * @property {boolean} threads
 * @property {boolean} libraries
 * @property {boolean} lanes
 * @property {boolean} wide  The graph has the whole width.
 */

/** @typedef {(changes: Partial<View>, gesture?: string) => void} Go  Steps of one gesture in a row are one step for Back. */

const VIEW_TEXTS = /** @type {const} */ (['endpoint', 'request', 'row', 'search', 'callers', 'zoom', 'callersZoom', 'unfolded']);
/** Each is the id of a checkbox too. */
export const VIEW_FLAGS = /** @type {const} */ (['idle', 'inferred', 'owners', 'threads', 'libraries', 'lanes', 'wide']);

/** @param {Profile} profile @returns {View} */
function firstView({written: {comparison}}) {
    return {window: null, pools: EVERYTHING, states: EVERYTHING, lengths: null, endpoint: '', request: '', row: '', zoom: '', callers: '',
        callersZoom: '', unfolded: '', search: '', idle: Boolean(comparison && comparison.withIdle), inferred: false, owners: true,
        threads: false, libraries: false, lanes: false, wide: false};
}

/** @param {URLSearchParams} query @param {string} key @returns {Choice} */
function readChoice(query, key) {
    return query.has(key) ? {only: true, names: query.getAll(key)} : {only: false, names: query.getAll(`not-${key}`)};
}

/**
 * A value that makes no sense is ignored.
 * @param {string} hash @param {Profile} profile @returns {View}
 */
export function readView(hash, profile) {
    const query = new URLSearchParams(hash.slice(1));
    const {times, intervalNs} = profile;
    const ticksAt = (/** @type {string} */ key, /** @type {number} */ unitNs, /** @type {number} */ otherwise) =>
        (Number(query.get(key) || NaN) >= 0 ? Math.round(Number(query.get(key)) * unitNs) / intervalNs : otherwise);
    const view = {...firstView(profile), pools: readChoice(query, 'pool'), states: readChoice(query, 'state')};
    const ticks = {first: ticksAt('from', 1e9, 0), end: ticksAt('to', 1e9, Infinity)};
    if (times && ticks.first < Math.min(ticks.end, times.lastTick)) {
        const range = times.bucketsCovering(ticks);
        view.window = range.end - range.first < times.buckets ? range : null;
    }
    const lengths = {over: ticksAt('over-ms', 1e6, 0), upTo: ticksAt('up-to-ms', 1e6, Infinity)};
    if ((query.has('over-ms') || query.has('up-to-ms')) && lengths.over < lengths.upTo && profile.requests.length > 0)
        view.lengths = lengths;
    for (const key of VIEW_TEXTS)
        view[key] = query.get(key) || '';
    for (const key of VIEW_FLAGS.filter(each => query.has(each)))
        view[key] = query.get(key) === '1';
    return view;
}

/** @param {View} view @param {Profile} profile @returns {string} Only what differs from the first view. */
export function hashOfView(view, profile) {
    const {times, intervalNs} = profile;
    const query = new URLSearchParams();
    if (times && view.window) {
        query.set('from', String(times.nsUpTo(view.window.first) / 1e9));
        query.set('to', String(times.nsUpTo(view.window.end) / 1e9));
    }
    for (const [key, {only, names}] of Object.entries({pool: view.pools, state: view.states}))
        (only && names.length === 0 ? ['\0'] : names).forEach(name => query.append(only ? key : `not-${key}`, name));
    if (view.lengths)
        query.set('over-ms', String(view.lengths.over * intervalNs / 1e6));
    if (view.lengths && view.lengths.upTo < Infinity)
        query.set('up-to-ms', String(view.lengths.upTo * intervalNs / 1e6));
    for (const key of VIEW_FLAGS.filter(each => view[each] !== firstView(profile)[each]))
        query.set(key, view[key] ? '1' : '0');
    for (const key of VIEW_TEXTS.filter(each => view[each] !== ''))
        query.set(key, view[key]);
    return `#${query}`;
}

export class ViewHistory {
    /** @param {Profile} profile @param {() => void} changed */
    constructor(profile, changed) {
        this.profile = profile;
        this.changed = changed;
        this.view = readView(location.hash, profile);
        this.gesture = '';
        addEventListener('popstate', () => this.restore());
        // A browser may put its own idea of the checkboxes back when it returns to the page.
        addEventListener('pageshow', event => event.persisted && this.restore());
    }

    restore() {
        this.view = readView(location.hash, this.profile);
        this.gesture = '';
        this.changed();
    }

    /** @param {Partial<View>} changes */
    go(changes, gesture = '') {
        const before = hashOfView(this.view, this.profile);
        const hash = hashOfView({...this.view, ...changes}, this.profile);
        this.view = readView(hash, this.profile);
        try {
            if (hash !== before)
                history[gesture !== '' && gesture === this.gesture ? 'replaceState' : 'pushState'](null, '', hash);
        } catch (error) { // Browsers refuse very frequent changes, and any in a sandboxed frame. The page still works.
            if (!(error instanceof DOMException))
                throw error;
        }
        this.gesture = hash !== before ? gesture : '';
        this.changed();
    }
}
