// The nodes and the agents' moves, kept up by the grid's events.
import {compareNames} from './format.js';
import {fetchJson, noteChange} from './server.js';

const maxMoves = 1024;
const timeBetweenAsks = 200;
const pauseAfterTrouble = 500;

export const grid = {
  /** Why what is shown may be old. */
  trouble: '',
  /** @type {Map<string, LiveNode>} */
  nodes: new Map(),
  /** @type {Move[]} Oldest first. */
  moves: [],
  /** @type {Map<string, Cluster>} By path. The whole grid has the empty one. */
  clusters: new Map(),
};

/**
 * Makes it, and those above it, if need be.
 * @param {string} path
 * @returns {Cluster}
 */
function clusterAt(path) {
  let cluster = grid.clusters.get(path);
  if (cluster) return cluster;
  cluster = {path, parts: new Map(), own: [], nodes: [], routers: [], lost: 0, cpus: 0, busy: 0, price: 0};
  grid.clusters.set(path, cluster);
  if (path) clusterAt(path.split('/').slice(0, -1).join('/')).parts.set(path, cluster);
  return cluster;
}

/**
 * From the whole grid down to that cluster.
 * @param {string} path
 */
export function pathsDownTo(path) {
  const names = path ? path.split('/') : [];
  return ['', ...names.map((_, index) => names.slice(0, index + 1).join('/'))];
}

/** @param {LiveNode} node */
export function routedBy(node) {
  return node.roles.split(' ').filter((role) => role.startsWith('router:'))
    .map((role) => role.replace(/^router:\/?/, ''));
}

function regroup() {
  grid.clusters = new Map();
  const nodes = [...grid.nodes.values()];
  nodes.sort((left, right) => compareNames(left.cluster, right.cluster) || compareNames(left.name, right.name));
  for (const node of nodes) {
    clusterAt(node.cluster).own.push(node);
    for (const path of routedBy(node)) clusterAt(path).routers.push(node.name);
    for (const cluster of pathsDownTo(node.cluster).map(clusterAt)) {
      cluster.nodes.push(node);
      if (node.state === 'lost') cluster.lost += 1;
      if (node.state === 'lost' || node.cpus === 0) continue;
      cluster.cpus += node.cpus;
      cluster.busy += node.busy;
      cluster.price += (node.price - cluster.price) * node.cpus / cluster.cpus;
    }
  }
}

/** @param {News} news */
function take(news) {
  if (news.whole) {
    grid.nodes.clear();
    grid.moves = [];
  }
  for (const node of news.nodes) grid.nodes.set(node.name, node);
  grid.moves = grid.moves.concat(news.moves).slice(-maxMoves);
  if (news.whole || news.nodes.length > 0) regroup();
}

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Runs for as long as the page is open. While that is hidden, it asks nothing. */
export async function followGrid() {
  let cursor = '';
  for (;;) {
    const paced = pause(timeBetweenAsks);
    const {data, error} = await fetchJson(`/api/live?${cursor}`);
    if (data) {
      cursor = `run=${data.run}&position=${data.position}`;
      take(data);
    }
    grid.trouble = error || data.trouble;
    noteChange();
    await (error ? pause(pauseAfterTrouble) : paced);
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, {once: true}));
    }
  }
}
