// What is said of the whole file, whatever is selected: when it was recorded, its notes, and its summary as text.
import {byId, element} from './dom.js';
import {counted, dateAndTime, duration, joined, shownName, visible} from './words.js';

const MOST_REASONS = 3;

/** @param {import('./data/written.js').Recording} recording */
function whenRecorded({startUnixMs, durationNs, gaps = []}) {
    const start = startUnixMs > 0 && `from ${dateAndTime(startUnixMs).slice(0, -4)} UTC`;
    return joined([joined([durationNs > 0 && duration(durationNs), start], ' '),
        gaps.length > 0 && `without ${counted(gaps.length, 'gap')}`]);
}

/** @param {string[]} lines Of the text summary. */
function showNotes(lines) {
    const notes = lines.filter(line => line.startsWith('note: ')).map(line => element('p', '', line.slice('note: '.length)));
    byId('notes').hidden = notes.length === 0;
    byId('notes').append(element('summary', '', `${counted(notes.length, 'note')} on the whole recording`), ...notes);
}

/** @param {import('./data/written.js').Written} written */
export function showHeading({recordings: [recording], comparison, summary}) {
    const when = comparison ? comparison.sides.map(side => shownName(side.name)).join(' → ') : whenRecorded(recording);
    const threads = recording.jvmThreads > 0 && `${recording.matchedThreads} of ${recording.jvmThreads} threads matched`;
    const lines = summary.trimEnd().split('\n');
    for (const part of document.querySelectorAll('.of-comparison'))
        part.toggleAttribute('hidden', !comparison);
    document.body.classList.toggle('compared', Boolean(comparison));
    byId('when').textContent = comparison ? when : joined([when, threads], ' · ');
    document.title = when ? `wallprof: ${when}` : 'wallprof';
    byId('text').textContent = lines.map(visible).join('\n');
    if (comparison)
        byId('diff-text').children[1].textContent = byId('text').textContent;
    else
        showNotes(lines);
    const reasons = comparison ? [] : recording.triggers;
    byId('reason').hidden = reasons.length === 0;
    byId('reason').append(...reasons.slice(0, MOST_REASONS)
        .map(reason => element('div', '', element('span', 'verdict', 'TRIGGER'), ` ${reason}`)),
    reasons.length > MOST_REASONS ? `and ${reasons.length - MOST_REASONS} more` : '');
}
