// One request: who ran it, and the places where it was, in order.
import {isBusy} from '../data/profile.js';
import {REQUEST_FLAG} from '../data/written.js';
import {byId, element, makeButton, refill} from '../dom.js';
import {ticksOf} from '../lists.js';
import {counted, joined, momentText, shownName} from '../words.js';
import {detailRow, hopDetails} from './cause_rows.js';
import {nameOfRequest} from './request_rows.js';
import {rowIds} from './row.js';
import {lengthText, peerText, siteText} from './site_text.js';

/** @typedef {import('../analysis/slowest.js').JoinedRequest} JoinedRequest */
/** @typedef {import('../data/requests.js').Step} Step */
/** @typedef {import('./parts.js').SummaryParts} SummaryParts */
/** @typedef {{first: number, ticks: number, samples: Step[], thread: string, gap?: string}} Stretch  Steps with one cause and peer. */

const USUAL_STRETCHES = 8;

/** @param {JoinedRequest} request @returns {Stretch[]} */
function stretchesOf({parts, firstTick}) {
    /** @type {Stretch[]} */
    const stretches = [];
    let end = firstTick;
    for (const part of parts) {
        const thread = part.written.thread || '';
        const seenFrom = part.steps[0].when.first;
        if (part.firstTick > end)
            stretches.push({first: end, ticks: part.firstTick - end, samples: [], thread: '', gap: 'on no sampled thread'});
        if (seenFrom > part.firstTick)
            stretches.push({first: part.firstTick, ticks: seenFrom - part.firstTick, samples: [], thread, gap: 'before the recording'});
        for (const [i, step] of part.steps.entries()) {
            const before = part.steps[i - 1];
            if (!before || before.place.cause !== step.place.cause || before.labels.peer !== step.labels.peer)
                stretches.push({first: step.when.first, ticks: 0, samples: [], thread});
            stretches[stretches.length - 1].samples.push(step);
            stretches[stretches.length - 1].ticks += step.ticks;
        }
        end = Math.max(end, part.endTick);
    }
    return stretches;
}

/** @param {SummaryParts} parts @param {JoinedRequest} request @param {Stretch} stretch */
function stretchBar({profile}, request, {first, ticks, samples}) {
    const bar = element('span', 'stretch');
    bar.style.left = `${100 * (first - request.firstTick) / request.ticks}%`;
    bar.style.width = `${100 * ticks / request.ticks}%`;
    bar.style.background = `var(--state-${samples.length > 0 ? profile.states[samples[0].labels.state] : 'unknown'})`;
    return bar;
}

/**
 * @param {SummaryParts} parts @param {import('../analysis/findings.js').CauseFindings} findings @param {JoinedRequest} request
 * @param {Stretch} stretch
 */
function stretchRows(parts, findings, request, stretch) {
    const {samples, ticks, gap} = stretch;
    const figures = [...parts.figures(`+${parts.timeOf(stretch.first - request.firstTick)}`, parts.timeOf(ticks)),
        element('span', 'track', stretchBar(parts, request, stretch))];
    if (gap || !samples[0].hasStack)
        return [element('div', 'row step', ...figures,
            element('span', 'quiet', gap || (samples[0].labels.idle ? 'idle' : 'out of focus')))];
    const [{place: {cause, site}, labels: {peer}}] = samples;
    const id = rowIds.cause(cause);
    const context = {request: String(request.lead.id)};
    const shown = samples.every(step => step.place.site === site) ? site : cause.site;
    const where = siteText(shown, cause.lock) + peerText(shown, peer === undefined ? null : parts.profile.names[peer]);
    const thread = request.parts.length > 1 ? parts.words('quiet', ` [${shownName(stretch.thread)}]`) : '';
    return [parts.link('step', {...context, row: id}, ...figures,
        element('span', '', parts.state(cause.state), parts.words('where', where), thread)),
    ...hopDetails(findings, {samples: samples.filter(isBusy), ticks}, id, 0, ticks)
        .map(detail => detailRow(parts, detail, ticks, context))];
}

/** @param {JoinedRequest} request */
function requestFacts({lead, parts, firstTick}) {
    const {thread, traceId, spanId, context = ''} = lead.written;
    return joined([`began at ${momentText(lead.profile, firstTick)}${lead.mayBeOlder ? ' or earlier' : ''}`,
        parts.some(part => part.isOpen) && 'had not ended', thread && `thread ${shownName(thread)}`, traceId && `trace ${traceId}`,
        spanId && `span ${spanId}`, ...context.split('\n'),
        parts.some(part => part.written.flags & REQUEST_FLAG.coarse) && 'short steps are merged, so their order is not exact'], ' · ');
}

/** @param {SummaryParts} parts @param {import('../analysis/findings.js').CauseFindings} findings @param {JoinedRequest | null} request */
export function showSequence(parts, findings, request) {
    byId('sequence').hidden = !request;
    if (!request) {
        refill(byId('sequence'), []);
        return;
    }
    const stretches = stretchesOf(request);
    const longest = [...stretches].sort((a, b) => b.ticks - a.ticks);
    const id = `steps of ${request.lead.id}`;
    const limit = parts.limits.get(id) || USUAL_STRETCHES;
    const listed = parts.list(id, longest, USUAL_STRETCHES, () => [],
        rest => [`${counted(rest.length, 'shorter step')} in between, of ${parts.timeOf(ticksOf(rest))} in all`]);
    const shown = listed.length > 0 ? longest.slice(0, limit) : longest;
    refill(byId('sequence'), [
        element('h2', '', `${nameOfRequest(request)} took ${lengthText(request.length, parts.timeOf)}`,
            makeButton('', () => parts.follow({request: '', row: ''}), 'Close')),
        element('p', 'remark quiet', requestFacts(request)),
        element('div', 'track whole', ...stretches.map(stretch => stretchBar(parts, request, stretch))),
        ...stretches.filter(stretch => shown.includes(stretch)).flatMap(stretch => stretchRows(parts, findings, request, stretch)),
        ...listed,
    ]);
}
