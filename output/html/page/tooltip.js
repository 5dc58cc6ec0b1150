// The tooltip that the graph, the timeline and the histogram share.
import {byId} from './dom.js';

/**
 * Shows the tooltip beside a point, and keeps it inside the browser window.
 * @param {HTMLElement[]} lines @param {number} x @param {number} y
 */
export function showTooltipAt(lines, x, y) {
    const gap = 14;
    const tooltip = byId('tooltip');
    tooltip.replaceChildren(...lines);
    tooltip.hidden = false;
    const {clientWidth, clientHeight} = document.documentElement;
    const {offsetWidth, offsetHeight} = tooltip;
    tooltip.style.left = `${Math.max(0, Math.min(x + gap, clientWidth - offsetWidth - gap))}px`;
    tooltip.style.top = `${y + gap + offsetHeight <= clientHeight ? y + gap : Math.max(0, y - gap - offsetHeight)}px`;
}

export function hideTooltip() {
    byId('tooltip').hidden = true;
}
