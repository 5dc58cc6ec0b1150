// The two views of a call tree: calls and callers. A bar is one entry in a view. Its children are created on first
// use, since the whole tree of callers can be as large as the sum of all stacks' depths.
import {shortHash} from '../lists.js';
import {codeOfCaption} from './captions.js';
import {ROOT} from './tree.js';

/** @typedef {import('./tree.js').CallTree} CallTree */
/** @typedef {import('./captions.js').Caption} Caption */

/**
 * @typedef {object} BarView
 * @property {CallTree} tree
 * @property {Float64Array} ticks  The ticks that each node contributes to a bar.
 * @property {Float64Array} partTicks  The same, by state and side.
 * @property {boolean} inverted  A bar's children are its callers.
 * @property {ArrayLike<number>} sources  For each sample, the node that has its ticks first; ROOT if the view has none of them.
 */

export class Bar {
    /** @param {BarView} view @param {Bar | null} parent @param {Caption} caption */
    constructor(view, parent, caption) {
        this.view = view;
        this.parent = parent;
        this.caption = caption;
        this.ticks = 0;
        /** @type {number[]} The nodes that the bar shows. */
        this.nodes = [];
        /** @type {number[]} For each of `nodes`, the node whose ticks it counts. In an inverted view that is a callee. */
        this.tickSources = [];
        /** The user has asked to see this bar even in a run of library frames. */
        this.unfolded = false;
        /** @type {Bar[] | null} */
        this.knownChildren = null;
        /** @type {number[] | null} */
        this.knownPartTicks = null;
        /** @type {number[] | null} */
        this.knownSamples = null;
    }

    /** @param {number} node @param {number} source */
    add(node, source) {
        this.nodes.push(node);
        this.tickSources.push(source);
        this.ticks += this.view.ticks[source];
        return this;
    }

    /** @returns {Bar[]} The widest first. */
    get children() {
        if (!this.knownChildren)
            this.knownChildren = (this.view.inverted ? callersOf(this) : calleesOf(this)).sort(widestFirst);
        return this.knownChildren;
    }

    get partTicks() {
        const {tree, partTicks} = this.view;
        if (!this.knownPartTicks) {
            this.knownPartTicks = new Array(tree.partCount).fill(0);
            for (const source of this.tickSources) {
                for (let part = 0; part < tree.partCount; part++)
                    this.knownPartTicks[part] += partTicks[source * tree.partCount + part];
            }
        }
        return this.knownPartTicks;
    }

    /** The weights before and after. Empty unless this is a comparison. */
    get sides() {
        return this.partTicks.slice(this.view.tree.profile.states.length);
    }

    /** The indexes of the samples whose ticks the bar has. */
    get samples() {
        if (this.knownSamples)
            return this.knownSamples;
        const {tree, inverted, sources} = this.view;
        const counts = new Uint8Array(tree.size);
        for (const node of this.tickSources)
            counts[node] = 1;
        for (let node = ROOT + 1; !inverted && node < tree.size; node++)
            counts[node] |= counts[tree.parent[node]];
        this.knownSamples = tree.samples.map((_, index) => index).filter(index => counts[sources[index]] === 1);
        return this.knownSamples;
    }

    /** Stands for its path, in fewer characters. */
    get key() {
        return shortHash(this.code);
    }

    /** Its path, for followPath. */
    get code() {
        return this.path.map(bar => codeOfCaption(bar.caption)).join('');
    }

    /** The bars from below the root down to this one. */
    get path() {
        const path = [];
        for (let bar = /** @type {Bar} */ (this); bar.parent; bar = bar.parent)
            path.push(bar);
        return path.reverse();
    }
}

/** @param {Bar} a @param {Bar} b */
export function widestFirst(a, b) {
    return b.ticks - a.ticks || (a.caption.name < b.caption.name ? -1 : Number(a.caption.name > b.caption.name));
}

/** @param {Bar} bar */
function calleesOf(bar) {
    const {tree} = bar.view;
    return tree.childrenOf(bar.nodes[0]).map(node => new Bar(bar.view, bar, tree.caption[node]).add(node, node));
}

/** @param {Bar} bar */
function callersOf(bar) {
    const {tree} = bar.view;
    /** @type {Map<Caption, Bar>} */
    const callers = new Map();
    bar.nodes.forEach((node, i) => {
        const next = node === ROOT ? bar.tickSources[i] : tree.parent[node];
        if (next === ROOT)
            return;
        let caller = callers.get(tree.caption[next]);
        if (!caller)
            callers.set(tree.caption[next], caller = new Bar(bar.view, bar, tree.caption[next]));
        caller.add(next, bar.tickSources[i]);
    });
    return [...callers.values()];
}

/** @param {CallTree} tree */
export function callsView(tree) {
    const view = {tree, ticks: tree.ticks, partTicks: tree.partTicks, inverted: false, sources: tree.leaves};
    return new Bar(view, null, tree.captions.all).add(ROOT, ROOT);
}

/**
 * For each sample, its outermost node with this caption, or ROOT. So in a recursion only the outermost call counts.
 * @param {CallTree} tree @param {{kind: string, name: string}} wanted
 */
function outermostCalls(tree, {kind, name}) {
    const found = new Int32Array(tree.size);
    for (let node = ROOT + 1; node < tree.size; node++)
        found[node] = found[tree.parent[node]] || (tree.caption[node].name === name && tree.caption[node].kind === kind ? node : ROOT);
    return tree.leaves.map(leaf => found[leaf]);
}

/**
 * The graph turned over: every leaf with its own time, every match of the search, or all the time in one method. Under
 * each are its callers.
 * @param {CallTree} tree @param {string} callee As View.callers. @param {import('./search.js').Search | null} search
 */
export function callersView(tree, callee, search) {
    const [, kind, name] = /^(frame|owner|lock):(.*)$/s.exec(callee) || [];
    let caption = tree.captions.all;
    /** @type {ArrayLike<number>} */
    let sources = tree.leaves;
    if (kind) {
        caption = tree.captions.create(/** @type {Caption['kind']} */ (kind), name, false);
        sources = outermostCalls(tree, caption);
    } else if (callee === 'matches' && search) {
        caption = tree.captions.create('matches', `matches of ${search.pattern}`, false);
        sources = search.hits;
    }
    const root = new Bar({tree, ...tree.ticksAt(sources), inverted: true, sources}, null, caption);
    for (let node = ROOT + 1; node < tree.size; node++) {
        if (root.view.ticks[node] > 0)
            root.add(kind ? node : ROOT, node);
    }
    return root;
}

/**
 * Follows a path from the root as far as it goes. A thread in it is skipped if threads are merged.
 * @param {Bar} root @param {string} path From Bar.code.
 */
export function followPath(root, path) {
    let bar = root;
    for (const code of path.match(/.{6}/g) || []) {
        const child = bar.children.find(each => codeOfCaption(each.caption) === code);
        if (!child && code[0] !== 't')
            return {bar, isComplete: false};
        bar = child || bar;
    }
    return {bar, isComplete: true};
}

/** @param {Bar} root Of the view of calls. @param {number} node */
export function barOfNode(root, node) {
    const nodes = [];
    for (let at = node; at !== ROOT; at = root.view.tree.parent[at])
        nodes.push(at);
    return nodes.reduceRight((bar, wanted) => bar.children.find(child => child.nodes[0] === wanted) || bar, root);
}
