// The latency of each pool and endpoint, and the slowest requests.
import {detailsOfCause, findCauses} from '../analysis/causes.js';
import {isBusy} from '../data/profile.js';
import {element} from '../dom.js';
import {ticksOf} from '../lists.js';
import {amount, counted, elapsed, fixedPercent, joined, shownName} from '../words.js';
import {lengthText, whereText} from './site_text.js';

/** @typedef {import('../analysis/latencies.js').Latency} Latency */
/** @typedef {import('../analysis/slowest.js').JoinedRequest} JoinedRequest */
/** @typedef {import('./parts.js').SummaryParts} SummaryParts */

const USUAL_LATENCIES = 5;
const USUAL_REQUESTS = 4;
/** @type {Record<string, string>} */
const BOUNDARY_NOUNS = {http: 'requests', task: 'tasks', thread: 'threads', idle: 'busy stretches', trace: 'traces'};

/** @param {Latency} latency @returns {string} As "GET /orders" or "the tasks of mail-*". */
export function nameOfLatency({group, pool, endpoint}) {
    if (endpoint !== '')
        return shownName(endpoint);
    return `the ${BOUNDARY_NOUNS[group.boundary]} of ${shownName(pool)}${group.endpoint === null ? '' : ' without an endpoint'}`;
}

/** @param {SummaryParts} parts @param {Latency} latency */
function latencyRow(parts, latency) {
    const {group, endpoint, missesShort, isEstimate} = latency;
    const isEndpoint = group.endpoint !== null;
    const notes = joined([!isEndpoint && BOUNDARY_NOUNS[group.boundary], !isEndpoint && endpoint !== '' && shownName(endpoint),
        latency.open > 0 && `${Math.round(latency.open)} not ended`]);
    const rate = `${missesShort ? '≥' : ''}${isEstimate && !missesShort ? '~' : ''}${amount(latency.perS)}`;
    return parts.link(isEndpoint ? 'latency endpoint' : 'latency', {endpoint: latency.id},
        ...parts.figures(rate.replace(/^[≥~]</, '<'), ...[0.5, 0.99, 1].map(share => lengthText(latency.percentile(share), parts.timeOf))),
        element('span', '', parts.words('where', isEndpoint ? shownName(endpoint || '(no endpoint)') : shownName(latency.pool)),
            parts.words('quiet', ` ${notes}`)));
}

/** @param {SummaryParts} parts @param {import('../analysis/latencies.js').Latencies} latencies */
export function latencySection(parts, {all}) {
    const listed = all.filter(latency => latency.count > 0);
    const usual = Math.min(listed.filter(latency => !latency.isBackground).length, USUAL_LATENCIES);
    const rows = parts.list('latencies', listed, usual, latency => [latencyRow(parts, latency)],
        rest => [`${rest.length} ${usual > 0 ? 'more' : 'kinds of background task'}`]);
    const columns = parts.columns('latency', ...parts.figures('per s', 'median', 'p99', 'longest'),
        element('span', '', 'pool or endpoint'));
    return parts.section('latency', 'Latency', '', rows.length > 1 || usual > 0 || listed.length === 1 ? [columns, ...rows] : rows);
}

/** @param {JoinedRequest} request */
export function nameOfRequest({lead}) {
    return shownName(lead.endpoint || lead.written.thread || lead.profile.names[lead.pool]);
}

/** @param {SummaryParts} parts @param {JoinedRequest} request */
function requestRow(parts, request) {
    const {profile} = parts;
    const steps = request.parts.flatMap(part => part.steps);
    const [cause] = findCauses(steps.filter(isBusy));
    const where = cause && whereText(detailsOfCause(cause, profile), profile.states);
    const at = request.firstTick < 0 ? 'before' : elapsed(request.firstTick * profile.intervalNs);
    return parts.link('request', {request: String(request.lead.id), row: ''},
        ...parts.figures(lengthText(request.length, parts.timeOf), at),
        element('span', '', parts.words('where', nameOfRequest(request)), ' ',
            parts.words('quiet', cause ? `${fixedPercent(cause.ticks, ticksOf(steps))} of it in ${where}` : '')));
}

/** @param {SummaryParts} parts @param {JoinedRequest[]} requests @param {import('../analysis/latencies.js').Latencies} latencies */
export function slowestSection(parts, requests, latencies) {
    const rows = parts.list('requests', requests, USUAL_REQUESTS, request => [requestRow(parts, request)],
        rest => [counted(rest.length, 'other request')]);
    const dropped = Math.round(latencies.seen - latencies.requests.length);
    return parts.section('slowest', 'Slowest requests', dropped > 0 ? `(${dropped} others were counted, but not kept)` : '',
        rows.length > 0 ? [parts.columns('request', ...parts.figures('took', 'began'), element('span', '', 'request')), ...rows] : []);
}
