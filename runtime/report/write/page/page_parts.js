// The profile, and small parts that the rest of the page is made of. Users' text reaches the
// document only as text nodes and attribute values.

const profile = JSON.parse(document.getElementById('profile').textContent);
const regionsById = new Map(profile.regions.map(region => [region.id, region]));
const countedEvents = profile.events.filter(event => ['ok', 'partial'].includes(event.status));
const metricNames = Object.keys(profile.regions[0]?.metrics ?? {});

// Attributes named on* are listeners. Attributes and children that are false or null are left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child !== false && child !== null) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function plainTable(titles, rows) {
  return html('table', {}, html('thead', {}, html('tr', {}, titles.map(t => html('th', {}, t)))),
              html('tbody', {}, rows.map(row => html('tr', {}, row.map(c => html('td', {}, c))))));
}

function visible(text) {
  const controls = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
  return text.replace(controls, control => {
    const code = control.charCodeAt(0);
    return {9: '\\t', 10: '\\n', 13: '\\r'}[code] ??
        (code < 128 ? '\\x' : '\\u') + code.toString(16).padStart(code < 128 ? 2 : 4, '0');
  });
}

function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + units[unit];
}

function formatTime(ns) {
  if (ns === null) return '?';
  return ns < 999.5 ? `${Math.round(ns)} ns` : scaled(ns / 1000, [' µs', ' ms', ' s']);
}

function formatExact(count) {
  return count === null ? '?' : count.toLocaleString('en-US');
}

function formatCount(count) {
  if (count === null) return '?';
  if (count >= 99999.5) return scaled(count, ['', 'k', 'M', 'G', 'T', 'P', 'E']);
  if (count >= 99.95 || Number.isInteger(count)) return formatExact(Math.round(count));
  return count.toLocaleString('en-US', {maximumSignificantDigits: 3});
}

function formatEvent(event, value) {
  return event.unit === 'ns' ? formatTime(value) : formatCount(value);
}

// An event can have any name, even that of a property which every object has.
function own(object, key) {
  return Object.hasOwn(object, key) ? object[key] : null;
}

function eventTotal(event, row) {
  const value = row.counters[event.name];
  if (value === null) return '?';
  return (own(row.counted_calls, event.name) === null ? '' : '>') +
      (own(row.coverage, event.name) === null ? '' : '~') + formatEvent(event, value);
}

function timeTotal(row, ns) {
  return (ns !== null && row.timed_calls < row.outermost_calls ? '>' : '') + formatTime(ns);
}

function regionLabel(id) {
  return visible(regionsById.get(id).label);
}

function bar(share, selfShare = share) {
  const part = (name, fraction) =>
      html('i', {class: name, style: `width: ${100 * Math.max(0, Math.min(fraction, 1))}%`});
  return html('span', {class: 'bar'}, part('self', selfShare), part('nested', share - selfShare));
}

// Long lists are drawn a part at a time. `draw` takes how many rows to show.
const ROWS_AT_ONCE = 500;

function moreButton(shown, total, draw) {
  return total > shown &&
      html('button', {class: 'more', onclick: () => draw(2 * shown)},
           `Show more (${formatExact(total - shown)} hidden)`);
}
