// What grew and what shrank in a comparison, by cause. As analysis/diff.c.
import {findCauses} from '../analysis/causes.js';
import {element} from '../dom.js';
import {ticksOf} from '../lists.js';
import {counted} from '../words.js';
import {rowIds} from './row.js';
import {siteText} from './site_text.js';

const USUAL_CHANGES = 8;

/**
 * @param {import('./parts.js').SummaryParts} parts @param {import('../data/comparison.js').Comparison} comparison
 * @param {import('../data/profile.js').Sample[]} samples
 */
export function changesSection(parts, comparison, samples) {
    const sidesOf = (/** @type {typeof samples} */ some) => [0, 1].map(side => ticksOf(some.filter(({labels}) => labels.side === side)));
    const figuresOf = (/** @type {number[]} */ sides) =>
        parts.figures(...sides.map(side => comparison.amount(side)), comparison.fullChange(sides));
    const changes = findCauses(samples).map(cause => ({...cause, sides: sidesOf(cause.samples)}))
        .sort((a, b) => Math.abs(b.sides[1] - b.sides[0]) - Math.abs(a.sides[1] - a.sides[0]));
    const rows = parts.list('changes', changes, USUAL_CHANGES,
        ({key, sides}) => [parts.link('change', {row: rowIds.cause(key)}, ...figuresOf(sides),
            element('span', '', parts.state(key.state), parts.words('where', siteText(key.site, key.lock))))],
        rest => [...figuresOf(sidesOf(rest.flatMap(cause => cause.samples))), element('span', '', counted(rest.length, 'other cause'))],
        'change');
    return parts.section('causes', 'Changes', `(${comparison.unitText})`,
        [parts.columns('change', ...parts.figures('before', 'after', 'change'), element('span', '', 'state and place')), ...rows]);
}
