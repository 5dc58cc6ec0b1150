// The time axis of the chart and of the lanes, and the labels that are drawn over them.
import {elapsed} from '../words.js';

export const AXIS_PX = 17;
const TIME_LABEL_PX = 80;
const ROUND_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

/**
 * @param {CanvasRenderingContext2D} context @param {import('../theme.js').Palette} palette
 * @param {{left: number, width: number, top: number}} place @param {number} fromNs @param {number} toNs
 */
export function drawTimeAxis(context, palette, {left, width, top}, fromNs, toNs) {
    const [from, to] = [fromNs / 1e9, toNs / 1e9];
    const least = (to - from) * TIME_LABEL_PX / Math.max(width, 1);
    const step = ROUND_SECONDS.find(each => each >= least) || 86400 * Math.ceil(least / 86400);
    context.fillStyle = palette.quiet;
    for (let i = Math.ceil(from / step - 1e-9); i * step < to; i++) {
        const x = left + Math.round(width * (i * step - from) / (to - from));
        const label = elapsed(i * step * 1e9);
        context.fillRect(x, top, 1, 5);
        if (x + 4 + context.measureText(label).width <= left + width)
            context.fillText(label, x + 4, top + 13);
    }
}

/**
 * Text at the left edge, which stays readable over what was drawn there.
 * @param {CanvasRenderingContext2D} context @param {import('../theme.js').Palette} palette @param {string} text @param {number} top
 */
export function drawEdgeLabel(context, palette, text, top) {
    context.fillStyle = palette.panel;
    context.globalAlpha = 0.8;
    context.fillRect(0, top, context.measureText(text).width + 8, 13);
    context.fillStyle = palette.text;
    context.globalAlpha = 1;
    context.fillText(text, 4, top + 10);
}
