// The page, from top to bottom.

// What was given up to keep the page small.
function sizeNote() {
  const [whole, ...parts] = profile.parts, cut = parts.filter(part => part.paths_left_out);
  const losses = [
    whole.paths_left_out && `it has the ${formatExact(whole.tree.length)} heaviest of ` +
        countOf(whole.tree.length + whole.paths_left_out, 'path'),
    cut.length && `${formatExact(cut.length)} threads or processes, when chosen alone, show only their ` +
        countOf(cut[0].tree.length, 'heaviest row'),
    profile.merged_threads && `the ${formatExact(profile.merged_threads)} least busy threads are merged`,
    profile.unlisted_processes &&
        `${formatExact(profile.unlisted_processes)} processes cannot be chosen alone`].filter(Boolean);
  return losses.length > 0 && html('li', {id: 'merged'}, `To keep this page small, ${losses.join('; ')}. ` +
      'Every figure shown is still whole. For the rest, use report --region, or --by thread.');
}

function header() {
  const note = ({warning, text}) => html('li', {class: warning && 'warning'}, text);
  return html('header', {}, html('div', {class: 'brand'}, 'perfregion'), html('h1', {}, profile.command),
              html('div', {class: 'faint'}, profile.extent),
              html('ul', {class: 'notes'}, profile.notes.filter(n => n.warning).map(note),
                   profile.notes.filter(n => !n.warning).map(note), sizeNote()));
}

function controls() {
  const options = (label, kind) => profile.parts.some(part => part.kind === kind) && html(
      'optgroup', {label},
      profile.parts.map((part, value) => part.kind === kind && html('option', {value}, part.label)));
  const scope = html('select', {id: 'scope', 'aria-label': 'Threads', autocomplete: 'off',
                                onchange: () => change({part: scope.value})},
                     html('option', {value: ''}, 'All threads'), options('Processes', 'process'),
                     options('Threads', 'thread'));
  // The chosen region stays chosen, in the tree by its heaviest path.
  const switchList = () => {
    const region = chosenRow() && regionOf(chosenRow());
    const row = (flat.checked ? flatRows(chosenPart()) : chosenPart().tree).find(row => regionOf(row) === region);
    change({flat: flat.checked ? 1 : '', row: row ? keyOf(row) : ''});
  };
  const flat = html('input', {id: 'flat', type: 'checkbox', autocomplete: 'off', onchange: switchList});
  const filter = html('input', {id: 'filter', type: 'search', placeholder: 'Filter: text or globs ( / )',
                                'aria-label': 'Filter by name', autocomplete: 'off',
                                oninput: () => change({filter: filter.value, folded: ''}, 'filter')});
  scope.hidden = profile.parts.length === 1;
  follow(['part', 'flat', 'filter'], () => {
    scope.value = profile.parts.indexOf(chosenPart()) || '';
    flat.checked = Boolean(state.flat);
    if (filter.value !== state.filter) filter.value = state.filter;
  });
  addEventListener('keydown', event => {
    if (event.key === 'Escape') {
      change({filter: '', row: '', zoom: '', search: ''});
    } else if (event.key === '/' && event.target.type !== 'search') {
      event.preventDefault();
      filter.focus();
    }
  });
  return html('div', {class: 'controls'}, scope, html('label', {}, flat, ' Flat list'), filter);
}

function regionSection() {
  const leftOut = html('p', {class: 'legend', id: 'left-out'});
  follow(['part', 'flat'], () => {
    const count = state.flat ? chosenPart().regions_left_out : chosenPart().paths_left_out;
    leftOut.hidden = !count;
    refill(leftOut, `${countOf(count, 'lighter row')} did not fit in this page.`);
  });
  const help = 'Choose a row for its details; Escape lets go. The bright part of a bar is self time.';
  return html('section', {}, html('h2', {}, 'Regions'), new RegionTable().frame, leftOut,
              html('p', {class: 'legend'}, [help, ...profile.legend].map(line => html('span', {}, line))),
              detailsPanel());
}

// The graph comes ready-made, with a script of its own.
function driveFlameGraph(section) {
  const graph = section.querySelector('svg');
  if (!graph.show) return section;
  graph.addEventListener('flamechange', ({detail}) =>
      change({zoom: detail.zoom || '', search: detail.query}, detail.isTyping ? 'search' : null));
  follow(['part', 'flat', 'filter', 'row', 'zoom', 'search'], () => {
    const threads = chosenPart().threads && new Set(chosenPart().threads);
    const row = chosenRow(), matches = regionFilter();
    const filtered = matches && pathsWithin(path => matches(path.region));
    const chosen = row && pathsWithin(path => row.path ? path.id === row.path : path.region.id === row.region);
    const allows = (set, id) => !set || set.has(id);
    graph.show({zoom: Number(state.zoom), query: state.search, keeps: (thread, path) =>
        allows(threads, thread) && allows(filtered, path) && allows(chosen, path)});
  });
  return fill(section, {}, [frameLines(graph)]);
}

function rankSection() {
  const table = new SortedTable(
      'ranks', 'ranks', ['Region', 'Min', 'Mean', 'Max', 'Max over mean', 'Lowest', 'Highest'], '2d');
  const item = ({label, ranks, excess}) => !ranks ? {values: [label], cells: () => [nameOf(label), '?']} : {
    values: [label, ranks.min_ns, ranks.mean_ns, ranks.max_ns, excess, ranks.min_rank, ranks.max_rank],
    cells: () => [nameOf(label), ...[ranks.min_ns, ranks.mean_ns, ranks.max_ns].map(formatTime),
                  `+${fixed(100 * excess, 0)}%`, `rank ${ranks.min_rank}`, `rank ${ranks.max_rank}`]};
  follow(['filter', 'ranks'], () =>
      table.drawList(profile.regions.filter(regionFilter() ?? (() => true)).map(item), state.filter));
  return html('section', {}, html('h2', {}, 'Time per rank'), table.frame);
}

function threadSection() {
  const table = new SortedTable('threads', 'threads', ['Thread', 'Most self time', 'Calls', 'Time in regions'], '3d');
  const threads = threadsOf(profile.parts[0]), longest = Math.max(...threads.map(({ns}) => ns));
  const item = part => ({
    chosen: state.part !== '' && threadsOf(chosenPart()).includes(part),
    values: [part.label, regions.get(part.busiest).label, part.calls, part.ns],
    cells: () => [partLink(part), nameOf(regions.get(part.busiest).label), formatExact(part.calls),
                  [formatTime(part.ns), bar(['self', part.ns / longest])]]});
  follow(['part', 'threads'], () => table.drawList(threads.map(item), ''));
  return html('section', {}, html('h2', {}, 'Threads'), table.frame);
}

const flameSection = document.getElementById('flame');
flameSection?.remove();
fill(document.body, {}, [header(), stuckSection(), profile.regions.length > 0 && [
  controls(), regionSection(), flameSection && driveFlameGraph(flameSection),
  profile.ranks > 1 && rankSection(), threadsOf(profile.parts[0]).length > 1 && threadSection()]]);
addEventListener('popstate', readAddress);
readAddress();
const flameGraph = document.querySelector('#flame svg');
if (flameGraph?.show) fitFlameGraph(flameGraph);
document.querySelector('#regions .chosen')?.scrollIntoView({block: 'nearest'});
