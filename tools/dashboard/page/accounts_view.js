// Credits: one's own or, for an administrator, everyone's.
import {h} from './dom.js';
import {compareNames, figure} from './format.js';
import {badge, bar, card, note, prose, stat, swatch, table, whenLoaded} from './parts.js';
import {ask} from './server.js';

/** @param {number} microcredits */
const credits = (microcredits) => figure(microcredits / 1e6);

/** @param {Account} account */
function stats(account) {
  return h('div.stats', {},
    stat('Your balance', credits(account.balance), 'credits to spend'),
    stat('Held', credits(account.held), 'set aside for open jobs'),
    stat('Income', credits(account.income), 'credits an hour'),
    stat('Class', account.class, account.admin ? 'you are an administrator' : 'it multiplies your income'));
}

/** @param {Answers['accounts']} listing */
function everyone({accounts, minted}) {
  const richest = Math.max(1, ...accounts.map(({balance, held}) => balance + held));
  const sorted = [...accounts].sort((left, right) => compareNames(left.name, right.name));
  return card('All accounts', `${credits(minted)} credits in all`,
    table(['Account', 'Class', 'Savings', 'Balance>', 'Held>', 'Income an hour>'], sorted.map((account) => [
      [h('b', {}, account.name), ' ', account.revoked && badge('revoked'),
        account.admin && h('span.tag', {}, 'administrator')],
      account.class,
      h('div.meter.wide', {}, bar([['busy', account.balance / richest], ['held', account.held / richest]])),
      credits(account.balance), credits(account.held), credits(account.income),
    ])),
    h('div.legend', {}, h('span', {}, swatch('var(--accent)'), 'balance'),
      h('span', {}, swatch('var(--warn)'), 'held')),
    accounts.length === 1 && note(prose('To give someone an account, send what `souk invite --user NAME` prints.')));
}

export function accountsView() {
  return whenLoaded(ask('identity', {}, 60), (identity) => whenLoaded(ask('accounts', {}, 5), (listing) => {
    const own = listing.accounts.find((account) => account.name === identity.account);
    return [
      own && stats(own),
      listing.accounts.length > 1 || (own && own.admin) ? everyone(listing) :
        note(prose('Only an administrator sees the other accounts. `--deadline` and `--budget` spend your savings.')),
    ];
  }));
}
