// The pieces that views are made of. A view and its settings lie after the # of the address.
import {h} from './dom.js';
import {figure, percent} from './format.js';
import {grid, pathsDownTo} from './grid.js';
import {ask} from './server.js';

/** They read well on both a light and a dark ground. Red is kept for failures. */
const palette = ['#3b82f6', '#e8890c', '#10a37f', '#a855f7', '#0ea5c6', '#8a9a12', '#a8703f', '#7c8aa5'];

/** @param {number} index */
export const colourOf = (index) => palette[index % palette.length];

export function here() {
  const [view, settings] = location.hash.slice(1).split('?');
  return {view: view || 'market', settings: Object.fromEntries(new URLSearchParams(settings))};
}

/**
 * @param {string} view
 * @param {Record<string, string>} settings
 */
export function address(view, settings = {}) {
  const text = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return `#${view}${text && '?'}${text}`;
}

/** @param {Record<string, string>} settings */
export const addressWith = (settings) => address(here().view, {...here().settings, ...settings});

/** @param {string} name */
export const nodeLink = (name) => h('a', {href: address('node', {name})}, name);

/** @param {string | number} id */
export function jobLink(id) {
  const identity = ask('identity', {}, 60).data;
  const [number, origin] = String(id).split('@');
  const label = identity && origin === identity.home ? number : String(id);
  return h('a', {href: address('job', {id: label})}, label);
}

/** @param {string} path */
export const clusterName = (path) => path || 'Whole grid';

/**
 * Links to a cluster and to those above it.
 * @param {string} view
 * @param {string} path
 */
export function breadcrumbs(view, path) {
  return h('nav.crumbs', {'aria-label': 'Clusters'}, pathsDownTo(path).map((cluster) =>
    h('a', {href: address(view, {cluster})}, clusterName(cluster.split('/').pop() || ''))));
}

/**
 * @param {Content} title
 * @param {Content} aside
 * @param {Content[]} content
 */
export function card(title, aside, ...content) {
  return h('section.card', {}, h('header', {}, h('h2', {}, title), h('div.aside', {}, aside)), content);
}

/**
 * @param {string} label
 * @param {Content} value
 * @param {Content} detail
 */
export function stat(label, value, detail) {
  return h('div.stat', {}, h('div.label', {}, label), h('div.value', {}, value), h('div.detail', {}, detail));
}

/** @param {string} state */
export const badge = (state) => h('span.badge', {class: state}, state);

/** @param {string} colour */
export const swatch = (colour) => h('i.swatch', {style: {background: colour}});

/**
 * Text in which what stands in `backquotes` is a command.
 * @param {string} text
 */
export function prose(text) {
  return text.split('`').map((part, index) => (index % 2 ? h('code', {}, part) : part));
}

/** @param {string} text */
export const sentence = (text) => prose(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);

/** @param {Content[]} content */
export const note = (...content) => h('p.note', {}, content);

/**
 * @param {string} title
 * @param {string} advice
 * @param {string} command
 */
export function empty(title, advice, command = '') {
  return h('div.empty', {}, h('h3', {}, title), h('p', {}, prose(advice)), command && h('pre', {}, command));
}

/**
 * @template Data
 * @param {Answer<Data>} answer
 * @param {(data: Data) => Content} show
 * @returns {Content}
 */
export function whenLoaded({data, error}, show) {
  const complaint = error && h('p.problem', {}, sentence(error));
  if (!data) return complaint || h('p.loading', {}, 'Asking the grid…');
  // The page's banner already says why nothing is fresh.
  return [!grid.trouble && complaint, show(data)];
}

/**
 * @param {string[]} headings Those that end in > are set to the right, and those that end in ~ are cut short.
 * @param {Content[][]} rows
 */
export function table(headings, rows) {
  const classes = headings.map((heading) => ({'>': 'right', '~': 'long'})[heading.slice(-1)]);
  return h('div.scrolls', {}, h('table', {},
    h('thead', {}, h('tr', {}, headings.map((heading, column) =>
      h('th', {class: classes[column]}, heading.replace(/[>~]$/, ''))))),
    h('tbody', {}, rows.map((cells) =>
      h('tr', {}, cells.map((cell, column) => h('td', {class: classes[column]}, cell)))))));
}

/**
 * @param {string} setting
 * @param {string} chosen
 * @param {[string, Content][]} choices Each is a value and its label.
 */
export function chooser(setting, chosen, choices) {
  return h('div.chooser', {}, choices.map(([value, label]) =>
    h('a', {href: addressWith({[setting]: value, page: ''}), 'aria-current': value === chosen}, label)));
}

/** @param {[string, number][]} shares Each is a class and its part of the whole. */
export function bar(shares) {
  return h('div.bar', {}, shares.map(([name, share]) =>
    h('i', {class: name, style: {width: share > 0 ? `max(2px, ${100 * share}%)` : '0'}})));
}

/** @param {{busy: number, cpus: number}} cores */
export const loadOf = ({busy, cpus}) => (cpus > 0 ? Math.min(1, busy / cpus) : 0);

/** @param {{busy: number, cpus: number}} cores */
export function loadMeter(cores) {
  return h('div.meter', {title: `${percent(loadOf(cores))} of the cores are busy`},
    bar([['busy', loadOf(cores)]]), h('span', {}, `${figure(cores.busy)} / ${figure(cores.cpus)}`));
}

/** @param {Counts} tasks */
export function progressBar(tasks) {
  const states = /** @type {const} */ (['done', 'failed', 'cancelled', 'running']);
  return bar(states.map((state) => [state, tasks[state] / tasks.total]));
}

/**
 * Puts spans that overlap into different rows.
 * @template {{from: number, to: number}} Span
 * @param {Span[]} spans
 * @param {number} mostRows Past these, they overlap after all.
 */
export function stacked(spans, mostRows) {
  /** @type {number[]} */
  const ends = [];
  const placed = [...spans].sort((left, right) => left.from - right.from).map((span) => {
    let row = ends.findIndex((end) => end <= span.from);
    if (row < 0) row = ends.length < mostRows ? ends.length : ends.indexOf(Math.min(...ends));
    ends[row] = span.to;
    return {span, row};
  });
  return {placed, rows: Math.max(1, ends.length)};
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @returns {[string, Item[]][]}
 */
export function grouped(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups];
}
