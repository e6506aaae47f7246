// The page, from top to bottom.

function header() {
  const fact = (value, words) => html('span', {}, html('b', {}, value), ` ${words}`);
  const count = (number, one, many = `${one}s`) => fact(formatExact(number), number === 1 ? one : many);
  const wall = profile.runs.reduce((sum, run) => sum + run.wall_ns, 0);
  const note = ({warning, text}) => html('li', {class: warning && 'warning'}, visible(text));
  return html('header', {}, html('div', {class: 'brand'}, 'perfregion'),
              html('h1', {}, visible(profile.runs[0]?.command ?? profile.processes[0]?.name ?? '')),
              html('div', {class: 'facts'}, wall > 0 && fact(formatTime(wall), 'in all'),
                   profile.runs.length > 1 && count(profile.runs.length, 'run', 'runs, summed'),
                   profile.ranks > 0 && count(profile.ranks, 'rank'),
                   count(profile.processes.length, 'process', 'processes'),
                   count(profile.threads.length, 'thread'), count(profile.regions.length, 'region'),
                   fact(formatTime(profile.overhead_ns), 'to measure one region')),
              html('ul', {class: 'notes'}, profile.notes.filter(n => n.warning).map(note),
                   profile.notes.filter(n => !n.warning).map(note)));
}

function legend() {
  const uses = test => profile.tree.some(test);
  return html('p', {class: 'legend'}, [
    'Choose a row for its details. The bright part of a bar is self time.',
    uses(row => row.too_short) && '* Too short to trust: measuring costs over a tenth of each call.',
    uses(row => Object.keys(row.counted_calls).length || row.timed_calls < row.outermost_calls) &&
        '> Some calls are missing from the figure.',
    uses(row => Object.keys(row.coverage).length) && '~ Scaled from part of the time.',
  ].filter(Boolean).join('\u2003'));
}

function regionSection() {
  const processes = profile.processes.length > 1 ? profile.processes.filter(p => p.tree.length) : [];
  const threads = profile.threads.length > 1 ? profile.threads.filter(t => t.tree.length) : [];
  const parts = [profile, ...processes, ...threads], table = new RegionTable();
  const options = (label, some, first) => some.length > 0 && html(
      'optgroup', {label}, some.map((part, i) => html('option', {value: first + i}, visible(part.label))));
  const show = () => table.show(parts[scope.value], flat.checked);
  const scope = html('select', {id: 'scope', 'aria-label': 'Threads', onchange: show},
                     html('option', {value: 0}, 'All threads'), options('Processes', processes, 1),
                     options('Threads', threads, 1 + processes.length));
  const flat = html('input', {id: 'flat', type: 'checkbox', onchange: show});
  const filter = html('input', {id: 'filter', type: 'search', placeholder: 'Filter by name',
                                'aria-label': 'Filter by name', oninput: () => {
    table.filter = filter.value.toLowerCase();
    table.draw();
  }});
  scope.hidden = parts.length === 1;
  show();
  return html('section', {}, html('h2', {}, 'Regions'),
              html('div', {class: 'controls'}, scope, html('label', {}, flat, ' Flat list'), filter),
              table.frame, legend(), table.details);
}

function listSection(id, title, titles, items, line) {
  const frame = html('div', {class: 'frame', id});
  const draw = limit => frame.replaceChildren(plainTable(titles, items.slice(0, limit).map(line)),
                                              moreButton(limit, items.length, draw) || '');
  draw(ROWS_AT_ONCE);
  return html('section', {}, html('h2', {}, title), frame);
}

function rankSection() {
  const line = ({id, ranks}) => [
    html('span', {class: 'name'}, regionLabel(id)), ...(!ranks ? ['?'] : [
      formatTime(ranks.min_ns), formatTime(ranks.mean_ns), formatTime(ranks.max_ns),
      `+${(ranks.mean_ns ? 100 * (ranks.max_ns / ranks.mean_ns - 1) : 0).toFixed(0)}%`,
      `rank ${ranks.min_rank}`, `rank ${ranks.max_rank}`])];
  return listSection('ranks', 'Time per rank',
                     ['Region', 'Min', 'Mean', 'Max', 'Imbalance', 'Fastest', 'Slowest'],
                     profile.regions, line);
}

function threadSection() {
  const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
  const threads = profile.threads.filter(thread => thread.tree.length).map(thread => {
    const roots = thread.tree.filter(row => row.path.length === 1);
    return {thread, ns: roots.some(row => row.total_ns === null) ? null : sum(roots, 'total_ns')};
  });
  const longest = threads.reduce((most, {ns}) => Math.max(most, ns), 1);
  const line = ({thread, ns}) => [
    visible(thread.label),
    html('span', {class: 'name'},
         regionLabel(thread.regions.reduce((a, b) => b.self_ns > a.self_ns ? b : a).id)),
    formatExact(sum(thread.regions, 'calls')), [formatTime(ns), bar(ns / longest)]];
  return listSection('threads', 'Threads', ['Thread', 'Most self time', 'Calls', 'Time in regions'],
                     threads, line);
}

// The flame graph comes ready-made, and only has to take its place.
const flameSection = document.getElementById('flame');
flameSection?.remove();
fill(document.body, {}, [header(), profile.regions.length > 0 && [
  regionSection(), flameSection, profile.ranks > 1 && rankSection(),
  profile.threads.length > 1 && threadSection()]]);
