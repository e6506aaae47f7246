// The panel about one row: how long its calls took, where the time went, and who spent it.

function figureTable(row) {
  const line = ({title, is_time, is_sum, is_metric}, column) => {
    const text = textIn(row, column), value = valueIn(row, column);
    const each = !is_sum || !row.outermost ? '' : value === null ? '?' :
        text.match(/^[>~]*/)[0] + (is_time ? formatTime : formatCount)(value / row.outermost);
    return (is_sum || is_metric) && [title, text, each];
  };
  return plainTable(['', 'All calls', 'Per call'], profile.columns.map(line).filter(Boolean));
}

// Shown once the profile says why threads waited.
function waitSplit(row) {
  const pieces = [['task-clock', 'working', 'on a CPU'], ['runqueue-time', 'ready', 'waiting for a CPU'],
                  ['blocked-time', 'asleep', 'asleep'], ['Suspended', 'suspended', 'suspended']]
      .map(([title, name, words]) => ({name, words, column: columnIndex(title)}))
      .filter(({name, column}) => valueIn(row, column) !== null && (name !== 'suspended' || valueIn(row, column)));
  const sum = pieces.reduce((total, {column}) => total + valueIn(row, column), 0);
  const whole = Math.max(sum, valueIn(row, NET));
  return pieces.some(({name}) => name !== 'working') && whole > 0 && [
    bar(...pieces.map(({name, column}) => [name, valueIn(row, column) / whole])),
    html('ul', {}, pieces.map(({name, words, column}) => html(
        'li', {}, html('i', {class: name}),
        `${fixed(100 * valueIn(row, column) / whole, 1)}% ${words}, ${textIn(row, column)}`)))];
}

const spenderTable = new SortedTable('spenders', 'spenders', ['Thread', 'Calls', 'Time'], '2d', 8);

function partLink(part) {
  const index = profile.parts.indexOf(part);
  return html('button', {class: 'link', 'data-focus': `part-${index}`, onclick: () => change({part: index})},
              nameOf(part.label));
}

const threadsOf = whole => profile.parts.filter(
    part => part.kind === 'thread' && (!whole.threads || whole.threads.includes(part.threads[0])));

function spenders(row) {
  const threads = threadsOf(chosenPart());
  if (threads.length < 2) return false;
  const found = threads.map(part => ({part, spent: rowsOf(part).find(other => keyOf(other) === keyOf(row))}));
  const known = found.filter(({spent}) => spent);
  const unknown = found.filter(({part, spent}) => !spent && part.paths_left_out).length;
  const longest = Math.max(...known.map(({spent}) => valueIn(spent, NET)));
  spenderTable.drawList(known.map(({part, spent}) => ({
    values: [part.label, valueIn(spent, CALLS), valueIn(spent, NET)],
    cells: () => [partLink(part), textIn(spent, CALLS),
                  [textIn(spent, NET), bar(['self', valueIn(spent, NET) / longest])]],
  })), [state.part, state.flat, keyOf(row)]);
  return [known.length > 0 && spenderTable.frame, unknown > 0 && html('p', {class: 'legend'},
      `${countOf(unknown, 'thread')} may have run it too: the page has only their heaviest rows.`)];
}

// They are the region's, whatever the path. Each starts with its thread's number, its tag and its waits.
function slowestCalls({slowest, slowest_titles}) {
  if (slowest === null) return html('p', {class: 'faint'}, 'Not in this page: see report --slowest.');
  const {threads} = chosenPart(), calls = slowest?.filter(([thread]) => threads?.includes(thread) ?? true);
  const text = state.filter.trim().toLowerCase();
  const tag = call => html(text && isTagged(call, text) ? 'mark' : 'span', {class: 'tag', dir: 'auto'}, call[1]);
  const lines = call => html(
      'tbody', {}, html('tr', {}, html('td', {}, tag(call)), call.slice(3).map(cell => html('td', {}, cell.trim()))),
      call[2]?.length > 0 && html('tr', {}, html('td', {colspan: 1 + slowest_titles.length}, waitList(call[2]))));
  return Boolean(slowest) && [
    calls.length > 0 && html('table', {}, tableHead(['Tag', ...slowest_titles]), calls.map(lines)),
    calls.length < slowest.length && html('p', {class: 'legend'},
        `${slowest.length - calls.length} of the region's ${slowest.length} slowest were on other threads.`)];
}

function describeCalls(row) {
  const calls = valueIn(row, CALLS), words = [countOf(calls, 'call')];
  if (row.outermost < calls) words.push(`${formatExact(row.outermost)} outermost`);
  if (row.open) words.push(`${formatExact(row.open)} still open at the end`);
  if (row.histogram) words.push(`min ${formatTime(row.histogram.min)}`);
  return [...words, ...['p50', 'p99', 'Max'].map(
      title => `${title.toLowerCase()} ${textIn(row, columnIndex(title))}`)];
}

function describeTeam(row) {
  const [busy, imbalance] = ['Busy', 'Imbalance'].map(columnIndex);
  return valueIn(row, imbalance) !== null && html(
      'p', {}, valueIn(row, busy) !== null && `On average ${textIn(row, busy)} threads were busy. `,
      `The busiest thread worked ${textIn(row, imbalance)} more than the mean.`);
}

function details(row) {
  const region = regionOf(row), around = [];
  for (let path = paths.get(row.path)?.parent; path; path = path.parent) around.unshift(path.region.label);
  if (around.length > 8) around.splice(3, around.length - 6, `(${around.length - 6} levels)`);
  const panel = (id, title, content) => content && html('div', {id}, html('h4', {}, title), content);
  const facts = [state.part && chosenPart().label, ...region.sites,
                 region.more_sites && countOf(region.more_sites, 'more site'), ...describeCalls(row)];
  return [
    html('h3', {}, html('span', {class: 'faint'}, around.map(label => `${label} › `)), region.label),
    html('p', {class: 'faint'}, facts.filter(Boolean).map((fact, i) => [i > 0 && ' · ', html('span', {class: 'fact'}, fact)])),
    describeTeam(row),
    html('div', {class: 'panels'},
         html('div', {class: 'panels pictures'},
              panel('durations', 'Calls by duration', fitted(width => histogram(row, width))),
              panel('waits', 'Working and waiting', waitSplit(row)),
              panel('history', 'Over time, on all paths and threads',
                    Boolean(region.history) && fitted(width => historyPlot(region, width))),
              panel('who', 'Threads', spenders(row))),
         panel('figures', 'Time, counters and metrics', figureTable(row))),
    html('div', {class: 'panels'},
         panel('lines', 'Hottest lines, on all paths and threads', lineTable(region.lines, region.line_samples)),
         panel('waited', 'Waits, on all paths and threads', waitList(region.waits)),
         panel('slowest', 'Slowest calls, on any path', slowestCalls(region))),
    !region.lines && html('p', {class: 'legend'},
                          'Only the heaviest regions have their history, lines and waits in this page.')];
}

// Until a row is chosen, it is about the first region of the tree that the filter matches.
function detailsPanel() {
  const panel = html('div', {id: 'details'});
  const fit = () => panel.querySelectorAll('.fitted').forEach(box => box.fit());
  addEventListener('resize', fit);
  follow(['part', 'flat', 'filter', 'row', 'spenders'], () => {
    const matches = regionFilter() ?? (() => true);
    const first = chosenPart().tree.map(regionOf).find(matches), rows = filteredRows();
    const row = chosenRow() ?? rows.find(row => regionOf(row) === first) ?? rows.find(row => matches(regionOf(row)));
    panel.hidden = !row;
    refill(panel, Boolean(row) && details(row));
    fit();
  });
  return panel;
}
