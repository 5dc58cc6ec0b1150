// Draws boxes on the canvas.
import {sumOf} from '../lists.js';
import {clipped, percent, shownName, splitPackage} from '../words.js';
import {isMethod} from './captions.js';
import {ROW_PX} from './layout.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./layout.js').Cell} Cell */

const PADDING_PX = 5;
const NARROWEST_LABEL_PX = 30;
/** Library frames are paler, so that the application's stand out. */
const LIBRARY_OPACITY = 0.5;
const FOLD_OPACITY = 0.25;
/** For the ancestors of the zoomed box, whose width is not to scale. */
const CONTEXT_OPACITY = 0.55;

/**
 * Ever shorter labels for a method. We drop the package first, then the outer class, then the end of the class name,
 * and last the class.
 * @param {string} name
 */
function methodLabels(name) {
    const [prefix, rest] = splitPackage(name);
    const [, type, method] = /^([\w$]+)\.([\w$<>]+)$/.exec(rest) || [];
    if (!method)
        return [[prefix, rest], ['', rest]];
    const inner = type.replace(/^.*[^$]\$(?=[A-Z])/, '');
    const shortened = [inner.length, 14, 10, 6].map(length => clipped(inner, length) + (inner.length > length ? '' : '.'));
    return [[prefix, rest], ['', rest], ...shortened.map(start => ['', start + method]), ['', method]];
}

/**
 * The possible labels of a box, the longest first. Each is a pair: a prefix that is drawn faint, and the rest.
 * @param {Box} box
 */
function labelsOf(box) {
    const {caption, ticks, view, sides} = box.bar;
    const {comparison} = view.tree.profile;
    const name = shownName(caption.name);
    if (box.isFold) {
        const classOf = (/** @type {number} */ i) => splitPackage(shownName(box.bars[i].caption.name))[1].split(/[.$]/)[0];
        const ends = new Set([classOf(0), classOf(box.bars.length - 1)]);
        const count = `⋯ ${box.bars.length}`;
        return [[`${count} frames: ${[...ends].join(' to ')}`, ''], [`${count} frames`, ''], [count, '']];
    }
    if (isMethod(caption)) {
        const labels = methodLabels(name);
        const change = comparison && !caption.library ? comparison.fullChange(sides) : '±0';
        return change === '±0' ? labels : [...labels.slice(0, 2).map(([faint, rest]) => [faint, `${rest}  ${change}`]), ...labels.slice(1)];
    }
    if (caption.kind === 'lock')
        return [['', name], ['', name.replace(/^(waits for )(?:[a-z_]\w*\.)*| \([^(]*\)$/, '$1')]];
    const {whole} = view.tree;
    return [['', `${name}  ${comparison ? comparison.fromTo(sides) : `${percent(ticks, whole.ticks)} of ${whole.name}`}`], ['', name]];
}

export class Painter {
    /**
     * @param {CanvasRenderingContext2D} context @param {import('../theme.js').Palette} palette
     * @param {import('./search.js').Search | null} search
     */
    constructor(context, palette, search) {
        this.context = context;
        this.palette = palette;
        this.search = search;
        context.textBaseline = 'middle';
    }

    /** @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height */
    fill(colour, x, y, width, height = ROW_PX - 1) {
        this.context.fillStyle = colour;
        this.context.fillRect(x, y, width, height);
    }

    /**
     * The coloured parts of some boxes, from the left, each with its ticks. The largest state comes first. In a comparison
     * there are two parts: the change, and the time that both sides have.
     * @param {Box[]} boxes
     */
    partsOf(boxes) {
        const {states, grew, shrank, same} = this.palette;
        const sums = boxes[0].bar.partTicks.map((_, part) => sumOf(boxes, each => each.bar.partTicks[part]));
        if (!boxes[0].bar.view.tree.profile.comparison)
            return states.map((colour, state) => ({colour, ticks: sums[state]})).sort((a, b) => b.ticks - a.ticks);
        const [before, after] = sums.slice(states.length);
        return [{colour: after > before ? grew : shrank, ticks: Math.abs(after - before)},
            {colour: same, ticks: 2 * Math.min(before, after)}];
    }

    /** @param {Cell} cell @param {number} y @param {number} height */
    fillParts({box, x, width, narrowBoxes}, y, height) {
        const parts = this.partsOf(narrowBoxes || [box]);
        const scale = width / parts.reduce((sum, part) => sum + part.ticks, 0);
        let left = x;
        for (const {colour, ticks} of parts.filter(part => part.ticks > 0)) {
            this.fill(colour, left, y, ticks * scale, height);
            left += ticks * scale;
        }
    }

    /** @param {Cell} cell @param {number} y @param {number} opacity @returns {string} The colour for text on it. */
    fillBox(cell, y, opacity) {
        const {palette, context, search} = this;
        const {box, x, width} = cell;
        const {kind, library} = box.bar.caption;
        const matched = search ? search.shareOf(box) : 0;
        if (matched > 0.99) {
            this.fill(palette.match, x, y, width);
            return palette.matchText;
        }
        context.globalAlpha = opacity;
        if (kind === 'lock') {
            this.fill(palette.lock, x, y, width);
        } else if (kind === 'owner') {
            this.fill(library ? palette.panel : palette.group, x, y, width);
        } else if (kind === 'frame') {
            if (box.isFold)
                context.globalAlpha *= FOLD_OPACITY;
            else if (library)
                context.globalAlpha *= LIBRARY_OPACITY;
            this.fillParts(cell, y, ROW_PX - 1);
        } else {
            this.fill(palette.group, x, y, width);
        }
        if (kind !== 'frame' && (box.bar.view.tree.profile.comparison || kind !== 'lock' && kind !== 'owner'))
            this.fillParts(cell, y + ROW_PX - 4, 3);
        context.globalAlpha = 1;
        if (matched > 0)
            this.fill(palette.match, x, y + ROW_PX - 6, Math.max(matched * width, 2), 5);
        return kind === 'lock' ? palette.lockText : palette.text;
    }

    /** @param {Cell} cell @param {number} y @param {string} colour */
    label({box, x, width}, y, colour) {
        const {context} = this;
        const {caption} = box.bar;
        context.font = `${caption.kind === 'owner' ? 'italic ' : ''}12px ${this.palette.fontFamily}`;
        const textWidth = width - 2 * PADDING_PX;
        const widthOf = (/** @type {string} */ text) => context.measureText(text).width;
        const labels = labelsOf(box);
        const [faint, rest] = labels.find(parts => widthOf(parts.join('')) <= textWidth) || labels[labels.length - 1];
        let shown = rest;
        for (let length = Math.ceil(rest.length * textWidth / widthOf(rest)); length > 0 && widthOf(shown) > textWidth; length--)
            shown = clipped(rest, length - 1);
        const middle = y + ROW_PX / 2 - (isMethod(caption) || caption.kind === 'lock' ? 0 : 1);
        context.fillStyle = colour;
        context.globalAlpha = 0.68;
        context.fillText(faint, x + PADDING_PX, middle);
        context.globalAlpha = 1;
        context.fillText(shown, x + PADDING_PX + widthOf(faint), middle);
    }

    /** @param {Cell} cell @param {number} y @param {boolean} isContext */
    draw(cell, y, isContext) {
        const {search, context} = this;
        const inner = {...cell, width: cell.width > 3 ? cell.width - 1 : cell.width};
        if (!cell.narrowBoxes) {
            const colour = this.fillBox(inner, y, isContext ? CONTEXT_OPACITY : 1);
            if (cell.box.bar.caption.kind === 'owner')
                this.fill(this.palette.lock, cell.x, y - 1, Math.min(inner.width / 2, 2), ROW_PX);
            if (cell.width >= NARROWEST_LABEL_PX)
                this.label(inner, y, colour);
        } else if (search && cell.narrowBoxes.some(box => search.leadsToHit(box.bar))) {
            this.fill(this.palette.match, cell.x, y + ROW_PX / 4, Math.max(inner.width, 1), ROW_PX / 2);
        } else {
            context.globalAlpha = LIBRARY_OPACITY;
            this.fillParts(inner, y + ROW_PX / 4, ROW_PX / 2);
            context.globalAlpha = 1;
        }
    }

    /** @param {{x: number, width: number}} cell @param {number} y @param {number} thickness */
    outline({x, width}, y, thickness) {
        this.context.strokeStyle = this.palette.text;
        this.context.lineWidth = thickness;
        this.context.strokeRect(x + thickness / 2, y + thickness / 2, Math.max(width - 1 - thickness, 1), ROW_PX - 1 - thickness);
    }
}
