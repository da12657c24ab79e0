// One job: how far it has got, why it waits, and what failed.
import {h} from './dom.js';
import {countOf, duration, figure, moment, now, percent, relative} from './format.js';
import {
  address, badge, card, grouped, nodeLink, note, progressBar, prose, sentence, stat, table, whenLoaded,
} from './parts.js';
import {ask} from './server.js';
import {timeline} from './timeline.js';
import {workflowGraph} from './workflow_graph.js';

const mostFailures = 5;
const mostReasons = 12;
const nodesNamed = 3;

/** @param {Answers['job']} job */
function finishOf(job) {
  if (job.finished) return stat('Took', duration(job.finished - job.submitted), `until ${moment(job.finished)}`);
  const deadline = job.deadline && `deadline ${moment(job.deadline)}`;
  if (!job.expected_finish) return stat('Expected finish', '–', deadline || 'no estimate yet');
  return stat('Expected finish', relative(Math.max(now(), job.expected_finish)),
    [moment(job.expected_finish), deadline && `; ${deadline}`]);
}

/** @param {Answers['job']} job */
function stats(job) {
  const {tasks} = job;
  const states = /** @type {const} */ (['running', 'queued', 'failed', 'cancelled']);
  const rest = states.filter((state) => tasks[state] > 0).map((state) => `${figure(tasks[state])} ${state}`);
  if (job.paused > 0) rest[0] += ` (${figure(job.paused)} paused)`;
  const cost = job.expected_cost === null ? '' : `; ${figure(job.expected_cost)} expected in all`;
  return h('div.stats', {},
    stat('Tasks done', [figure(tasks.done), h('small', {}, `of ${figure(tasks.total)}`)],
      [progressBar(tasks), rest.join(', ') || percent(1)]),
    finishOf(job),
    stat('Spent', [figure(job.spent), job.budget !== null && h('small', {}, `of ${figure(job.budget)}`)],
      `credits${cost}`),
    stat('Submitted', relative(job.submitted), [`${moment(job.submitted)}; its home is `, nodeLink(job.home)]));
}

/** @param {Answers['explanation']} explanation */
function reasons({summary, nodes}) {
  // Nodes whose reasons differ only in their figures share a line.
  const groups = grouped(nodes, (node) => (nodes.length > mostReasons ? node.why.replace(/[\d.]+|s\b/g, '') : node.why))
    .map(([, group]) => group).sort((left, right) => right.length - left.length);
  return [
    h('p.lead', {}, sentence(summary)),
    groups.length > 0 && h('div.wraps', {}, table(['Nodes', 'Why', 'What would help'],
      groups.slice(0, mostReasons).map((group) => [
        [group.slice(0, nodesNamed).map(({node}, index) => [index > 0 && ', ', nodeLink(node)]),
          group.length > nodesNamed && ` and ${figure(group.length - nodesNamed)} more`],
        [group.some(({why}) => why !== group[0].why) && `${group[0].node}, for one, `, group[0].why],
        prose(group[0].remedy || '–'),
      ]))),
  ];
}

/**
 * @param {string} stream
 * @param {Tail} tail
 */
function excerpt(stream, tail) {
  return tail.text && h('figure', {}, h('figcaption', {}, stream),
    h('div.output', {},
      h('pre', {}, tail.more_before && '… ', tail.text.replace(/\n$/, ''), tail.more_after && ' …')));
}

/**
 * @param {string} id
 * @param {Failure} failure
 */
function failureReport(id, {reason, detail, count, example}) {
  const hasRun = reason !== 'dependency';
  return h('div.failure', {},
    h('div.row', {},
      h('span', {}, count > 1 ? `${countOf(count, 'task')}, such as task ${example}: ` : `Task ${example}: `,
        h('b.bad', {}, detail)),
      hasRun && h('code', {}, `souk logs ${id} --task ${example} --stderr`)),
    hasRun && whenLoaded(ask('output', {id, task: String(example)}, 30), ({stderr, stdout}) =>
      (stderr.text || stdout.text ?
        [excerpt('Standard error', stderr), excerpt('Standard output', stdout)] : note('It printed nothing.'))));
}

/**
 * @param {string} id
 * @param {Answers['job']} job
 */
function courseOf(id, job) {
  const {data} = ask('course', {id}, 60);
  return ask('course', {id}, data && data.ended && job.finished ? 60 : 2);
}

/** @param {Record<string, string>} settings */
export function jobView({id = '', lanes}) {
  const way = h('nav.crumbs', {}, h('a', {href: address('jobs')}, 'Jobs'), h('span', {}, id));
  return [way, whenLoaded(ask('job', {id}, 1), (job) => {
    const course = courseOf(id, job);
    const plan = course.data;
    return [
      h('h1', {}, h('span', {}, job.name), badge(job.state)),
      h('div.command', {}, plan && h('code', {}, plan.command)),
      stats(job),
      h('div.stack', {},
        job.funding && h('p.problem', {}, sentence(`it ${job.funding}`)),
        job.advice && h('p.advice', {}, 'Outlook: ', prose(job.advice)),
        job.failures.length > 0 && card('Failures', h('code', {}, `souk retry ${id}`),
          job.failures.slice(0, mostFailures).map((failure) => failureReport(id, failure)),
          job.failures.length > mostFailures && note(prose(`\`souk status ${id}\` has the other reasons.`))),
        plan && plan.workflow && card('Workflow', 'solid arrows carry files', workflowGraph(plan)),
        job.tasks.queued > 0 && !job.finished &&
          card('Why tasks wait', null, whenLoaded(ask('explanation', {id}, 3), reasons)),
        plan ? timeline(plan, lanes) : whenLoaded(course, () => null)),
    ];
  })];
}
