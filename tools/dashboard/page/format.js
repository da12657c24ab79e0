// Numbers and times in words. Times are seconds since the epoch.

export const now = () => Date.now() / 1000;

const whole = new Intl.NumberFormat('en', {maximumFractionDigits: 0});
const short = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const clockFormat = new Intl.DateTimeFormat('en-GB', {hour: '2-digit', minute: '2-digit', second: '2-digit'});
const dayFormat = new Intl.DateTimeFormat('en-GB', {weekday: 'short', day: 'numeric', month: 'short'});

/** @param {number} value */
export const figure = (value) => (Math.abs(value) >= 100 ? whole : short).format(value);

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * @param {number} count
 * @param {string} noun
 */
export const countOf = (count, noun) => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${figure(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(1000 * Math.max(0, seconds))} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  /** @type {[number, number, string, string]} */
  const [small, inLarge, largeName, smallName] =
    seconds < 600 ? [1, 60, 'min', 's'] : seconds < 86400 ? [60, 60, 'h', 'min'] : [3600, 24, 'd', 'h'];
  const count = Math.round(seconds / small);
  return [[Math.floor(count / inLarge), largeName], [count % inLarge, smallName]]
    .filter(([amount]) => amount).map((part) => part.join(' ')).join(' ');
}

/** @param {number} time */
export function relative(time) {
  const ahead = Math.round(time - now());
  if (Math.abs(ahead) < 2) return 'now';
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

/** @param {number} time */
export const clock = (time) => clockFormat.format(1000 * time);

/** @param {number} time */
export const minute = (time) => clock(time).slice(0, 5);

/** @param {number} time */
export const day = (time) => dayFormat.format(1000 * time);

/**
 * With its day, unless that is today.
 * @param {number} time
 */
export const moment = (time) => (day(time) === day(now()) ? clock(time) : `${day(time)}, ${minute(time)}`);

/** Puts n2 before n10. */
export const compareNames = new Intl.Collator('en', {numeric: true}).compare;

/**
 * @param {string[]} items
 * @param {number} most
 */
export function listSome(items, most = 4) {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}

/**
 * @param {string} text
 * @param {number} most
 */
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
