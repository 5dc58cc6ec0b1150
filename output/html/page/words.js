// Formats names and numbers for display.

const LONGEST_NAME = 600;
/** Control characters, and the characters that break a line or reorder the text around them. */
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {string} text */
export function visible(text) {
    return text.replace(UNSEEN, character => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * The start of a text, with no half of a surrogate pair at its end.
 * @param {string} text @param {number} length
 */
export function clipped(text, length) {
    return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** @param {string} name */
export function shownName(name) {
    return name === '' ? '(no name)' : visible(clipped(name, LONGEST_NAME));
}

/**
 * "java.util.HashMap.get" as its package, "java.util.", and the rest.
 * @param {string} name
 */
export function splitPackage(name) {
    const [prefix] = /^(?:[a-z_][\w$]*\.)+(?=[^.]+\.[^.])/.exec(name) || [''];
    return [prefix, name.slice(prefix.length)];
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
    const share = whole > 0 ? 100 * part / whole : 0;
    if (share > 0 && share < 0.1)
        return '<0.1%';
    return share > 99.9 && share < 100 ? '>99.9%' : `${Number(share.toFixed(1))}%`;
}

/** @param {number} ns @returns {[string, number]} The unit's name, and its length in ns. */
function timeUnitFor(ns) {
    if (ns >= 7200e9)
        return ['h', 3600e9];
    if (ns >= 600e9)
        return ['min', 60e9];
    if (ns >= 1e9)
        return ['s', 1e9];
    return ns > 0 && ns < 1e5 ? ['µs', 1e3] : ['ms', 1e6];
}

/** @param {number} ns */
export function duration(ns) {
    const [unit, size] = timeUnitFor(ns);
    const value = ns / size;
    return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${unit}`;
}

/**
 * The time since a recording's start, to the millisecond: "4.5 s", "2 min 30 s".
 * @param {number} ns
 */
export function elapsed(ns) {
    const ms = Math.round(ns / 1e6);
    const parts = {h: Math.floor(ms / 3600e3), min: Math.floor(ms / 60e3) % 60, s: ms % 60e3 / 1e3};
    return Object.entries(parts).filter(([, count]) => count > 0).map(([unit, count]) => `${count} ${unit}`).join(' ') || '0 s';
}

/**
 * "14:05:09.300". All clock times are in UTC, as in the text summary, so that a link shows everyone the same.
 * @param {number} unixMs
 */
export function clockTime(unixMs) {
    return dateAndTime(unixMs).slice(-12);
}

/** @param {number} unixMs @returns {string} "2023-11-14 22:13:20.000", or "" for no valid time. */
export function dateAndTime(unixMs) {
    return (new Date(Math.round(unixMs)).toJSON() || '').replace('T', ' ').replace('Z', '');
}

/**
 * As number_text_of: an amount that would round to 0 is "<0.1".
 * @param {number} value @param {number} decimals
 */
export function fixed(value, decimals) {
    const rounded = Math.floor(value * 10 ** decimals + 0.5);
    const isTiny = rounded === 0 && value > 0;
    return `${isTiny ? '<' : ''}${((isTiny ? 1 : rounded) / 10 ** decimals).toFixed(decimals)}`;
}

/** @param {number} part @param {number} whole */
export function fixedPercent(part, whole, decimals = 0) {
    return `${fixed(100 * part / whole, decimals)}%`;
}

/** @param {number} value With one decimal while it is small. */
export function amount(value) {
    return fixed(value, value > 0 && value < 9.95 ? 1 : 0);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {unknown[]} parts @returns {string} Those that are not empty or false. */
export function joined(parts, separator = ', ') {
    return parts.filter(Boolean).join(separator);
}

/** @param {number} threads */
export function threadCount(threads) {
    if (threads >= 1 || threads === 0)
        return threads.toFixed(1);
    return threads < 0.01 ? '<0.01' : threads.toFixed(2);
}

/**
 * "12 s · 1.5 threads on average"
 * @param {number} ticks @param {import('./data/selection.js').Selection} selection
 */
export function timeAndThreads(ticks, {profile: {intervalNs}, durationNs}) {
    const time = duration(ticks * intervalNs);
    return durationNs > 0 ? `${time} · ${threadCount(ticks * intervalNs / durationNs)} threads on average` : time;
}

/**
 * "2 s to 4.5 s"
 * @param {import('./data/profile.js').Profile} profile @param {import('./data/figures.js').TickRange} ticks
 */
export function rangeText({intervalNs}, {first, end}) {
    return `${elapsed(first * intervalNs)} to ${elapsed(end * intervalNs)}`;
}

/**
 * "14:05:09.300 to 14:05:11.800 UTC", or "". A range that ends at a gap ends before it.
 * @param {import('./data/profile.js').Profile} profile @param {import('./data/figures.js').TickRange} ticks
 */
export function clockRangeText(profile, {first, end}) {
    const [from, to] = [profile.unixMsOf(first), profile.unixMsOf(end - 1) + profile.intervalNs / 1e6];
    return from > 0 ? `${clockTime(from)} to ${clockTime(to)} UTC` : '';
}

/**
 * "12.3 s (14:03:32.3 UTC)"
 * @param {import('./data/profile.js').Profile} profile @param {number} tick
 */
export function momentText(profile, tick) {
    const unixMs = profile.unixMsOf(tick);
    const offset = tick < 0 ? `${elapsed(-tick * profile.intervalNs)} before the start` : elapsed(tick * profile.intervalNs);
    return offset + (unixMs > 0 ? ` (${clockTime(unixMs).slice(0, -2)} UTC)` : '');
}
