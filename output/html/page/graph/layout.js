// Where boxes go, in CSS pixels from the graph's top left corner.

/** @typedef {import('./boxes.js').Box} Box */

/**
 * @typedef {object} Cell
 * @property {Box} box
 * @property {number} x
 * @property {number} width
 * @property {Box[]} [narrowBoxes]  Siblings that are each too narrow to draw, and share this cell. `box` is the widest.
 */

export const ROW_PX = 20;
const NARROWEST_PX = 1.5;

/**
 * The cells of each row, left to right. The zoomed box and its ancestors have the full width; its descendants follow.
 * @param {Box} zoom @param {number} width @param {number} rowLimit
 */
export function layOut(zoom, width, rowLimit) {
    /** @type {Cell[][]} */
    const rows = [];
    for (let box = /** @type {Box | null} */ (zoom); box; box = box.parent)
        rows.push([{box, x: 0, width}]);
    rows.reverse();
    const scale = width / zoom.bar.ticks;
    while (rows.length < rowLimit) {
        /** @type {Cell[]} */
        const row = [];
        for (const above of rows[rows.length - 1]) {
            const children = above.narrowBoxes ? [] : above.box.children;
            for (const [i, box] of children.entries()) {
                const cell = {box, x: (box.start - zoom.start) * scale, width: box.bar.ticks * scale};
                if (cell.width < NARROWEST_PX) {
                    const last = children[children.length - 1];
                    row.push({...cell, width: (last.start + last.bar.ticks - box.start) * scale, narrowBoxes: children.slice(i)});
                    break;
                }
                row.push(cell);
            }
        }
        if (row.length === 0)
            break;
        rows.push(row);
    }
    return rows;
}

/** @param {Cell[][]} rows @param {number} x @param {number} y */
export function boxAt(rows, x, y) {
    const cell = (rows[Math.floor(y / ROW_PX)] || []).find(each => x >= each.x && x < each.x + each.width);
    if (!cell || !cell.narrowBoxes)
        return cell ? cell.box : null;
    const tick = cell.box.start + (x - cell.x) / cell.width * cell.narrowBoxes.reduce((sum, box) => sum + box.bar.ticks, 0);
    return cell.narrowBoxes.find(box => tick < box.start + box.bar.ticks) || null;
}
