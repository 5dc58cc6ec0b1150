// Where boxes go, in CSS pixels from the graph's top left corner.

/** @typedef {import('./boxes.js').Box} Box */

/**
 * @typedef {object} Place
 * @property {Box} box
 * @property {number} x
 * @property {number} width
 * @property {Box[]} [crowd]  Siblings that are each too narrow to draw, and share this place. box is the widest.
 */

export const ROW_PX = 20;
const NARROWEST_PX = 1.5;

/**
 * The places of each row, left to right: the callers of zoom at full width, and then what it holds.
 * @param {Box} zoom @param {number} width @param {number} rowLimit
 */
export function layOut(zoom, width, rowLimit) {
    /** @type {Place[][]} */
    const rows = [];
    for (let box = /** @type {Box | null} */ (zoom); box; box = box.parent)
        rows.push([{box, x: 0, width}]);
    rows.reverse();
    const scale = width / zoom.bar.ticks;
    while (rows.length < rowLimit) {
        /** @type {Place[]} */
        const row = [];
        for (const above of rows[rows.length - 1]) {
            const children = above.crowd ? [] : above.box.children;
            for (const [i, box] of children.entries()) {
                const place = {box, x: (box.start - zoom.start) * scale, width: box.bar.ticks * scale};
                if (place.width < NARROWEST_PX) {
                    const last = children[children.length - 1];
                    row.push({...place, width: (last.start + last.bar.ticks - box.start) * scale, crowd: children.slice(i)});
                    break;
                }
                row.push(place);
            }
        }
        if (row.length === 0)
            break;
        rows.push(row);
    }
    return rows;
}

/** @param {Place[][]} rows @param {number} x @param {number} y */
export function boxAt(rows, x, y) {
    const place = (rows[Math.floor(y / ROW_PX)] || []).find(each => x >= each.x && x < each.x + each.width);
    if (!place || !place.crowd)
        return place ? place.box : null;
    const tick = place.box.start + (x - place.x) / place.width * place.crowd.reduce((sum, box) => sum + box.bar.ticks, 0);
    return place.crowd.find(box => tick < box.start + box.bar.ticks) || null;
}
