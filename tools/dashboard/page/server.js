// Talks to `souk dashboard`. A view asks for what it needs as it is drawn, and is drawn again when that comes.

const token = new URLSearchParams(location.search).get('token') || '';
const timeout = 20000;
const keptUnused = 60000;

/** Fires `change` when the page should be drawn again. */
export const changes = new EventTarget();
export const noteChange = () => changes.dispatchEvent(new Event('change'));

/**
 * @param {string} url
 * @returns {Promise<Answer<any>>}
 */
export async function fetchJson(url) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeout);
  try {
    const response = await fetch(url, {headers: {Authorization: `Bearer ${token}`}, signal: abort.signal});
    return response.ok ? {data: await response.json()} : {error: (await response.text()).trim()};
  } catch (failure) {
    return {error: 'the dashboard has stopped; run `souk dashboard` again'};
  } finally {
    clearTimeout(timer);
  }
}

/** @type {Map<string, {answer: Answer<any>, fetchedAt: number, usedAt: number}>} */
const kept = new Map();

/**
 * The latest answer, which is fetched again if it is older than `seconds`. An error leaves the data as it was.
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {Record<string, string>} parameters
 * @param {number} seconds
 * @returns {Answer<Answers[Path]>}
 */
export function ask(path, parameters, seconds) {
  const url = `/api/${path}?${new URLSearchParams(parameters)}`;
  const time = performance.now();
  const entry = kept.get(url) || {answer: {}, fetchedAt: -Infinity, usedAt: time};
  kept.set(url, entry);
  entry.usedAt = time;
  if (time - entry.fetchedAt >= 1000 * (entry.answer.error ? Math.min(seconds, 2) : seconds)) {
    entry.fetchedAt = Infinity;
    fetchJson(url).then((answer) => {
      entry.answer = {data: answer.data || entry.answer.data, error: answer.error};
      // A little early, since it is noticed only when the page is next drawn.
      entry.fetchedAt = performance.now() - 200;
      kept.forEach(({usedAt}, other) => usedAt < time - keptUnused && kept.delete(other));
      noteChange();
    });
  }
  return entry.answer;
}
