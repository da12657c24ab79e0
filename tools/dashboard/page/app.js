// The frame of the page, and which view fills it.
import {accountsView} from './accounts_view.js';
import {agentsView} from './agents_view.js';
import {clustersView, nodeView} from './clusters_view.js';
import {h, render} from './dom.js';
import {followGrid, grid} from './grid.js';
import {jobView} from './job_view.js';
import {jobsView} from './jobs_view.js';
import {marketView} from './market_view.js';
import {address, empty, here, sentence} from './parts.js';
import {reservationsView} from './reservations_view.js';
import {ask, changes, noteChange} from './server.js';

/** @type {Map<string, {tab: string, show: (settings: Record<string, string>) => Content}>} */
const views = new Map([
  ['market', {tab: 'Market', show: marketView}],
  ['clusters', {tab: 'Clusters', show: clustersView}],
  ['node', {tab: 'Clusters', show: nodeView}],
  ['agents', {tab: 'Agents', show: agentsView}],
  ['jobs', {tab: 'Jobs', show: jobsView}],
  ['job', {tab: 'Jobs', show: jobView}],
  ['accounts', {tab: 'Accounts', show: accountsView}],
  ['reservations', {tab: 'Reservations', show: reservationsView}],
]);
const tabs = [...new Set([...views.values()].map((view) => view.tab))];
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** Choosing what the system prefers goes back to following the system. */
function switchTheme() {
  const wanted = document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
  if ((wanted === 'dark') === prefersDark.matches) localStorage.removeItem('theme');
  else localStorage.setItem('theme', wanted);
  noteChange();
}

/** @param {string} currentTab */
function masthead(currentTab) {
  const identity = ask('identity', {}, 60).data;
  return h('header.masthead', {}, h('div.within', {},
    h('a.brand', {href: address('market')}, h('img', {src: '/assets/icon.svg', alt: ''}), 'Souk'),
    h('nav.tabs', {}, tabs.map((tab) =>
      h('a', {href: address(tab.toLowerCase()), 'aria-current': tab === currentTab && 'page'}, tab))),
    identity && h('span.muted.long', {title: `Souk ${identity.version}`}, `${identity.account} at ${identity.home}`),
    h('span.badge', {id: 'link', class: grid.trouble ? 'lost' : 'up'}, grid.trouble ? 'offline' : 'live'),
    h('button.theme', {onclick: switchTheme, title: 'Light or dark', 'aria-label': 'Light or dark'})));
}

function drawPage() {
  const {view: name, settings} = here();
  const view = views.get(name) || {tab: '', show: () => empty('No such view', 'Choose one above.')};
  document.documentElement.dataset.theme = localStorage.getItem('theme') || (prefersDark.matches ? 'dark' : 'light');
  document.title = [view.tab, 'Souk'].filter(Boolean).join(' · ');
  render(/** @type {HTMLElement} */ (document.getElementById('page')), [
    masthead(view.tab),
    h('div.within', {role: 'status'}, grid.trouble &&
      h('p.problem.banner', {}, sentence(grid.trouble), ' This is how things last stood; the page keeps trying.')),
    h('main.within', {key: name, class: grid.trouble ? 'stale' : ''},
      grid.nodes.size > 0 ? view.show(settings) : h('p.loading', {}, 'Asking the grid…')),
  ]);
}

let isDue = false;
changes.addEventListener('change', () => {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    drawPage();
  });
});
addEventListener('hashchange', noteChange);
prefersDark.addEventListener('change', noteChange);
drawPage();
followGrid();
