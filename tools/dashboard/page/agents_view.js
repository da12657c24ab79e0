// Agents' moves, as they happen.
import {h} from './dom.js';
import {clipped, clock, compareNames, countOf, figure, now} from './format.js';
import {grid} from './grid.js';
import {address, card, colourOf, empty, grouped, jobLink, nodeLink, note, swatch, table} from './parts.js';

const secondsMapped = 600;
const secondsFresh = 2;
const mostPlaces = 12;
const movesListed = 20;
const elsewhere = 'other places';
const map = {width: 580, labelWidth: 130, rowHeight: 56};

/** @type {Record<string, string>} */
const kinds = {task: 'task agent', request: 'job home', user: 'user agent', bank: 'bank'};

/** @param {string} kind */
const colourOfKind = (kind) => colourOf(Object.keys(kinds).indexOf(kind));

/** @param {Move[]} moves */
const totalOf = (moves) => moves.reduce((sum, move) => sum + move.count, 0);

/** @param {Move} move */
function jobOf(move) {
  if (move.job) return jobLink(move.job);
  return h('span.muted', {}, move.kind === 'bank' || !move.from ? '–' : 'not yours');
}

/** @param {Move} move */
function agentsOf(move) {
  const noun = kinds[move.kind] || move.kind;
  return [swatch(colourOfKind(move.kind)), move.count > 1 ? countOf(move.count, noun) : noun];
}

/** @param {Move} move */
const journeyOf = (move) => [move.from ? nodeLink(move.from) : 'various', ' → ', nodeLink(move.node)];

/**
 * Names nodes if there are few, else their clusters, and lumps together all but the busiest.
 * @param {Move[]} moves
 * @param {(move: Move) => string} nodeOf
 * @returns {{places: string[], placeOf: (move: Move) => string}}
 */
function placesIn(moves, nodeOf) {
  const hasMany = new Set(moves.map(nodeOf)).size > mostPlaces && grid.clusters.size > 2;
  const nameOf = (/** @type {Move} */ move) => {
    const node = grid.nodes.get(nodeOf(move));
    return (hasMany ? node && node.cluster : nodeOf(move)) || elsewhere;
  };
  const busiest = grouped(moves, nameOf).sort((left, right) => totalOf(right[1]) - totalOf(left[1]))
    .map(([name]) => name).filter((name) => name !== elsewhere).slice(0, mostPlaces).sort(compareNames);
  const placeOf = (/** @type {Move} */ move) => (busiest.includes(nameOf(move)) ? nameOf(move) : elsewhere);
  return {places: moves.some((move) => placeOf(move) === elsewhere) ? [...busiest, elsewhere] : busiest, placeOf};
}

/** @param {Move[]} moves */
function flowMap(moves) {
  const from = placesIn(moves, (move) => move.from);
  const to = placesIn(moves, (move) => move.node);
  const height = map.rowHeight * Math.max(5, from.places.length, to.places.length);
  const [left, right] = [map.labelWidth, map.width - map.labelWidth];
  const yOf = (/** @type {string[]} */ places, /** @type {string} */ place) =>
    height * (places.indexOf(place) + 0.5) / places.length;
  const flows = grouped(moves, (move) => `${from.placeOf(move)} ${to.placeOf(move)} ${move.kind}`);
  const widest = Math.max(8, ...flows.map(([, flow]) => totalOf(flow)));
  const curves = flows.map(([key, flow]) => {
    const last = flow[flow.length - 1];
    const [start, end] = [yOf(from.places, from.placeOf(last)), yOf(to.places, to.placeOf(last))];
    // Kinds that make the same journey would otherwise hide each other.
    const bow = 14 * Object.keys(kinds).indexOf(last.kind);
    return h('path.flow', {
      key, class: now() - last.time < secondsFresh ? 'fresh' : '', stroke: colourOfKind(last.kind),
      d: `M${left},${start} C${map.width / 2},${start + bow} ${map.width / 2},${end + bow} ${right},${end}`,
      'stroke-width': 1 + (flows.length > mostPlaces ? 4 : 12) * totalOf(flow) / widest,
    }, h('title', {}, `${from.placeOf(last)} → ${to.placeOf(last)}: ${countOf(totalOf(flow), 'move')}`));
  });
  const ends = [{...from, x: left, side: -1}, {...to, x: right, side: 1}].map(({places, placeOf, x, side}) =>
    places.map((place) => h('g', {transform: `translate(${x} ${yOf(places, place)})`},
      h('rect', {x: -3, y: -14, width: 6, height: 28, rx: 3}),
      h('g', {'text-anchor': side < 0 ? 'end' : 'start'},
        h('text', {x: 12 * side, y: -2}, clipped(place, 15)),
        h('text.muted', {x: 12 * side, y: 13},
          `${figure(totalOf(moves.filter((move) => placeOf(move) === place)))} ${side < 0 ? 'left' : 'came'}`)))));
  return h('svg.map', {viewBox: `0 0 ${map.width} ${height}`, role: 'img', 'aria-label': 'Moves between places'},
    curves, ends);
}

export function latestMoves() {
  const moves = grid.moves.slice(-5).reverse();
  return card('Latest moves', moves.length > 0 && h('a', {href: address('agents')}, 'All moves'),
    moves.length === 0 ? note('Agents appear here as they travel between nodes.') :
      table(['Time', 'Journey~', 'Job>'], moves.map((move) => [
        h('span.muted', {}, clock(move.time)), [swatch(colourOfKind(move.kind)), journeyOf(move)], jobOf(move),
      ])));
}

export function agentsView() {
  if (grid.moves.length === 0) {
    return empty('No agent has moved yet', grid.nodes.size > 1 ?
      'A job sends task agents to the nodes where its tasks are to run. Submit one, and watch them go.' :
      'Agents travel between nodes, and this grid has one. Try several on this machine, and give them work.',
    `${grid.nodes.size > 1 ? '' : 'souk down && souk up --nodes 3\n'}souk submit --array 1-100 -- sleep 1`);
  }
  const recent = grid.moves.filter((move) => move.time > now() - secondsMapped);
  const key = h('div.legend', {}, Object.entries(kinds).map(([kind, noun]) =>
    h('span', {}, swatch(colourOfKind(kind)), noun)));
  return h('div.columns.even', {},
    h('div', {}, card('Where agents go', recent.length > 0 && `since ${clock(recent[0].time)}`,
      recent.length > 0 ? [flowMap(recent), key] : note('None has moved in the last ten minutes.'))),
    h('div', {}, card('Latest moves', null,
      table(['Time', 'Agent', 'Journey~', 'Job>'], grid.moves.slice(-movesListed).reverse().map((move) =>
        [h('span.muted', {}, clock(move.time)), agentsOf(move), journeyOf(move), jobOf(move)])))));
}
