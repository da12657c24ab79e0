// The first view: the grid at a glance, and its prices.
import {latestMoves} from './agents_view.js';
import {historyCards} from './charts.js';
import {h} from './dom.js';
import {countOf, figure, percent} from './format.js';
import {grid} from './grid.js';
import {openJobs} from './jobs_view.js';
import {
  address, badge, breadcrumbs, card, chooser, empty, loadMeter, loadOf, nodeLink, note, prose, stat, table,
} from './parts.js';
import {ask} from './server.js';

const nodesListed = 10;
const nodesCharted = 8;

/** @param {Cluster} cluster */
function stats(cluster) {
  const jobs = ask('jobs', {state: 'open'}, 1).data;
  const resting = cluster.nodes.filter((node) => node.state !== 'up').length - cluster.lost;
  const troubles = [
    cluster.lost > 0 && h('a.bad', {href: address('clusters', {cluster: cluster.path})}, `${cluster.lost} lost`),
    cluster.lost > 0 && resting > 0 && ', ',
    resting > 0 && `${resting} off sale`,
  ];
  return h('div.stats', {},
    stat('Nodes up', [figure(cluster.nodes.length - cluster.lost - resting),
      h('small', {}, `of ${figure(cluster.nodes.length)}`)], cluster.lost + resting > 0 ? troubles : 'all answer'),
    stat('Cores busy', [figure(cluster.busy), h('small', {}, `of ${figure(cluster.cpus)}`)],
      `${percent(loadOf(cluster))} load`),
    stat('Mean price', figure(cluster.price), cluster.price > 0 ? 'credits a core-hour' : 'cores are free now'),
    stat('Your jobs', jobs ? [figure(jobs.counts.running), h('small', {}, 'running')] : '–',
      jobs && `${figure(jobs.counts.queued)} queued, ${figure(jobs.counts.failed)} failed`));
}

/** @param {Cluster} cluster */
function nodePrices(cluster) {
  const isCut = cluster.nodes.length > nodesListed;
  const nodes = isCut ?
    [...cluster.nodes].sort((left, right) => right.price - left.price).slice(0, nodesListed) : cluster.nodes;
  const all = h('a', {href: address('clusters', {cluster: cluster.path})},
    `All ${countOf(cluster.nodes.length, 'node')}`);
  return card(isCut ? 'Dearest nodes' : 'Nodes', isCut && all,
    table(['Node', 'Cluster~', 'State', 'Busy cores', 'Bidders>', 'Price>'], nodes.map((node) => {
      const sells = node.cpus > 0 && node.state !== 'lost';
      return [
        nodeLink(node.name), h('a.muted', {href: address('market', {cluster: node.cluster})}, node.cluster),
        badge(node.state), sells ? loadMeter(node) : h('span.muted', {}, node.cpus > 0 ? '–' : 'sells none'),
        sells ? node.bidders : '–', h('b', {'data-price-of': node.name}, sells ? figure(node.price) : '–'),
      ];
    })),
    grid.nodes.size === 1 && note(prose('To add a machine, give `souk up --join` there what `souk invite` prints.')));
}

/** @param {Cluster} cluster */
function clusterPrices(cluster) {
  const parts = [...cluster.parts.values()].sort((left, right) => right.price - left.price);
  return card(parts.length > nodesListed ? 'Dearest clusters' : 'Clusters', null,
    table(['Cluster~', 'Nodes>', 'Lost>', 'Busy cores', 'Price>'], parts.slice(0, nodesListed).map((part) => [
      h('a', {href: address('market', {cluster: part.path})}, part.path), figure(part.nodes.length),
      part.lost > 0 ? h('b.bad', {}, part.lost) : '–', loadMeter(part), h('b', {}, figure(part.price)),
    ])));
}

/**
 * Goes down past the levels that have only one part.
 * @param {Cluster} cluster
 * @returns {Cluster}
 */
function branching(cluster) {
  return cluster.parts.size === 1 && cluster.own.length === 0 ? branching([...cluster.parts.values()][0]) : cluster;
}

/** @param {Record<string, string>} settings */
export function marketView({cluster: path = '', by, scale}) {
  const cluster = grid.clusters.get(path);
  if (!cluster) return empty('No such cluster', 'The last of its nodes may have been removed.');
  const charted = branching(cluster);
  const isDivided = charted.parts.size > 0;
  const division = isDivided && (by ? by === 'cluster' : cluster.nodes.length > nodesCharted) ? 'cluster' : 'node';
  const divisions = isDivided && chooser('by', division, [['node', 'Nodes'], ['cluster', 'Clusters']]);
  const [prices, loads] = historyCards({cluster: charted.path, by: division}, scale, divisions);
  return [
    path && breadcrumbs('market', path),
    stats(cluster),
    h('div.columns', {},
      h('div', {}, prices, division === 'cluster' && clusterPrices(charted), nodePrices(cluster)),
      h('div', {}, openJobs(), loads, latestMoves())),
  ];
}
