// The profile's stacks and frames, and the frame of each stack that is its call site. See analysis/site/call_site.c.
import {isSameMethodName, isSameProduct} from './java_names.js';
import {ORIGIN} from './written.js';

export class Stacks {
    /** @param {import('./written.js').Written} written */
    constructor({stacks, frames, names}) {
        this.stacks = stacks;
        this.frames = frames;
        this.names = names;
        this.count = stacks.length / 2 + 1;
        /** For each stack, the part of it that ends in its deepest frame of the best origin. */
        this.siteStacks = new Int32Array(this.count);
        this.leafFrames = new Int32Array(this.count);
        for (let stack = 1, newFrames = 0; stack < this.count; stack++) {
            this.leafFrames[stack] = stacks[2 * stack - 1] === 0 ? newFrames++ : stacks[2 * stack - 1] - 1;
            const above = this.siteStacks[this.stackToContinue(stack)];
            this.siteStacks[stack] = above === 0 || this.originOf(stack) >= this.originOf(above) ? stack : above;
        }
    }

    /** @param {number} stack */
    callerOf(stack) {
        return stack - this.stacks[2 * stack - 2];
    }

    /** @param {number} stack */
    frameOf(stack) {
        return this.leafFrames[stack];
    }

    /** @param {number} stack @returns {number} The function of its leaf, as an index in `names`. */
    functionOf(stack) {
        return this.frames[4 * this.frameOf(stack)];
    }

    /** @param {number} stack */
    methodOf(stack) {
        return this.names[this.functionOf(stack)];
    }

    /** @param {number} stack */
    fileOf(stack) {
        return this.names[this.frames[4 * this.frameOf(stack) + 1]];
    }

    /** @param {number} stack @returns {number} 0 if it is not known. */
    lineOf(stack) {
        return Math.max(this.frames[4 * this.frameOf(stack) + 2], 0);
    }

    /** @param {number} stack */
    originOf(stack) {
        return stack === 0 ? 0 : this.frames[4 * this.frameOf(stack) + 3];
    }

    /** @param {number} stack */
    isInLibrary(stack) {
        const origin = this.originOf(stack);
        return origin === ORIGIN.library || origin === ORIGIN.host;
    }

    /**
     * The stack's caller, unless that only passes a library's call on, as a filter or a plugin does.
     * @param {number} stack
     */
    stackToContinue(stack) {
        const caller = this.callerOf(stack);
        if (!this.isInLibrary(stack))
            return caller;
        const method = this.methodOf(stack);
        let above = caller;
        while (this.originOf(above) === ORIGIN.application && isSameMethodName(this.methodOf(above), method))
            above = this.callerOf(above);
        return above !== caller && this.isInLibrary(above) && isSameProduct(this.methodOf(above), method) ? above : caller;
    }

    /**
     * The part of the stack that ends in the next caller that is worth naming, or 0.
     * @param {number} stack
     */
    namedCallerOf(stack) {
        let least = this.originOf(stack);
        if (least < ORIGIN.library)
            return 0;
        let above = this.callerOf(stack);
        if (least === ORIGIN.application && this.originOf(this.siteStacks[above]) !== ORIGIN.application)
            least = ORIGIN.host;
        while (above !== 0 && (this.originOf(above) < least || this.functionOf(above) === this.functionOf(stack)))
            above = this.callerOf(above);
        return above;
    }
}
