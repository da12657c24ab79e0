// A workflow's steps from left to right, each after those that it waits for.
import {h} from './dom.js';
import {clipped, figure} from './format.js';
import {colourOf, grouped, note} from './parts.js';

const box = {width: 168, height: 58, gapAcross: 48, gapDown: 16, margin: 12};
/** A wide graph shrinks to this, and then scrolls. */
const smallestScale = 0.8;
const mostHeightCentred = 500;

/**
 * Room in a column, for a step or for the arrows of one step that pass through.
 * @typedef {{column: number, height: number, sources: Place[], x: number, y: number}} Place
 */

/** @param {Step} step */
const awaitedBy = (step) => [...new Set([...step.reads, ...step.needs])];

/** @param {Place} place */
const middleOf = (place) => place.y + place.height / 2;

/**
 * Each step's places: its own, and then one in each column that its arrows cross.
 * @param {Step[]} steps Each waits only for earlier ones.
 */
function trailsOf(steps) {
  /** @type {Place[][]} */
  const trails = [];
  for (const step of steps) {
    const column = Math.max(-1, ...awaitedBy(step).map((source) => trails[source][0].column)) + 1;
    const sources = awaitedBy(step).map((source) => {
      const trail = trails[source];
      for (let next = trail[0].column + trail.length; next < column; next += 1) {
        trail.push({column: next, height: 0, sources: trail.slice(-1), x: 0, y: 0});
      }
      return trail[column - 1 - trail[0].column];
    });
    trails.push([{column, height: box.height, sources, x: 0, y: 0}]);
  }
  return trails;
}

/**
 * Orders each column by where its sources lie, so that few arrows cross. Returns the size of it all.
 * @param {Place[]} places
 */
function arrange(places) {
  const columns = grouped(places, (place) => String(place.column)).map(([, column]) => column)
    .sort((left, right) => left[0].column - right[0].column);
  const heights = columns.map((column) => column.reduce((sum, place) => sum + place.height + box.gapDown, 0));
  const height = Math.max(...heights);
  const pull = (/** @type {Place} */ {sources}) =>
    sources.reduce((sum, source) => sum + middleOf(source) / sources.length, 0);
  columns.forEach((column, index) => {
    // A tall graph scrolls, and must not begin with a blank.
    let y = box.gapDown / 2 + (height > mostHeightCentred ? 0 : (height - heights[index]) / 2);
    for (const place of column.sort((left, right) => pull(left) - pull(right))) {
      Object.assign(place, {x: 1 + index * (box.width + box.gapAcross), y});
      y += place.height + box.gapDown;
    }
  });
  return {width: columns.length * (box.width + box.gapAcross) - box.gapAcross + 2, height};
}

/**
 * From the right of the source that it comes from, by way of the places kept for it.
 * @param {Place[]} trail
 * @param {Place} target
 */
function pathTo(trail, target) {
  const stops = [...trail.slice(0, target.column - trail[0].column), target];
  return stops.map((place, index) => {
    if (index === 0) return `M${place.x + box.width},${middleOf(place)}`;
    const [bend, y] = [place.x - box.gapAcross / 2, middleOf(place)];
    return `C${bend},${middleOf(stops[index - 1])} ${bend},${y} ${place.x - 6},${y}` +
      (place === target ? '' : ` H${place.x + box.width}`);
  }).join(' ');
}

/** @param {Counts} tasks */
function stateOf(tasks) {
  if (tasks.failed > 0) return 'failed';
  if (tasks.running > 0) return 'running';
  if (tasks.cancelled > 0) return 'cancelled';
  return tasks.done === tasks.total ? 'done' : 'queued';
}

/**
 * @param {Step} step
 * @param {number} position
 * @param {{x: number, y: number}} place
 */
function stepBox({name, tasks}, position, {x, y}) {
  const state = stateOf(tasks);
  const inner = box.width - 2 * box.margin;
  const counts = `${figure(tasks.done)} / ${figure(tasks.total)}`;
  let filled = 0;
  const shares = /** @type {const} */ (['done', 'failed', 'running']).map((part) => {
    const width = inner * tasks[part] / tasks.total;
    filled += width;
    return h('rect.share', {class: part, x: box.margin + filled - width, y: 45, width, height: 5});
  });
  return h('g.step', {class: state, transform: `translate(${x} ${y})`}, h('title', {}, name),
    h('rect.frame', {width: box.width, height: box.height, rx: 8}),
    h('rect', {x: box.margin, y: 11, width: 10, height: 10, rx: 3, fill: colourOf(position)}),
    h('text.name', {x: box.margin + 16, y: 21}, clipped(name, 15)),
    h('text.muted', {x: box.margin, y: 38}, counts),
    h('text.muted', {x: box.width - box.margin, y: 38, 'text-anchor': 'end'}, state),
    h('rect.share', {x: box.margin, y: 45, width: inner, height: 5}), shares);
}

/** @param {Answers['course']} course */
export function workflowGraph({steps, all_steps: allSteps}) {
  const trails = trailsOf(steps);
  const {width, height} = arrange(trails.flat());
  const arrows = steps.map((step, position) => {
    const [target] = trails[position];
    return [
      awaitedBy(step).map((source) =>
        h('path.arrow', {class: step.reads.includes(source) ? '' : 'dashed', d: pathTo(trails[source], target)})),
      target.sources.length > 0 && h('path.head', {d: `M${target.x},${middleOf(target)} l-7,-4 v8 z`}),
    ];
  });
  return [
    h('div.scrolls.graph', {}, h('svg', {
      viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'The steps of the workflow',
      style: {'max-width': `${width}px`, 'min-width': `${smallestScale * width}px`},
    }, arrows, steps.map((step, position) => stepBox(step, position, trails[position][0])))),
    allSteps > steps.length && note(`The first ${steps.length} of ${figure(allSteps)} steps.`),
  ];
}
