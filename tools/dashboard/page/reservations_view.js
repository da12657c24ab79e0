// The calendar of the account's reservations.
import {h} from './dom.js';
import {countOf, day, duration, figure, listSome, minute, now} from './format.js';
import {addressWith, badge, card, empty, stacked, table, whenLoaded} from './parts.js';
import {ask} from './server.js';

const daysShown = 7;
const rowHeight = 26;
const mostRowsInDay = 12;
const secondsForLabel = 8000;
const mostListed = 200;

/** @param {number} daysAhead */
function midnight(daysAhead) {
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysAhead).getTime() / 1000;
}

/** @param {Reservation} booking */
const hoursOf = ({start, end}) => `${minute(start)}–${minute(end)}`;

/**
 * @param {Reservation[]} bookings
 * @param {number} daysAhead
 */
function dayOf(bookings, daysAhead) {
  const [begin, end] = [midnight(daysAhead), midnight(daysAhead + 1)];
  const share = (/** @type {number} */ seconds) => `${100 * seconds / (end - begin)}%`;
  // A label may be longer than its booking. It then sticks out to the right or, late in the day, to the left.
  const spans = bookings.filter((booking) => booking.start < end && booking.end > begin).map((booking) => {
    const [left, right] = [Math.max(begin, booking.start), Math.min(end, booking.end)];
    const isLate = left + secondsForLabel > end;
    const from = isLate ? right - secondsForLabel : left;
    return {booking, left, right, isLate, from, to: Math.max(right, from + secondsForLabel)};
  });
  const {placed, rows} = stacked(spans, mostRowsInDay);
  return [
    h('div', {class: daysAhead === 0 ? 'today' : ''}, daysAhead === 0 ? 'Today' : day(begin)),
    h('div.lane.day', {style: {height: `${rows * rowHeight + 6}px`}},
      placed.map(({span: {booking, left, right, isLate}, row}) => h('span.booking', {
        class: `${booking.state} ${isLate ? 'late' : ''}`,
        title: `${booking.id}: ${countOf(booking.cpus, 'core')}, ${hoursOf(booking)}, ${booking.state}`,
        style: {left: share(left - begin), width: share(right - left), top: `${row * rowHeight + 4}px`},
      }, h('span', {}, h('b', {}, booking.id), ` ${countOf(booking.cpus, 'core')}`))),
      daysAhead === 0 && h('i.now', {title: 'Now', style: {left: share(now() - begin)}})),
  ];
}

/**
 * @param {Reservation[]} bookings
 * @param {number} week
 */
function calendar(bookings, week) {
  const link = (/** @type {number} */ to, /** @type {string} */ label) =>
    h('a', {href: addressWith({week: String(to)}), 'aria-current': to === week}, label);
  return card('Calendar',
    h('div.chooser', {}, link(week - 1, 'Earlier'), link(0, 'From today'), link(week + 1, 'Later')),
    h('div.lanes', {}, h('div'),
      h('div.axis', {}, Array.from({length: 8}, (_, index) =>
        h('span', {style: {left: `${12.5 * index}%`}}, `${String(3 * index).padStart(2, '0')}:00`))),
      Array.from({length: daysShown}, (_, index) => dayOf(bookings, daysShown * week + index))));
}

/** @param {Record<string, number>} nodes */
const placesOf = (nodes) => listSome(Object.entries(nodes).map(([name, cores]) => `${name} ×${cores}`), 3) || '–';

/** @param {Reservation[]} bookings */
function list(bookings) {
  const isPast = (/** @type {Reservation} */ booking) => booking.end < now();
  const sorted = [...bookings].sort((left, right) =>
    Number(isPast(left)) - Number(isPast(right)) || (left.start - right.start) * (isPast(left) ? -1 : 1));
  return card('Your reservations', bookings.length > mostListed && `${mostListed} of ${figure(bookings.length)}`,
    table(['Id', 'State', 'When', 'For', 'Cores>', 'Nodes~', 'Backups~', 'Price>', 'Paid>'],
      sorted.slice(0, mostListed).map((booking) => [
        h('b', {}, booking.id), badge(booking.state), `${day(booking.start)}, ${hoursOf(booking)}`,
        duration(booking.end - booking.start), figure(booking.cpus), placesOf(booking.nodes),
        placesOf(booking.backups), figure(booking.price), figure(booking.paid),
      ])));
}

/** @param {Record<string, string>} settings */
export function reservationsView({week}) {
  return whenLoaded(ask('reservations', {}, 3), (bookings) => (bookings.length === 0 ?
    empty('You have no reservations', 'Book cores ahead, and they appear in a calendar here.',
      'souk reserve --cpus 1 --start 18:00 --for 2h') :
    h('div.stack', {}, calendar(bookings, Math.trunc(Number(week) % 1000) || 0), list(bookings))));
}
