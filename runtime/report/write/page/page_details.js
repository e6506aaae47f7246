// The panel about one row: its latency histogram, its counters, and who spent its time.

const CHART = {width: 640, height: 220, left: 46, right: 24, top: 22, bottom: 24, bars: 60};

// Bars are of equal width on a logarithmic axis, and never finer than the measured buckets.
function histogramBars(row) {
  const low = Math.log(Math.max(row.min_ns, 1) / 1.1), high = Math.log(Math.max(row.max_ns, 1) * 1.1);
  const finest = Math.log(1 + Math.max(1 / 16, 1 / Math.max(row.p50_ns, 4)));
  const count = Math.max(1, Math.min(CHART.bars, Math.floor((high - low) / finest)));
  const calls = new Array(count).fill(0);
  const position = ns => Math.max(0, Math.min(1, (Math.log(Math.max(ns, 1)) - low) / (high - low)));
  for (let i = 0; i < row.histogram.length; i += 2)
    calls[Math.min(count - 1, Math.floor(count * position(row.histogram[i])))] += row.histogram[i + 1];
  return {calls, position, time: fraction => Math.exp(low + fraction * (high - low))};
}

function axisTimes(from, to) {
  for (const steps of [[1], [1, 3], [1, 2, 5]].reverse()) {
    const times = [];
    for (let decade = 1; decade <= to; decade *= 10)
      times.push(...steps.map(step => step * decade).filter(ns => ns >= from && ns <= to));
    if (times.length < 2) break;
    if (times.length <= 9 || steps.length === 1) return times;
  }
  return [from, Math.sqrt(from * to), to];
}

function histogram(row) {
  if (row.p50_ns === null) return html('p', {class: 'faint'}, 'The durations are unknown.');
  const {calls, position, time} = histogramBars(row);
  const width = CHART.width - CHART.left - CHART.right, floor = CHART.height - CHART.bottom;
  const most = Math.max(...calls), step = width / calls.length;
  const x = ns => CHART.left + width * position(ns);
  // A square root keeps the rare slow calls in sight.
  const y = count => floor - (floor - CHART.top) * Math.sqrt(count / most);
  const level = count => [
    svg('line', {x1: CHART.left, x2: CHART.left + width, y1: y(count), y2: y(count)}),
    svg('text', {x: CHART.left - 6, y: y(count) + 4, 'text-anchor': 'end'}, formatCount(count))];
  const column = (count, i) => count > 0 && svg(
      'rect', {x: CHART.left + i * step + 0.5, width: step - 1, y: Math.min(y(count), floor - 2),
               height: Math.max(floor - y(count), 2)},
      svg('title', {}, `${formatTime(time(i / calls.length))} to ` +
          `${formatTime(time((i + 1) / calls.length))}: ${formatExact(count)}`));
  const mark = (name, ns, anchor) => [
    svg('line', {class: 'mark', x1: x(ns), x2: x(ns), y1: CHART.top - 6, y2: floor}),
    svg('text', {class: 'mark', x: x(ns), y: CHART.top - 10, 'text-anchor': anchor}, name)];
  const tick = ns => svg('text', {x: x(ns), y: floor + 16, 'text-anchor': 'middle'},
                         formatTime(ns).replace(/\.0+ /, ' '));
  const crowded = x(row.p99_ns) - x(row.p50_ns) < 30;
  return svg('svg', {class: 'histogram', viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: 'img',
                     'aria-label': 'Calls by duration'},
             [...new Set([0, Math.round(most / 4), most])].map(level), calls.map(column),
             axisTimes(time(0), time(1)).map(tick),
             [mark('p50', row.p50_ns, crowded ? 'end' : 'middle'),
              row.p99_ns > row.p50_ns && mark('p99', row.p99_ns, crowded ? 'start' : 'middle')]);
}

function counterTable(row) {
  const perCall = (total, calls) => total === null || !calls ? null : total / calls;
  const timeRow = (name, ns) => [name, timeTotal(row, ns), formatTime(perCall(ns, row.timed_calls))];
  const eventRow = event => {
    const calls = own(row.counted_calls, event.name) ?? row.outermost_calls;
    const coverage = own(row.coverage, event.name);
    const ran = coverage === null ? '' : ` (ran ${(100 * coverage).toFixed(0)}% of the time)`;
    return [visible(event.name) + ran, eventTotal(event, row),
            formatEvent(event, perCall(row.counters[event.name], calls))];
  };
  return plainTable(['', 'Total', 'Per call'], [
    timeRow('time', row.total_ns), timeRow('self time', row.self_ns), ...countedEvents.map(eventRow),
    ...metricNames.map(name => [visible(name), row.metric_cells[name], ''])]);
}

// The threads with the most time in this row: its path, or in the flat list its region.
function threadTable(row) {
  const MOST_SHOWN = 8;
  const matches = other => row.path ? String(other.path) === String(row.path) : other.id === row.id;
  const spenders = profile.threads
      .map(thread => ({thread, spent: (row.path ? thread.tree : thread.regions).find(matches)}))
      .filter(({spent}) => spent).sort((a, b) => b.spent.total_ns - a.spent.total_ns);
  const line = ({thread, spent}) => [
    visible(thread.label), formatExact(spent.calls),
    [timeTotal(spent, spent.total_ns), bar(spent.total_ns / (spenders[0].spent.total_ns || 1))]];
  const rest = spenders.length - MOST_SHOWN;
  return [plainTable(['', 'Calls', 'Total'], spenders.slice(0, MOST_SHOWN).map(line)),
          rest > 0 && html('p', {class: 'legend'}, `and ${formatExact(rest)} more`)];
}

function describeCalls(row) {
  const parts = [`${formatExact(row.calls)} call${row.calls === 1 ? '' : 's'}`];
  if (row.outermost_calls < row.calls) parts.push(`${formatExact(row.outermost_calls)} outermost`);
  if (row.abandoned) parts.push(`${formatExact(row.abandoned)} abandoned`);
  if (row.open_calls) parts.push(`${formatExact(row.open_calls)} still open at the end`);
  for (const name of ['min', 'p50', 'p99', 'max'])
    parts.push(`${name} ${formatTime(row[`${name}_ns`])}`);
  return parts.join(' · ');
}

function details(row) {
  const path = row.path ?? [row.id];
  const sites = regionsById.get(path.at(-1)).sites.map(site => `${visible(site.file)}:${site.line}`);
  const panel = (title, content) => html('div', {}, html('h4', {}, title), content);
  return [
    html('h3', {}, html('span', {class: 'faint'}, path.slice(0, -1).map(id => `${regionLabel(id)} › `)),
         regionLabel(path.at(-1))),
    html('p', {class: 'faint'}, [...sites, describeCalls(row)].join(' · ')),
    html('div', {class: 'panels'}, panel('Calls by duration', histogram(row)),
         panel('Time and counters', counterTable(row)),
         profile.threads.length > 1 && panel('Threads', threadTable(row)))];
}
