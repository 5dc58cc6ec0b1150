// The call tree of a list of samples: all > pool > thread > frames > peer, or lock > owner > the owner's frames,
// which is repeated for each hop of a chain.
// Nodes are indexes into arrays. A parent's index is lower than its children's, so no pass needs recursion.

/** @typedef {import('./captions.js').Caption} Caption */
/** @typedef {import('./captions.js').Captions} Captions */
/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {{threads: boolean, owners: boolean}} Levels */

export const ROOT = 0;
const NO_FRAME = -1;

export class CallTree {
    /** @param {Captions} captions @param {Sample[]} samples @param {Levels} levels */
    constructor(captions, samples, levels) {
        this.captions = captions;
        this.profile = captions.profile;
        /** partTicks has so many entries for each node: one for each state and then, in a comparison, one for each side. */
        this.partCount = this.profile.states.length + (this.profile.comparison ? 2 : 0);
        this.caption = [captions.all];
        this.parent = [ROOT];
        /** A node's children form a linked list, which ends in ROOT. */
        this.firstChild = [ROOT];
        this.nextSibling = [ROOT];
        /** A node merges all lines of a method. `frame` has the first line's frame, and `otherFrames` has any others. */
        this.frame = [NO_FRAME];
        /** @type {Map<number, Set<number>>} */
        this.otherFrames = new Map();
        /** @type {Map<number, number>[]} For each caption, its node under each parent. */
        this.index = [];

        const leaves = this.insert(samples, levels);
        this.index = [];
        this.size = this.parent.length;
        this.ticks = new Float64Array(this.size);
        this.partTicks = new Float64Array(this.size * this.partCount);
        this.count(samples, leaves);
        /** The samples that have labels without code of their own, each with its node. */
        this.labelled = samples.flatMap((sample, i) => sample.labels.others.length > 0 ? [{sample, leaf: leaves[i]}] : []);
    }

    /** @param {number} parent @param {Caption} caption @param {number} frame */
    child(parent, caption, frame = NO_FRAME) {
        if (!this.index[caption.id])
            this.index[caption.id] = new Map();
        const byParent = this.index[caption.id];
        let node = byParent.get(parent);
        if (node === undefined) {
            node = this.parent.push(parent) - 1;
            byParent.set(parent, node);
            this.caption.push(caption);
            this.frame.push(frame);
            this.firstChild.push(ROOT);
            this.nextSibling.push(this.firstChild[parent]);
            this.firstChild[parent] = node;
        } else if (frame !== this.frame[node]) {
            this.otherFrames.set(node, (this.otherFrames.get(node) || new Set()).add(frame));
        }
        return node;
    }

    /**
     * Returns a function that inserts a stack under a base node, and returns the stack's leaf node. As long as the base
     * stays the same, only the frames that a stack does not share with an earlier stack are visited.
     * @param {'frame' | 'owner'} kind
     */
    stackInserter(kind) {
        const {profile, captions} = this;
        const baseOfStack = new Int32Array(profile.stackCount);
        const nodeOfStack = new Int32Array(profile.stackCount);
        const missing = new Int32Array(profile.stackCount);
        return (/** @type {number} */ base, /** @type {number} */ leaf) => {
            let count = 0;
            let known = leaf;
            for (; known !== 0 && baseOfStack[known] !== base; known = profile.callerOf(known))
                missing[count++] = known;
            let node = known === 0 ? base : nodeOfStack[known];
            while (count > 0) {
                const stack = missing[--count];
                const frame = profile.frameOf(stack);
                node = this.child(node, captions.named(kind, profile.functionOf(frame), profile.isLibrary(frame)), frame);
                baseOfStack[stack] = base;
                nodeOfStack[stack] = node;
            }
            return node;
        };
    }

    /** @param {Sample[]} samples @param {Levels} levels @returns {number[]} The node of each sample. */
    insert(samples, levels) {
        const nodes = samples.map(({labels: {pool, thread}}) => {
            const node = this.child(ROOT, this.captions.named('pool', pool));
            return levels.threads && thread !== undefined ? this.child(node, this.captions.named('thread', thread)) : node;
        });
        const insertOwn = this.stackInserter('frame');
        const insertOwner = this.stackInserter('owner');
        for (const i of nodes.map((_, index) => index).sort((a, b) => nodes[a] - nodes[b])) {
            const {labels: {hops, peer, peerAccepted}, stack} = samples[i];
            nodes[i] = insertOwn(nodes[i], stack);
            if (peer !== undefined && levels.owners)
                nodes[i] = this.child(nodes[i], this.captions.ofPeer(peer, peerAccepted));
            for (const hop of levels.owners ? hops : []) {
                const holder = this.captions.ofHop(hop).reduce((node, caption) => this.child(node, caption), nodes[i]);
                nodes[i] = insertOwner(holder, hop.stack);
                if (hop.peer !== undefined)
                    nodes[i] = this.child(nodes[i], this.captions.ofPeer(hop.peer, false));
            }
        }
        return nodes;
    }

    /** @param {Sample[]} samples @param {number[]} leaves */
    count(samples, leaves) {
        const {ticks, partTicks, partCount, parent, profile} = this;
        samples.forEach((sample, i) => {
            ticks[leaves[i]] += sample.ticks;
            partTicks[leaves[i] * partCount + sample.labels.state] += sample.ticks;
            if (profile.comparison)
                partTicks[leaves[i] * partCount + profile.states.length + sample.labels.side] += sample.ticks;
        });
        for (let node = this.size - 1; node > ROOT; node--) {
            ticks[parent[node]] += ticks[node];
            for (let part = 0; part < partCount; part++)
                partTicks[parent[node] * partCount + part] += partTicks[node * partCount + part];
        }
    }

    /**
     * The weights before and after. Empty unless this is a comparison.
     * @param {number} node
     */
    sidesOf(node) {
        return this.partTicks.subarray(node * this.partCount + this.profile.states.length, (node + 1) * this.partCount);
    }

    /**
     * The ticks under each of the labels in Labels.others, for the samples of these nodes.
     * @param {number[]} nodes @param {boolean} withCallees  Whether the samples of their descendants count too.
     */
    ticksByOtherLabel(nodes, withCallees) {
        /** @type {Map<string, number>} */
        const ticks = new Map();
        if (this.labelled.length === 0)
            return ticks;
        const counts = new Uint8Array(this.size);
        for (const node of nodes)
            counts[node] = 1;
        for (let node = ROOT + 1; withCallees && node < this.size; node++)
            counts[node] |= counts[this.parent[node]];
        for (const {sample} of this.labelled.filter(({leaf}) => counts[leaf]))
            for (const label of sample.labels.others)
                ticks.set(label, (ticks.get(label) || 0) + sample.ticks);
        return ticks;
    }

    /** @param {number} node */
    childrenOf(node) {
        const children = [];
        for (let child = this.firstChild[node]; child !== ROOT; child = this.nextSibling[child])
            children.push(child);
        return children;
    }

    /** @param {number} node */
    framesOf(node) {
        return this.frame[node] === NO_FRAME ? [] : [this.frame[node], ...this.otherFrames.get(node) || []];
    }
}
