// The tree of clusters, and one node.
import {historyCards} from './charts.js';
import {h} from './dom.js';
import {countOf, duration, figure, listSome, percent, size} from './format.js';
import {grid, routedBy} from './grid.js';
import {
  address, badge, breadcrumbs, card, clusterName, empty, loadMeter, loadOf, nodeLink, note, sentence, stat,
  swatch, whenLoaded,
} from './parts.js';
import {ask} from './server.js';

/** With more nodes than this, each is only a square. */
const mostTiles = 48;
const levelsShown = 2;
const mostParts = 100;
const mostLostNamed = 24;

/** @param {LiveNode} node */
const isRouter = (node) => /router:|leader/.test(node.roles);

/** @param {LiveNode} node */
const otherRolesOf = (node) => node.roles.split(' ').filter((role) => ['bank', 'gateway', 'pilot'].includes(role));

/** @param {LiveNode} node */
function rolesOf(node) {
  const routed = routedBy(node).map((path) => path || 'the grid');
  if (node.roles.split(' ').includes('leader')) routed.push('nearby nodes');
  return [...otherRolesOf(node), ...(routed.length > 0 ? [`router of ${routed.join(', ')}`] : [])];
}

/** @param {LiveNode} node */
function reasonForNoTrade(node) {
  if (node.state === 'lost') return 'does not answer';
  if (otherRolesOf(node).includes('gateway')) return 'starts pilots on demand';
  return node.pause || (node.cpus === 0 && 'sells no cores');
}

/** @param {LiveNode} node */
function describe(node) {
  const trade = `${figure(node.busy)} of ${countOf(node.cpus, 'core')} busy, price ${figure(node.price)}`;
  return [`${node.name}: ${node.state}`, reasonForNoTrade(node) || trade, ...rolesOf(node)].join('\n');
}

/** @param {LiveNode} node */
function tile(node) {
  const reason = reasonForNoTrade(node);
  const tags = [...(isRouter(node) ? ['router'] : []), ...otherRolesOf(node)];
  return h('a.tile', {href: address('node', {name: node.name}), class: node.state, title: describe(node)},
    h('div.row', {}, h('b', {}, node.name), badge(node.state)),
    reason ? h('div.muted.long', {}, reason) : loadMeter(node),
    node.gpus > 0 && h('div.muted', {}, `${node.busy_gpus} of ${countOf(node.gpus, 'GPU')} busy`),
    h('div.row', {}, h('span.muted.long', {}, !reason && `price ${figure(node.price)}`),
      h('span', {}, tags.map((tag) => h('span.tag', {}, tag)))));
}

/** @param {LiveNode} node */
function square(node) {
  return h('a.square', {
    href: address('node', {name: node.name}), title: describe(node),
    class: `${node.state === 'up' || node.state === 'lost' ? node.state : 'off'} ${isRouter(node) ? 'router' : ''}`,
    style: {'--load': percent(loadOf(node))},
  });
}

/**
 * @param {Cluster} cluster
 * @param {number} level
 * @param {boolean} hasTiles
 * @returns {Shape}
 */
function branch(cluster, level, hasTiles) {
  const isFlat = level === levelsShown || cluster.parts.size > mostParts;
  const nodes = isFlat ? cluster.nodes : cluster.own;
  const routers = cluster.routers.length > 0 &&
    `${cluster.routers.length > 1 ? 'routers' : 'router'} ${listSome(cluster.routers, 2)}`;
  const parts = isFlat ? [] : [...cluster.parts.values()];
  return h('section.branch', {class: `level${level} ${parts.length > 0 ? 'divided' : ''}`},
    h('header', {},
      h('div', {},
        h('h2', {}, h('a', {href: address('clusters', {cluster: cluster.path})}, clusterName(cluster.path)),
          cluster.lost > 0 && h('span.badge.lost', {}, `${cluster.lost} lost`)),
        h('div.muted', {}, [countOf(cluster.nodes.length, 'node'), `price ${figure(cluster.price)}`, routers]
          .map((fact) => fact && h('span', {}, fact)))),
      loadMeter(cluster)),
    nodes.length > 0 && h(hasTiles ? 'div.tiles' : 'div.squares', {}, nodes.map(hasTiles ? tile : square)),
    parts.length > 0 && h('div.branches', {}, parts.map((part) => branch(part, level + 1, hasTiles))));
}

function keyToSquares() {
  return h('div.legend', {},
    h('span', {}, swatch('var(--track)'), 'idle'), h('span', {}, swatch('var(--accent)'), 'busy'),
    h('span', {}, swatch('var(--warn)'), 'off sale'), h('span', {}, swatch('var(--bad)'), 'lost'),
    h('span', {}, h('i.square.router'), 'router'));
}

/** @param {Record<string, string>} settings */
export function clustersView({cluster: path = ''}) {
  const cluster = grid.clusters.get(path);
  if (!cluster) return empty('No such cluster', 'The last of its nodes may have been removed.');
  const hasTiles = cluster.nodes.length <= mostTiles;
  const lost = cluster.nodes.filter((node) => node.state === 'lost');
  return [
    h('div.row', {}, path ? breadcrumbs('clusters', path) : h('span'), !hasTiles && keyToSquares(),
      h('a', {href: address('market', {cluster: path})}, 'Prices over time')),
    lost.length > 0 && h('p.problem.names', {}, h('b', {}, `${countOf(lost.length, 'node')} lost`),
      lost.slice(0, mostLostNamed).map((node) => nodeLink(node.name)), lost.length > mostLostNamed && '…'),
    branch(cluster, 0, hasTiles),
    grid.nodes.size === 1 && empty('A grid of one', 'Other machines join by invitation, under any cluster name.',
      'here$   souk down && souk up --listen 0.0.0.0:7700 && souk invite\n' +
      'there$  souk up --join INVITATION --cluster eu/lab1'),
  ];
}

/**
 * @param {LiveNode} node
 * @param {ListedNode} listed
 */
function particulars(node, listed) {
  const labels = Object.entries(listed.labels).map(([key, value]) => h('span.tag', {}, `${key}=${value}`));
  const {gateway} = listed;
  /** @type {[string, Content][]} */
  const facts = [
    ['Owner', listed.owner],
    ['Architecture', listed.arch],
    ['Memory', listed.mem > 0 && size(listed.mem)],
    ['GPUs', listed.gpus.join(', ')],
    ['Left to its owner', listed.yielded > 0 && countOf(listed.yielded, 'core')],
    ['Speed', listed.mem > 0 && `${figure(listed.speed)} × a usual core`],
    ['Labels', labels.length > 0 && labels],
    ['Roles', rolesOf(node).join('; ')],
    ['Time left', listed.time_left !== null && duration(listed.time_left)],
    ['Pilots', gateway && `${gateway.running} running and ${gateway.queued} queued in ${gateway.system}, ` +
      `of ${gateway.limit} at most; a new one takes about ${duration(gateway.wait)}`],
    ['Held up by', gateway && gateway.delay],
    ['Last error', gateway && gateway.error && h('span.bad', {}, gateway.error)],
    ['Other load', listed.forecast && `${listed.forecast.soon.load.best.toFixed(1)} cores expected soon`],
    ['Stays up', listed.forecast && `${percent(listed.forecast.stays_up_day)} likely for a day`],
    ['Version', listed.version],
  ];
  return h('dl', {}, facts.filter(([, fact]) => fact).map(([name, fact]) => [h('dt', {}, name), h('dd', {}, fact)]));
}

/** @param {Record<string, string>} settings */
export function nodeView({name = '', scale}) {
  const node = grid.nodes.get(name);
  if (!node) return empty('No such node', 'It may have been removed; `souk nodes` lists those that are left.');
  const isLost = node.state === 'lost';
  const [prices, loads] = historyCards({node: name}, scale);
  const about = whenLoaded(ask('nodes', {}, 10), (nodes) => {
    const listed = nodes.find((other) => other.name === name);
    return listed ? particulars(node, listed) : note('It has only just joined.');
  });
  return [
    breadcrumbs('clusters', node.cluster),
    h('h1', {}, h('span', {}, name), badge(node.state)),
    node.pause && h('p.advice', {}, sentence(`it ${node.pause}`)),
    isLost ? h('p.problem', {}, 'It does not answer. Start it again, or check the network.') :
      h('div.stats', {},
        stat('Price', figure(node.price), 'credits a core-hour'),
        stat('Cores busy', [figure(node.busy), h('small', {}, `of ${node.cpus}`)], `${percent(loadOf(node))} load`),
        node.gpus > 0 && stat('GPUs busy', [node.busy_gpus, h('small', {}, `of ${node.gpus}`)], 'one task to each'),
        stat('Bidders', node.bidders, 'for its cores')),
    h('div.columns', {}, h('div', {}, prices), h('div', {}, card('About', null, about), loads)),
  ];
}
