// Describes elements, and brings the document into line with a description. Strings only ever become text.

const svg = 'http://www.w3.org/2000/svg';

/**
 * Spells out control characters, and those that would reverse the text around them.
 * @param {string} text
 * @param {boolean} keepsLines
 */
function visible(text, keepsLines) {
  return text.replace(/[^ -~\u00a0-\u2029\u202f-\u2065\u206a-\uffff]/g, (letter) => {
    if (keepsLines && '\n\t'.includes(letter)) return letter;
    const code = letter.charCodeAt(0).toString(16).padStart(2, '0');
    return `\\${code.length > 2 ? 'u' : 'x'}${code}`;
  });
}

/**
 * @param {Content} content
 * @param {(Shape | string)[]} found
 */
function flatten(content, found) {
  if (Array.isArray(content)) content.forEach((part) => flatten(part, found));
  else if (typeof content === 'number') found.push(String(content));
  else if (content) found.push(content);
  return found;
}

/**
 * Besides attributes, `props` may hold `style` as an object, handlers such as `onclick`, a `key` that makes
 * the element afresh when it changes, and `draw`, which is given the element and looks after its content.
 * @param {string} selector A tag and its classes, such as div.card.wide.
 * @param {Record<string, any>} props
 * @param {Content[]} content
 * @returns {Shape}
 */
export function h(selector, props = {}, ...content) {
  const [tag, ...classes] = selector.split('.');
  if (props.class) classes.push(props.class);
  return {tag, props: {...props, class: classes.join(' ') || undefined}, children: flatten(content, [])};
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {any} value
 * @param {any} before
 */
function setProp(element, name, value, before) {
  if (value === before || name === 'key' || name === 'draw') return;
  if (name === 'style') {
    for (const property of Object.keys({...before, ...value})) {
      const wanted = value && value[property];
      if (wanted !== (before && before[property])) element.style.setProperty(property, wanted || null);
    }
  } else if (name === 'value') {
    if (element !== document.activeElement) Object.assign(element, {value});
  } else if (name.startsWith('on')) {
    Object.assign(element, {[name]: value || null});
  } else if (value === undefined || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, visible(String(value), true));
  }
}

/** @type {WeakMap<Node, Shape | string>} */
const shown = new WeakMap();

/**
 * @param {Element} parent
 * @param {Node | null} old
 * @param {Shape | string} shape
 * @returns {Node} `old`, if it could be kept.
 */
function update(parent, old, shape) {
  const before = old ? shown.get(old) : undefined;
  if (typeof shape === 'string') {
    const text = old && typeof before === 'string' ? old : document.createTextNode('');
    if (before !== shape) text.textContent = visible(shape, parent.tagName === 'PRE');
    if (text !== old) parent.insertBefore(text, old);
    return text;
  }
  const kept = typeof before === 'object' && before.tag === shape.tag && before.props.key === shape.props.key;
  const space = shape.tag === 'svg' ? svg : parent.namespaceURI;
  const element = /** @type {HTMLElement} */ (kept ? old : document.createElementNS(space, shape.tag));
  if (!kept) parent.insertBefore(element, old);
  const former = kept ? before.props : {};
  for (const name of Object.keys({...former, ...shape.props})) {
    setProp(element, name, shape.props[name], former[name]);
  }
  if (shape.props.draw) shape.props.draw(element);
  else render(element, shape.children);
  return element;
}

/**
 * Touches only what differs, so that a selection, the focus and a click that has begun all last.
 * @param {Element} parent
 * @param {Content} content
 */
export function render(parent, content) {
  const olds = [...parent.childNodes];
  const shapes = flatten(content, []);
  shapes.forEach((shape, index) => {
    const old = olds[index] || null;
    const node = update(parent, old, shape);
    shown.set(node, shape);
    if (old && node !== old) old.remove();
  });
  olds.slice(shapes.length).forEach((node) => node.remove());
}
