// Finds the callers that explain the time at a call site. analysis/cause/callers.c says how and why.
import {isSameClass, isSameProduct} from '../data/java_names.js';
import {ORIGIN} from '../data/written.js';
import {compareTexts, groupBy, largestOf, ticksOf} from '../lists.js';

/** @typedef {{stack: number, ticks: number}} WeightedStack */
/** @typedef {{stack: number, reason: number, ticks: number}} CallerLevel */
/** @typedef {{stacks: WeightedStack[], ticks: number}} CallerGroup */
/** @typedef {CallerGroup & {path: CallerLevel[], splits: number, isFinished: boolean}} CallerBranch */

/**
 * @typedef {object} Caller
 * @property {number} ticks
 * @property {{method: string, line: number, hasGap: boolean}[]} frames  The outermost first.
 * @property {number[]} path  A stack for each named caller from the call site up, as far as the outermost of `frames`.
 */

const CALLERS_KEPT = 3;
const CALLER_FRAMES = 3;
const MAX_CALLER_LEVELS = 32;
const MAX_HELPER_LEVELS = 6;
const DOMINANT_CALLER_SHARE = 0.9;
const MIN_BRANCH_SHARE = 0.05;
const SPLIT_COVERAGE = {first: 0.33, later: 0.67};
/** Why a frame is worth showing, the best reason first. */
const REASON = {split: 0, nearest: 1, otherProduct: 2, isShared: 3, callsShared: 4, entersClass: 5, none: 6};
const SEVERAL_CALLERS = -1;

export class CallerFinder {
    /** @param {import('../data/selection.js').Selection} selection */
    constructor(selection) {
        const {profile, samples} = selection;
        const {stacks} = profile;
        this.stacks = stacks;
        /** For each function in the selection: its only caller plus 1, 0 for none, or SEVERAL_CALLERS. */
        this.callers = new Int32Array(profile.names.length);
        const isUsed = new Uint8Array(stacks.count);
        const use = (/** @type {import('../data/profile.js').Labels} */ labels, /** @type {number} */ stack) => {
            isUsed[stack] = 1;
            labels.hops.forEach(hop => isUsed[hop.stack] = 1);
        };
        samples.forEach(({labels, stack}) => use(labels, stack));
        for (const {written: {steps}} of selection.requestsAmong([...profile.requests, ...profile.waits])) {
            for (let at = 0; at < steps.length; at += 3)
                use(profile.labels[steps[at]], steps[at + 1]);
        }
        for (let stack = stacks.count - 1; stack > 0; stack--) {
            const above = stacks.callerOf(stack);
            if (!isUsed[stack] || above === 0)
                continue;
            isUsed[above] = 1;
            const own = stacks.functionOf(stack);
            const caller = stacks.functionOf(above) + 1;
            if (caller !== own + 1)
                this.callers[own] = this.callers[own] === 0 || this.callers[own] === caller ? caller : SEVERAL_CALLERS;
        }
    }

    /** @param {number} stack Whether several methods call its leaf's. */
    isShared(stack) {
        return stack !== 0 && this.callers[this.stacks.functionOf(stack)] === SEVERAL_CALLERS;
    }

    /**
     * Moves the stacks up to their next callers, and groups them by those.
     * @param {CallerBranch} branch @returns {CallerGroup[]} The largest first.
     */
    divide(branch) {
        const {stacks} = this;
        const moved = branch.stacks.map(({stack, ticks}) => ({stack: stacks.namedCallerOf(stack), ticks})).filter(({stack}) => stack !== 0);
        return [...groupBy(moved, ({stack}) => `${stacks.functionOf(stack)} ${stacks.lineOf(stack)}`).values()]
            .map(group => ({stacks: group, ticks: ticksOf(group)}))
            .sort(({ticks, stacks: [a]}, {ticks: otherTicks, stacks: [b]}) => otherTicks - ticks ||
                compareTexts(stacks.methodOf(a.stack), stacks.methodOf(b.stack)) || stacks.lineOf(a.stack) - stacks.lineOf(b.stack));
    }

    /** @param {CallerLevel[]} path @param {number} stack */
    reasonFor(path, stack) {
        const {stacks} = this;
        if (path.length === 0)
            return REASON.nearest;
        const callee = path[path.length - 1].stack;
        if (!isSameProduct(stacks.methodOf(stack), stacks.methodOf(callee)))
            return REASON.otherProduct;
        if (path.length <= MAX_HELPER_LEVELS && this.isShared(callee))
            return REASON.callsShared;
        const caller = stacks.namedCallerOf(stack);
        return caller === 0 || !isSameClass(stacks.methodOf(stack), stacks.methodOf(caller)) ? REASON.entersClass : REASON.none;
    }

    /** @param {CallerBranch} branch @param {CallerGroup} group @param {boolean} isSplit @returns {CallerBranch} */
    extend(branch, group, isSplit) {
        const [{stack}] = group.stacks;
        const path = branch.path.map((level, i) =>
            (isSplit && i === branch.path.length - 1 ? {...level, reason: Math.min(level.reason, REASON.isShared)} : level));
        path.push({stack, reason: isSplit ? REASON.split : this.reasonFor(branch.path, stack), ticks: group.ticks});
        const splits = branch.splits + Number(isSplit);
        const leavesApplication = this.stacks.originOf(branch.stacks[0].stack) === ORIGIN.application &&
            this.stacks.originOf(stack) !== ORIGIN.application;
        return {...group, path, splits, isFinished: leavesApplication || path.length === MAX_CALLER_LEVELS || splits === CALLER_FRAMES - 1};
    }

    /**
     * What a branch becomes one level further up.
     * @param {CallerBranch} branch @param {number} room For branches. @param {number} rowTicks @returns {CallerBranch[]}
     */
    climb(branch, room, rowTicks) {
        const groups = this.divide(branch);
        if (groups.length > 0 && groups[0].ticks >= DOMINANT_CALLER_SHARE * branch.ticks)
            return [this.extend(branch, groups[0], false)];
        const large = groups.slice(0, room).filter(group => group.ticks >= MIN_BRANCH_SHARE * rowTicks);
        const coverage = branch.splits === 0 ? SPLIT_COVERAGE.first : SPLIT_COVERAGE.later;
        if (large.length === 0 || (branch.path.length > 0 && ticksOf(large) < coverage * branch.ticks))
            return [{...branch, isFinished: true}];
        return large.map(group => this.extend(branch, group, true));
    }

    /** @param {CallerBranch} branch It has a path. @returns {Caller} */
    callerOf({path}) {
        const lastSplit = path.map(level => level.reason).lastIndexOf(REASON.split);
        const shown = path.slice(0, lastSplit < 0 ? path.length : lastSplit + 2).map((_, level) => level)
            .sort((a, b) => path[a].reason - path[b].reason || a - b).slice(0, CALLER_FRAMES).sort((a, b) => b - a);
        return {
            ticks: path[shown[0]].ticks,
            frames: shown.map(level => ({method: this.stacks.methodOf(path[level].stack), line: this.stacks.lineOf(path[level].stack),
                hasGap: level > 0 && !shown.includes(level - 1)})),
            path: path.slice(0, shown[0] + 1).map(level => level.stack),
        };
    }

    /** @param {WeightedStack[]} all With one method as their call site. @returns {Caller[]} The largest first. */
    find(all) {
        const ticks = ticksOf(all);
        const stacks = all.map(each => ({stack: this.stacks.siteStacks[each.stack], ticks: each.ticks}));
        /** @type {CallerBranch[]} */
        const branches = [{stacks, ticks, path: [], splits: 0, isFinished: false}];
        while (branches.some(branch => !branch.isFinished)) {
            const branch = largestOf(branches.filter(each => !each.isFinished), each => each.ticks);
            const [first, ...others] = this.climb(branch, CALLERS_KEPT - branches.length + 1, ticks);
            branches[branches.indexOf(branch)] = first;
            branches.push(...others);
        }
        const nameOf = (/** @type {Caller} */ caller) => caller.frames.map(({method, line}) => `${method} ${1e9 + line}`).join(' ');
        return branches.filter(branch => branch.path.length > 0).map(branch => this.callerOf(branch))
            .sort((a, b) => b.ticks - a.ticks || compareTexts(nameOf(a), nameOf(b)));
    }
}
