// The canvas: which boxes it shows, which is zoomed and selected, and the mouse.
import {byId, contextOf} from '../dom.js';
import {readPalette} from '../theme.js';
import {hideTooltip} from '../tooltip.js';
import {showBoxTooltip} from './box_tooltip.js';
import {Box} from './boxes.js';
import {ROW_PX, boxAt, layOut} from './layout.js';
import {Painter} from './paint.js';

/** @typedef {import('./bars.js').Bar} Bar */

/** Rows are laid out only this far below the window, so a very deep graph grows as it is scrolled. */
const ROWS_AHEAD = 100;

export class Graph {
    /** @param {Bar} root @param {{zoomTo: (box: Box) => void, unfold: (box: Box) => void}} actions */
    constructor(root, actions) {
        this.actions = actions;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('canvas'));
        this.space = byId('graph');
        this.root = new Box(root, null, null);
        this.zoom = this.root;
        /** @type {Box | null} */
        this.selected = null;
        /** @type {import('./search.js').Search | null} */
        this.search = null;
        /** @type {import('./layout.js').Cell[][]} */
        this.rows = [];
        /** @type {MouseEvent | null} */
        this.pointer = null;
        /** The tooltip follows the selection, until the mouse moves. */
        this.byKeyboard = false;
        this.listen();
    }

    listen() {
        const point = (/** @type {MouseEvent | null} */ event) => {
            this.pointer = event;
            this.byKeyboard = false;
            this.paint();
        };
        this.canvas.addEventListener('mousemove', point);
        this.canvas.addEventListener('mouseleave', () => point(null));
        this.canvas.addEventListener('blur', () => point(this.pointer));
        this.canvas.addEventListener('click', event => {
            const box = this.boxUnder(event);
            if (box)
                this.open(box);
        });
        addEventListener('scroll', () => this.render());
    }

    /** @param {Bar} root @param {string[] | null} folds As for Box. @param {Bar} zoom */
    show(root, folds, zoom) {
        if (root !== this.root.bar || Boolean(folds) !== Boolean(this.root.folds)) {
            this.root = new Box(root, null, folds);
            this.selected = null;
        }
        this.zoom = this.root.locate(zoom);
    }

    /**
     * Zooms to a box, or unfolds it.
     * @param {Box} box
     */
    open(box) {
        this.selected = box;
        this.actions[box.isFold ? 'unfold' : 'zoomTo'](box);
    }

    /**
     * Selects a box, scrolls to it and describes it.
     * @param {Box} box
     */
    select(box) {
        this.selected = box;
        this.pointer = null;
        this.byKeyboard = true;
        this.canvas.focus({preventScroll: true});
        this.scrollTo(box, 2);
    }

    /** @param {Box} box @param {number} rows How many rows must be seen, from its own on. */
    scrollTo(box, rows) {
        this.render();
        const top = this.space.getBoundingClientRect().top + box.row * ROW_PX;
        scrollBy(0, Math.min(0, top - byId('toolbar').offsetHeight) + Math.max(0, top + rows * ROW_PX - innerHeight));
        this.render();
    }

    /** @param {MouseEvent} event */
    boxUnder({clientX, clientY}) {
        const {left, top} = this.space.getBoundingClientRect();
        return boxAt(this.rows, clientX - left, clientY - top);
    }

    /** @param {Box} box */
    extentOf(box) {
        const width = this.space.clientWidth;
        const scale = width / this.zoom.bar.ticks;
        return box.row < this.zoom.row ? {x: 0, width} : {x: (box.start - this.zoom.start) * scale, width: box.bar.ticks * scale};
    }

    render() {
        const {top, width} = this.space.getBoundingClientRect();
        const lowest = Math.max((innerHeight - top) / ROW_PX, this.zoom.row, this.selected ? this.selected.row : 0);
        this.rows = this.root.bar.ticks > 0 ? layOut(this.zoom, width, lowest + ROWS_AHEAD) : [];
        // A graph that shrank while scrolled would move what the user has just clicked.
        const height = Math.max(this.rows.length * ROW_PX, scrollY > 0 ? Math.min(innerHeight - top, this.space.offsetHeight) : 0);
        this.space.style.minHeight = `${height}px`;
        this.canvas.style.height = `${Math.min(this.rows.length * ROW_PX, innerHeight)}px`;
        this.paint();
    }

    paint() {
        const {canvas, selected, pointer, zoom} = this;
        const {top, left, height} = canvas.getBoundingClientRect();
        const offset = Math.round(top - this.space.getBoundingClientRect().top);
        const context = contextOf(canvas);
        context.translate(0, -offset);
        const painter = new Painter(context, readPalette(zoom.bar.view.tree.profile.states), this.search);
        const firstRow = Math.floor(offset / ROW_PX);
        const end = Math.min(this.rows.length, (offset + height) / ROW_PX);
        for (let row = firstRow; row < end; row++) {
            for (const cell of this.rows[row])
                painter.draw(cell, row * ROW_PX, row < zoom.row);
        }
        if (selected)
            painter.outline(this.extentOf(selected), selected.row * ROW_PX, 2);

        const hovered = pointer && this.boxUnder(pointer);
        canvas.style.cursor = hovered ? 'pointer' : '';
        if (hovered) {
            painter.outline(this.extentOf(hovered), hovered.row * ROW_PX, 1);
            showBoxTooltip(hovered, zoom, pointer.clientX, pointer.clientY);
        } else if (selected && this.byKeyboard && selected.row < end && selected.row >= firstRow) {
            showBoxTooltip(selected, zoom, left + this.extentOf(selected).x, top - offset + (selected.row + 0.5) * ROW_PX);
        } else {
            hideTooltip();
        }
    }
}
