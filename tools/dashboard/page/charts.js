// Prices and loads over time, drawn by dygraphs.
import {h} from './dom.js';
import {clock, figure, minute, percent} from './format.js';
import {grid} from './grid.js';
import {card, chooser, clusterName, colourOf, loadOf, note, swatch, whenLoaded} from './parts.js';
import {ask, noteChange} from './server.js';

const shortestSpan = 60;

/** @typedef {'price' | 'load'} Measure */
/** @typedef {Line & {colour: string, isMean: boolean}} Drawn */

// Its other plugins, the legend among them, write HTML and inline styles.
Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

// dygraphs writes the labels of its axes as HTML. This is the only way that the page's policy lets it.
if (window.trustedTypes) {
  window.trustedTypes.createPolicy('default', {createHTML: (text) => text.replace(/[<>&]/g, '')});
}

/** @type {Map<Measure, {element: HTMLElement, graph: Dygraph, history: Answers['chart'], ink: string}>} */
const graphs = new Map();
/** @type {number | undefined} The time that the pointer is over. */
let pointedAt;

/** @param {number | undefined} time */
function pointAt(time) {
  pointedAt = time;
  noteChange();
}

/**
 * Lines may differ in length, but end together.
 * @param {Answers['chart']} history
 * @param {(number | null)[]} values
 * @param {number} time
 */
function valueAt(history, values, time) {
  const value = values[values.length - 1 - Math.round((history.end - time) / history.step)];
  return value === undefined ? null : value;
}

/**
 * @param {Answers['chart']} history
 * @param {Drawn[]} lines
 * @param {Measure} measure
 */
function optionsFor(history, lines, measure) {
  const steps = Math.max(1, ...lines.map((line) => line.price.length));
  const span = Math.max((steps - 1) * history.step, shortestSpan * history.step);
  const file = Array.from({length: steps}, (_, index) => {
    const time = history.end - (steps - 1 - index) * history.step;
    return [1000 * time, ...lines.map((line) => valueAt(history, line[measure], time))];
  });
  const highest = Math.max(0, ...lines.map((line) => Math.max(0, ...line[measure].map(Number))));
  const series = lines.map(({colour, isMean}) => (isMean ?
    {color: colour, strokeWidth: 1.5, strokePattern: [4, 4]} : {color: colour, strokeWidth: 2}));
  return {
    file,
    // Users' names stay out of the library.
    labels: ['time', ...lines.map((_, index) => `line${index}`)],
    series: Object.fromEntries(series.map((style, index) => [`line${index}`, style])),
    fillGraph: lines.length === 1,
    dateWindow: [1000 * (history.end - span), 1000 * history.end],
    valueRange: [0, measure === 'load' ? 1.02 : 1.1 * highest || 1],
    axes: {
      x: {
        ticker: Dygraph.dateTicker, pixelsPerLabel: 90, drawGrid: false,
        axisLabelFormatter: (/** @type {Date} */ date) => (span < 900 ? clock : minute)(Number(date) / 1000),
      },
      y: {axisLabelWidth: 44, pixelsPerLabel: 36, axisLabelFormatter: measure === 'load' ? percent : figure},
    },
  };
}

/**
 * @param {HTMLElement} element
 * @param {Answers['chart']} history
 * @param {Drawn[]} lines
 * @param {Measure} measure
 */
function draw(element, history, lines, measure) {
  const ink = lines.map((line) => line.colour).join();
  const former = graphs.get(measure);
  if (former && former.element === element) {
    if (former.history === history && former.ink === ink) return;
    former.graph.updateOptions(optionsFor(history, lines, measure));
    graphs.set(measure, {...former, history, ink});
    return;
  }
  if (former) former.graph.destroy();
  const {file, ...options} = optionsFor(history, lines, measure);
  const graph = new Dygraph(element, file, {
    ...options,
    interactionModel: {}, stepPlot: true, fillAlpha: 0.12,
    yRangePad: 2, rightGap: 24, gridLineColor: 'rgba(128, 128, 128, 0.25)', gridLineWidth: 1,
    axisLineColor: 'rgba(0, 0, 0, 0)', axisLabelFontSize: 11,
    highlightCallback: (/** @type {Event} */ _, /** @type {number} */ time) => pointAt(time / 1000),
    unhighlightCallback: () => pointAt(undefined),
  });
  graphs.set(measure, {element, graph, history, ink});
}

/**
 * The values under the pointer, or else those of now.
 * @param {Answers['chart']} history
 * @param {Drawn[]} lines
 * @param {Measure} measure
 */
function legend(history, lines, measure) {
  return h('div.legend', {}, lines.map((line) => {
    const path = line.name.startsWith('/') ? line.name.slice(1) : undefined;
    const live = path === undefined ? grid.nodes.get(line.name) : grid.clusters.get(path);
    const isKnown = live && !('state' in live && live.state === 'lost');
    const latest = live && isKnown ? (measure === 'price' ? live.price : loadOf(live)) : null;
    const value = pointedAt === undefined ? latest : valueAt(history, line[measure], pointedAt);
    return h('span', {}, line.isMean ? h('i.swatch.dashed') : swatch(line.colour),
      path === undefined ? line.name : clusterName(path),
      h('b', {}, value === null ? '–' : (measure === 'load' ? percent : figure)(value)));
  }), pointedAt !== undefined && h('span.muted', {}, `at ${clock(pointedAt)}`));
}

/**
 * @param {Answers['chart']} history
 * @param {Measure} measure
 */
function chart(history, measure) {
  const lines = history.lines.map((line, index) => ({...line, colour: colourOf(index), isMean: false}));
  if (lines.length !== 1) {
    lines.push({...history.mean, colour: getComputedStyle(document.body).color, isMean: true});
  }
  const paint = (/** @type {HTMLElement} */ element) => draw(element, history, lines, measure);
  return [
    h('div.chart', {class: measure, role: 'img', 'aria-label': `The ${measure} over time`},
      h('div', {key: measure, draw: paint})),
    legend(history, lines, measure),
  ];
}

/**
 * @param {Record<string, string>} subject A node, or a cluster and how to divide it.
 * @param {string} scale
 * @param {Content} controls
 */
export function historyCards(subject, scale = '0', controls = null) {
  const answer = ask('chart', {...subject, scale}, scale === '0' ? 1 : 10);
  const spans = chooser('scale', scale, [['0', '10 min'], ['1', '2 h'], ['2', '24 h']]);
  return [
    card(['Price', h('small', {}, 'credits a core-hour')], [controls, spans], whenLoaded(answer, (history) => [
      chart(history, 'price'),
      history.parts > history.lines.length &&
        note(`The ${history.lines.length} dearest of ${figure(history.parts)} over this time.`),
    ])),
    card(['Load', h('small', {}, 'share of the cores in use')], null,
      whenLoaded(answer, (history) => chart(history, 'load'))),
  ];
}
