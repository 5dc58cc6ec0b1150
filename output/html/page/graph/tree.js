// The call tree of a list of samples: all > pool > thread > frames > peer, or lock > owner > the owner's frames,
// which is repeated for each hop of a chain. A node merges all lines of a method.
// Nodes are indexes into arrays. A parent's index is lower than its children's, so no pass needs recursion.
import {isMethod} from './captions.js';

/** @typedef {import('./captions.js').Caption} Caption */
/** @typedef {import('./captions.js').Captions} Captions */
/** @typedef {import('../data/profile.js').Sample} Sample */
/** @typedef {{threads: boolean, owners: boolean}} Levels */
/** @typedef {{ticks: number, name: string, selection: import('../data/selection.js').Selection}} Whole  What shares are of. */

export const ROOT = 0;
/** Instead of a hop's position: the sample's own stack. */
export const OWN_STACK = -1;

export class CallTree {
    /** @param {Captions} captions @param {Sample[]} samples @param {Levels} levels @param {Whole} whole */
    constructor(captions, samples, levels, whole) {
        this.captions = captions;
        this.profile = captions.profile;
        this.samples = samples;
        this.levels = levels;
        this.whole = whole;
        /** partTicks has so many entries for each node: one for each state and then, in a comparison, one for each side. */
        this.partCount = this.profile.states.length + (this.profile.comparison ? 2 : 0);
        this.caption = [captions.all];
        this.parent = [ROOT];
        /** A node's children form a linked list, which ends in ROOT. */
        this.firstChild = [ROOT];
        this.nextSibling = [ROOT];
        /** @type {Map<number, Map<Caption, number>>} By parent, all its children but the latest. Most nodes have just one. */
        this.earlierChildren = new Map();
        /** The node of each sample. */
        this.leaves = this.insert();
        this.earlierChildren.clear();
        this.size = this.parent.length;
        const {ticks, partTicks} = this.ticksAt(this.leaves);
        this.ticks = ticks;
        this.partTicks = partTicks;
        this.addToCallers();
    }

    addToCallers() {
        const {ticks, partTicks, partCount, parent} = this;
        for (let node = this.size - 1; node > ROOT; node--) {
            ticks[parent[node]] += ticks[node];
            for (let part = 0; part < partCount; part++)
                partTicks[parent[node] * partCount + part] += partTicks[node * partCount + part];
        }
    }

    /** @param {number} parent @param {Caption} caption */
    child(parent, caption) {
        const latest = this.firstChild[parent];
        if (latest !== ROOT) {
            const siblings = this.earlierChildren.get(parent) || new Map();
            const known = this.caption[latest] === caption ? latest : siblings.get(caption);
            if (known !== undefined)
                return known;
            this.earlierChildren.set(parent, siblings.set(this.caption[latest], latest));
        }
        const node = this.parent.push(parent) - 1;
        this.caption.push(caption);
        this.firstChild.push(ROOT);
        this.nextSibling.push(latest);
        this.firstChild[parent] = node;
        return node;
    }

    /**
     * Returns a function that inserts a stack under a base node, and returns the stack's leaf node. As long as the base
     * stays the same, only the frames that a stack does not share with an earlier stack are visited.
     * @param {'frame' | 'owner'} kind
     */
    stackInserter(kind) {
        const {profile: {stacks}, captions} = this;
        const baseOfStack = new Int32Array(stacks.count);
        const nodeOfStack = new Int32Array(stacks.count);
        const missing = new Int32Array(stacks.count);
        return (/** @type {number} */ base, /** @type {number} */ leaf) => {
            let count = 0;
            let known = leaf;
            for (; known !== 0 && baseOfStack[known] !== base; known = stacks.callerOf(known))
                missing[count++] = known;
            let node = known === 0 ? base : nodeOfStack[known];
            while (count > 0) {
                const stack = missing[--count];
                node = this.child(node, captions.ofFrame(kind, stack));
                baseOfStack[stack] = base;
                nodeOfStack[stack] = node;
            }
            return node;
        };
    }

    insert() {
        const {samples, levels, captions} = this;
        const nodes = samples.map(({labels: {pool, thread}}) => {
            const node = this.child(ROOT, captions.named('pool', pool));
            return levels.threads && thread !== undefined ? this.child(node, captions.named('thread', thread)) : node;
        });
        const insertOwn = this.stackInserter('frame');
        const insertOwner = this.stackInserter('owner');
        for (const i of nodes.map((_, index) => index).sort((a, b) => nodes[a] - nodes[b])) {
            const {labels: {hops, lock, peer, peerAccepted}, stack} = samples[i];
            nodes[i] = insertOwn(nodes[i], stack);
            if (!levels.owners)
                continue;
            if (peer !== undefined)
                nodes[i] = this.child(nodes[i], captions.ofPeer(peer, peerAccepted));
            if (lock !== undefined && hops.length === 0)
                nodes[i] = this.child(nodes[i], captions.ofLock(lock));
            for (const hop of hops) {
                const holder = captions.ofHop(hop, levels.threads).reduce((node, caption) => this.child(node, caption), nodes[i]);
                nodes[i] = insertOwner(holder, hop.stack);
                if (hop.peer !== undefined)
                    nodes[i] = this.child(nodes[i], captions.ofPeer(hop.peer, false));
            }
        }
        return nodes;
    }

    /** @param {ArrayLike<number>} nodes For each sample, the node that gets its ticks; ROOT for none. */
    ticksAt(nodes) {
        const {partCount, profile} = this;
        const ticks = new Float64Array(this.size);
        const partTicks = new Float64Array(this.size * partCount);
        this.samples.forEach((sample, i) => {
            if (nodes[i] === ROOT)
                return;
            ticks[nodes[i]] += sample.ticks;
            partTicks[nodes[i] * partCount + sample.labels.state] += sample.ticks;
            if (profile.comparison)
                partTicks[nodes[i] * partCount + profile.states.length + sample.labels.side] += sample.ticks;
        });
        return {ticks, partTicks};
    }

    /**
     * Visits a sample's nodes from its leaf up. A method's node comes with the stack that ends in it, and any other with 0.
     * @param {number} index Of the sample. @param {(node: number, stack: number, hop: number) => void} visit
     */
    walk(index, visit) {
        const {labels: {hops}, stack: own} = this.samples[index];
        let hop = this.levels.owners ? hops.length : 0;
        let stack = 0;
        for (let node = this.leaves[index]; node !== ROOT; node = this.parent[node]) {
            if (!isMethod(this.caption[node])) {
                visit(node, 0, hop);
                continue;
            }
            while (stack === 0)
                stack = --hop === OWN_STACK ? own : hops[hop].stack;
            visit(node, stack, hop);
            stack = this.profile.stacks.callerOf(stack);
        }
    }

    /**
     * The node of a sample's call site, or of that of one of its hops.
     * @param {number} index Of the sample. @param {number} position Of the hop, or OWN_STACK.
     */
    siteNodeOf(index, position) {
        const {labels: {hops}, stack: own} = this.samples[index];
        const wanted = this.profile.stacks.siteStacks[position === OWN_STACK ? own : hops[position].stack];
        let found = this.leaves[index];
        this.walk(index, (node, stack, hop) => {
            if (hop === position && stack === wanted && stack !== 0)
                found = node;
        });
        return found;
    }

    /** @param {number} node */
    childrenOf(node) {
        const children = [];
        for (let child = this.firstChild[node]; child !== ROOT; child = this.nextSibling[child])
            children.push(child);
        return children;
    }
}
