// The list of the account's jobs.
import {h} from './dom.js';
import {countOf, duration, figure, moment, now, relative} from './format.js';
import {
  address, addressWith, badge, card, chooser, empty, jobLink, note, progressBar, prose, sentence, table, whenLoaded,
} from './parts.js';
import {ask} from './server.js';

/** Each reason costs a question to every node. */
const mostReasons = 5;
const jobsOnFirstView = 4;
const states = ['running', 'queued', 'done', 'failed', 'cancelled'];

/** @param {Job} job */
const isWaiting = (job) => job.tasks.queued > 0 && job.tasks.running === 0;

/**
 * @param {Job} job
 * @param {Job[]} among
 * @returns {Content}
 */
function outlookOf(job, among) {
  if (job.failures.length > 0 && job.finished) return h('span.bad', {}, job.failures[0].detail);
  if (job.finished) return `took ${duration(job.finished - job.submitted)}`;
  if (isWaiting(job)) {
    const isAsked = among.filter(isWaiting).indexOf(job) < mostReasons;
    const explanation = isAsked && ask('explanation', {id: String(job.id)}, 10).data;
    const reason = explanation ?
      explanation.summary.replace(/^job \S+ /, '').replace(/^has \S+ tasks? waiting,/, 'waits') : 'why does it wait?';
    return h('a.warn', {href: address('job', {id: String(job.id)}), title: reason}, prose(reason));
  }
  if (job.paused > 0) return h('span.warn', {}, `${countOf(job.paused, 'task')} paused`);
  if (job.out_of_credits) return h('span.warn', {}, 'out of credits');
  if (!job.expected_finish) return 'no estimate yet';
  return job.expected_finish < now() + 2 ? 'about to finish' : `finishes ${relative(job.expected_finish)}`;
}

/** @param {Job} job */
const countsOf = ({tasks}) => `${figure(tasks.done)} / ${figure(tasks.total)}`;

/** @param {Job} job */
const nameOf = (job) => h('a.plain', {href: address('job', {id: String(job.id)}), title: job.name}, job.name);

export function openJobs() {
  const answer = ask('jobs', {state: 'open'}, 1);
  return card('Your open jobs', h('a', {href: address('jobs')}, 'All jobs'), whenLoaded(answer, (list) => {
    if (list.matching === 0) return note(prose('None. Start one with `souk submit -- COMMAND`.'));
    const jobs = list.jobs.slice(0, jobsOnFirstView);
    return [
      jobs.map((job) => h('div.brief', {},
        h('div.row', {}, h('b.long', {}, jobLink(job.id), ' ', nameOf(job)), h('span', {}, countsOf(job))),
        progressBar(job.tasks),
        h('div.row.muted', {}, h('span.long', {}, outlookOf(job, jobs)),
          h('span', {}, `spent ${figure(job.spent)}`)))),
      list.matching > jobs.length && note(`And ${figure(list.matching - jobs.length)} more.`),
    ];
  }));
}

/**
 * @param {Answers['jobs']} list
 * @param {number} page
 */
function pager(list, page) {
  const [first, last] = [page * list.page_size, Math.min(list.matching, (page + 1) * list.page_size)];
  return h('div.row.note', {},
    h('span', {}, `${figure(first + 1)} to ${figure(last)} of ${figure(list.matching)}`,
      list.age > 3 && `, as they were ${duration(Math.round(list.age))} ago`),
    h('div.chooser', {}, page > 0 && h('a', {href: addressWith({page: String(page - 1)})}, 'Previous'),
      last < list.matching && h('a', {href: addressWith({page: String(page + 1)})}, 'Next')));
}

/** @param {Job[]} jobs */
function jobTable(jobs) {
  return table(['Job', 'Name~', 'State', 'Tasks done', 'Outlook~', 'Spent>', 'Submitted>'], jobs.map((job) => [
    jobLink(job.id), nameOf(job), badge(job.state),
    h('div.meter.wide', {}, progressBar(job.tasks), h('span', {}, countsOf(job))),
    outlookOf(job, jobs), figure(job.spent), h('span.muted', {}, moment(job.submitted)),
  ]));
}

/** @param {Record<string, string>} settings */
export function jobsView({state = '', text = '', page = '0'}) {
  // The counts come from a question that the filters do not change, so that the controls stay put.
  return whenLoaded(ask('jobs', {state: '', text: '', page: '0'}, 1), ({counts, matching, warnings}) => {
    const problems = warnings.map((warning) => h('p.problem', {}, sentence(warning)));
    if (matching === 0) {
      return [problems, empty('You have no jobs yet', 'Submit one, and its progress and spending appear here.',
        "souk submit --array 1-100 -- echo 'task %{task}'")];
    }
    const filters = chooser('state', state, [['', ['All', h('small', {}, figure(matching))]], ...states.map(
      (name) => /** @type {[string, Content]} */ ([name, [name, h('small', {}, figure(counts[name]))]]))]);
    const search = h('input', {
      type: 'search', placeholder: 'Name or id', 'aria-label': 'Search the jobs', value: text,
      oninput: (/** @type {{target: HTMLInputElement}} */ event) =>
        location.replace(addressWith({text: event.target.value, page: ''})),
    });
    return [problems, h('section.card', {}, h('header', {}, filters, search),
      whenLoaded(ask('jobs', {state, text, page}, 1), (list) => (list.jobs.length === 0 ?
        note('No job matches.') : [jobTable(list.jobs), pager(list, Number(page))])))];
  });
}
