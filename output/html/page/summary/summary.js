// Puts the summary's sections together, and marks the rows that the view is narrowed to.
import {NO_DEBUG_DATA, ticksWithoutDebugData} from '../analysis/causes.js';
import {byId, element, refill} from '../dom.js';
import {fixedPercent, joined, percent} from '../words.js';
import {alertsSection, longWaitsSection} from './alerts.js';
import {causesSection, rootsSection} from './cause_rows.js';
import {changesSection} from './change_rows.js';
import {pausesSection, poolsSection} from './pool_rows.js';
import {latencySection, slowestSection} from './request_rows.js';

/** @typedef {import('./parts.js').SummaryParts} SummaryParts */

/** @param {SummaryParts} parts @param {import('../analysis/findings.js').Findings} findings */
function qualitySection(parts, {ticks, idleTicks, noStackTicks, busy, busyTicks, profile, selection}) {
    const whole = selection.isEverything ? 'all time' : 'the selected time';
    const noDebugData = ticksWithoutDebugData(busy, profile.stacks);
    const lines = [
        ticks > 0 && joined([`Of ${whole}, ${percent(ticks - noStackTicks, ticks)} has a stack, and ${percent(idleTicks, ticks)} is idle.`,
            profile.recording.hasFocus && `${percent(busyTicks, ticks - idleTicks)} of the busy time is in focus.`], ' '),
        noDebugData > 0 && noDebugData >= busyTicks / 100 && `${fixedPercent(noDebugData, busyTicks)} of ${selection.nameOfWhole(false)} ` +
            `ends in ${NO_DEBUG_DATA}, and may belong to methods inlined into the one shown.`,
    ];
    return parts.section('quality', 'Coverage', '', lines.flatMap(line => (line ? [element('p', 'remark quiet', line)] : [])));
}

/** @param {SummaryParts} parts @param {import('../model.js').Model} model */
export function showSummary(parts, model) {
    const {comparison} = model.profile;
    if (comparison) {
        byId('diff-text').hidden = !model.selection.isEverything || model.view.idle !== model.profile.written.comparison?.withIdle;
        refill(byId('summary'), changesSection(parts, comparison, model.offered(model.selection.samples)));
        return;
    }
    const {findings, narrowed} = model;
    const {latencies} = findings;
    const latency = latencySection(parts, latencies);
    const slowest = slowestSection(parts, model.slowest, latencies);
    const isServer = latencies.pools.some(pool => !pool.isBackground);
    refill(byId('summary'), [
        ...alertsSection(parts, findings),
        ...rootsSection(parts, narrowed),
        ...causesSection(parts, narrowed),
        ...isServer ? [...latency, ...slowest] : [],
        ...poolsSection(parts, findings),
        ...pausesSection(parts, findings),
        ...longWaitsSection(parts, findings),
        ...isServer ? [] : [...latency, ...slowest],
        ...qualitySection(parts, findings),
    ]);
}

/**
 * Whether following a row would change nothing.
 * @param {Partial<import('../view.js').View>} target @param {import('../view.js').View} view
 */
export function isAtTarget(target, view) {
    return Object.entries(target).every(([key, value]) =>
        JSON.stringify(value) === JSON.stringify(view[/** @type {keyof typeof view} */ (key)]));
}

/** @param {SummaryParts} parts @param {import('../view.js').View} view */
export function markRows(parts, view) {
    for (const row of document.querySelectorAll('button.row')) {
        const target = parts.targets.get(row);
        if (target)
            row.setAttribute('aria-pressed', String(isAtTarget(target, view)));
    }
}
