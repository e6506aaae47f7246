// Small things that the rest of the page is made of. Users' text reaches the document only as text
// nodes and attribute values.

// Attributes named on* are listeners. Attributes and children that are false or null are left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child !== false && child !== null) node.append(child);
  return node;
}

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// The figures that the page works out for itself are rounded as in report/util/units.c.
function fixed(value, decimals) {
  const scale = 10 ** decimals, whole = Math.floor(value);
  return (whole + Math.floor((value - whole) * scale + 0.5) / scale).toFixed(decimals);
}

function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + units[unit];
}

function formatTime(ns) {
  if (ns === null) return '?';
  return ns < 999.5 ? `${fixed(ns, 0)} ns` : scaled(ns / 1000, [' us', ' ms', ' s']);
}

const formatExact = count => count.toLocaleString('en-US');
const countOf = (count, thing) => `${formatExact(count)} ${thing}${count === 1 ? '' : 's'}`;

function formatCount(count) {
  if (count >= 99999.5) return scaled(count, ['', 'k', 'M', 'G', 'T', 'P', 'E']);
  if (count >= 99.95 || Number.isInteger(count)) return formatExact(Math.round(count));
  return count.toLocaleString('en-US', {maximumSignificantDigits: 3});
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

// Where there is no room, it loses its middle, since both ends of a qualified name matter. Two halves
// of a text that runs leftwards would change places.
function nameOf(label) {
  const characters = [...label];
  const split = characters.length > 14 && !RIGHT_TO_LEFT.test(label) ? -9 : characters.length;
  return html('span', {class: 'name', title: label},
              html('span', {dir: 'auto'}, characters.slice(0, split).join('')),
              html('span', {}, characters.slice(split).join('')));
}

// Each piece is a class and a fraction of the whole.
function bar(...pieces) {
  return html('span', {class: 'bar'}, pieces.map(([name, fraction]) => html(
      'i', {class: name, style: `width: ${100 * Math.max(0, Math.min(fraction || 0, 1))}%`})));
}

const tableHead = titles => html('thead', {}, html('tr', {}, titles.map(title => html('th', {}, title))));

function plainTable(titles, rows) {
  return html('table', {}, tableHead(titles),
              html('tbody', {}, rows.map(row => html('tr', {}, row.map(c => html('td', {}, c))))));
}

// A place for a picture whose lettering must not be scaled. Once it is in the page, its fit() calls
// draw(width), which gives the picture and then whatever goes with it.
function fitted(draw) {
  const box = html('div', {class: 'fitted'});
  let width;
  box.fit = () => {
    if (width === (width = box.clientWidth)) return;
    const parts = [draw(width)].flat();
    if (box.firstChild) box.firstChild.replaceWith(parts[0]);
    else fill(box, {}, parts);
  };
  return box;
}

const inNaturalOrder = new Intl.Collator('en', {numeric: true}).compare;

// An order is a column's index and a direction, as in "2d" or "0a". The first column holds names.
function comparer(order, valueOf) {
  const column = parseInt(order), direction = order.endsWith('a') ? 1 : -1;
  return (a, b) => {
    const x = valueOf(a, column) ?? null, y = valueOf(b, column) ?? null;
    if (x === null || y === null) return (x === null) - (y === null);  // unknown goes last
    return (typeof x === 'string' ? inNaturalOrder(x, y) : x - y) * direction;
  };
}

// A table in a frame of its own, whose order is `state[key]`. A long one is drawn in parts.
class SortedTable {
  constructor(id, key, titles, usualOrder, rowsAtOnce = 500) {
    Object.assign(this, {key, titles, usualOrder, rowsAtOnce, limit: rowsAtOnce});
    this.frame = html('div', {class: 'frame', id, onfocusin: ({target}) => this.reveal(target)});
  }

  // Tabbing through the titles scrolls to the right, where a row's name is out of sight. And browsers
  // are content with a title that is half hidden, or lies under the column of names.
  reveal(target) {
    const {frame} = this, title = target.closest('th'), names = frame.querySelector('th');
    if (target.closest('tbody') || title === names) frame.scrollLeft = 0;
    if (!title || title === names || !target.matches(':focus-visible')) return;
    const own = title.getBoundingClientRect(), start = frame.getBoundingClientRect().left + frame.clientLeft;
    const left = Math.max(start, names.getBoundingClientRect().right);
    frame.scrollLeft += Math.min(own.left - left, Math.max(own.right - start - frame.clientWidth, 0));
  }

  get order() {
    const order = state[this.key];
    return /^\d+[ad]$/.test(order) && parseInt(order) < this.titles.length ? order : this.usualOrder;
  }

  heading(title, column) {
    const {order} = this, isSorted = parseInt(order) === column, ascends = order.endsWith('a');
    const onclick = () => {
      change({[this.key]: column + ((isSorted ? !ascends : column === 0) ? 'a' : 'd')});
      this.frame.querySelector('th[aria-sort] button').focus({preventScroll: true});
    };
    return html('th', {'aria-sort': isSorted && (ascends ? 'ascending' : 'descending')},
                html('button', {onclick}, title));
  }

  // When `subject` or the order changes, the rows are others, so it starts again from the top.
  draw(items, line, subject, fewest = 0) {
    const isAnother = this.showing !== (this.showing = `${this.order} ${subject}`);
    this.limit = Math.max(isAnother ? this.rowsAtOnce : this.limit, fewest);
    const shown = this.limit, more = Math.min(Math.max(shown, 500), items.length - shown);
    const onclick = () => {
      this.draw(items, line, subject, shown + more);
      const first = this.frame.querySelector('tbody').children[shown], stop = first.querySelector('.link') ?? first;
      if (stop === first && first.tabIndex < 0) first.tabIndex = -1;
      stop.focus();
    };
    refill(this.frame,
           html('table', {},
                html('thead', {}, html('tr', {}, this.titles.map((title, i) => this.heading(title, i)))),
                html('tbody', {}, items.slice(0, this.limit).map(line))),
           more > 0 && html('button', {class: 'more', onclick}, `Show ${formatExact(more)} more` +
                            (shown + more < items.length ? ` of ${formatExact(items.length - shown)}` : '')));
    if (isAnother) this.frame.scrollTop = 0;
  }

  // Each item has its `values` to sort by, and a function that gives its `cells`.
  drawList(items, subject) {
    const line = item => html('tr', {class: Boolean(item.chosen) && 'chosen'},
                              item.cells().map(cell => html('td', {}, cell)));
    this.draw([...items].sort(comparer(this.order, (item, column) => item.values[column])), line,
              subject);
  }
}
