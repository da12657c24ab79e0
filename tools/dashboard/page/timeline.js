// When and where a job's tasks ran.
import {h} from './dom.js';
import {compareNames, duration, figure, moment, now} from './format.js';
import {card, chooser, colourOf, grouped, nodeLink, note, stacked, swatch} from './parts.js';

const mostLanes = 24;
const mostRowsInLane = 24;
const stepsInKey = 16;
/** In seconds. */
const tickLengths = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
  21600, 43200, 86400, 604800];

/**
 * @param {Answers['course']} course
 * @param {Run} run
 */
function describe({steps, workflow}, run) {
  const name = workflow ? `${steps[run.step].name}:${run.number}` : `task ${run.number}`;
  const length = run.finished ? `, after ${duration(run.finished - run.started)}` : '';
  return `${name} on ${run.node}: ${run.state}${length}\nstarted ${moment(run.started)}`;
}

/** @param {number} span */
function axis(span) {
  const tick = tickLengths.find((length) => span / length <= 8) || span / 4;
  return Array.from({length: Math.floor(0.95 * span / tick) + 1}, (_, index) =>
    h('span', {style: {left: `${100 * index * tick / span}%`}}, index > 0 ? duration(index * tick) : '0'));
}

/** @param {Answers['course']} course */
function key({steps, workflow, runs}) {
  return h('div.legend', {},
    workflow && steps.slice(0, stepsInKey).map((step, position) =>
      h('span', {}, swatch(colourOf(position)), step.name)),
    runs.some((run) => run.state === 'failed') && h('span', {}, swatch('var(--bad)'), 'failed'),
    runs.some((run) => !run.finished) && h('span', {}, h('i.swatch.run.running'), 'running'));
}

/**
 * @param {Answers['course']} course
 * @param {string | undefined} chosen Whether lanes are by node or by step.
 */
export function timeline(course, chosen) {
  const {runs, steps} = course;
  if (runs.length === 0) return card('Timeline', null, note('No task has started.'));
  const by = chosen || (new Set(runs.map((run) => run.node)).size > mostLanes ? 'step' : 'node');
  const spans = runs.map((run) => ({run, from: run.started, to: run.finished || Math.max(run.started, now())}));
  const begin = Math.min(...spans.map(({from}) => from));
  const length = Math.max(0.001, Math.max(...spans.map(({to}) => to)) - begin);
  const groups = grouped(spans, ({run}) => (by === 'node' ? run.node : steps[run.step].name));
  if (by === 'node') groups.sort(([left], [right]) => compareNames(left, right));
  const lanes = groups.map(([name, group]) => ({name, ...stacked(group, mostRowsInLane)}));
  const rowHeight = Math.max(4, Math.min(22, Math.floor(360 / lanes.reduce((sum, lane) => sum + lane.rows, 0))));
  const laneOf = (/** @type {typeof lanes[0]} */ {name, placed, rows}) => [
    h('div.long', {}, by === 'node' ? nodeLink(name) : name),
    h('div.lane', {style: {height: `${rows * rowHeight - 1}px`}}, placed.map(({span: {run, from, to}, row}) =>
      h('i.run', {class: run.state, title: describe(course, run), style: {
        left: `${100 * (from - begin) / length}%`, width: `${100 * (to - from) / length}%`,
        top: `${row * rowHeight}px`, height: `${rowHeight - 1}px`, '--colour': colourOf(run.step),
      }}))),
  ];
  const isCut = steps.some((step) => step.tasks.total > course.tasks_a_step);
  return card(['Timeline', h('small', {}, `from ${moment(begin)}`)],
    chooser('lanes', by, [['node', 'By node'], ['step', course.workflow ? 'By step' : 'Together']]),
    h('div.lanes.timeline', {}, h('div'), h('div.axis', {}, axis(length)), lanes.map(laneOf)), key(course),
    isCut && note(`The first ${figure(course.tasks_a_step)} tasks${course.workflow ? ' of each step' : ''}.`),
    course.steps_timed < course.all_steps && note(`Only the first ${course.steps_timed} steps are drawn.`));
}
