// The two views of a call tree: calls and callers. A bar is one entry in a view. Its children are created on first
// use, since the whole tree of callers can be as large as the sum of all stacks' depths.
import {ROOT} from './tree.js';

/** @typedef {import('./tree.js').CallTree} CallTree */
/** @typedef {import('./captions.js').Caption} Caption */

/**
 * @typedef {object} View
 * @property {CallTree} tree
 * @property {Float64Array} ticks  The ticks that each node contributes to a bar.
 * @property {Float64Array} partTicks  The same, by state and side.
 * @property {boolean} inverted  A bar's children are its callers.
 */

export class Bar {
    /** @param {View} view @param {Bar | null} parent @param {Caption} caption */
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
            this.knownPartTicks = Array.from({length: tree.partCount}, (_, part) =>
                this.tickSources.reduce((sum, source) => sum + partTicks[source * tree.partCount + part], 0));
        }
        return this.knownPartTicks;
    }

    /** The weights before and after. Empty unless this is a comparison. */
    get sides() {
        return this.partTicks.slice(this.view.tree.profile.states.length);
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
    const view = {tree, ticks: tree.ticks, partTicks: tree.partTicks, inverted: false};
    return new Bar(view, null, tree.captions.all).add(ROOT, ROOT);
}

/**
 * Every leaf with its own time, and under it its callers.
 * @param {CallTree} tree
 */
export function leavesView(tree) {
    const {parent, partCount} = tree;
    const view = {tree, ticks: tree.ticks.slice(), partTicks: tree.partTicks.slice(), inverted: true};
    for (let node = ROOT + 1; node < tree.size; node++) {
        view.ticks[parent[node]] -= tree.ticks[node];
        for (let part = 0; part < partCount; part++)
            view.partTicks[parent[node] * partCount + part] -= tree.partTicks[node * partCount + part];
    }
    const root = new Bar(view, null, tree.captions.all);
    for (let node = ROOT; node < tree.size; node++) {
        if (view.ticks[node] > 0)
            root.add(ROOT, node);
    }
    return root;
}

/**
 * All the time in one method, and under it its callers. In a recursion only the outermost call counts.
 * @param {CallTree} tree @param {Caption} method
 */
export function callersView(tree, method) {
    const root = new Bar({tree, ticks: tree.ticks, partTicks: tree.partTicks, inverted: true}, null, method);
    const inside = new Uint8Array(tree.size);
    for (let node = ROOT + 1; node < tree.size; node++) {
        inside[node] = inside[tree.parent[node]];
        if (!inside[node] && tree.caption[node] === method) {
            inside[node] = 1;
            root.add(node, node);
        }
    }
    return root;
}

/**
 * Finds the bar under root that has the same path as a bar of an earlier view, or the longest part of that path.
 * @param {Bar} root @param {Bar} earlier
 */
export function findAgain(root, earlier) {
    let bar = root;
    for (const {caption} of earlier.path) {
        const child = bar.children.find(each => each.caption === caption);
        if (child)
            bar = child;
        else if (caption.kind !== 'thread')
            break;
    }
    return bar;
}
