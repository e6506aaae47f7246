// The table of regions: a tree or a flat list, sorted by any column, of all threads or of one.

const rowRegion = row => row.path?.at(-1) ?? row.id;

function regionColumns() {
  const time = (title, key) => ({title, value: row => row[key], cell: row => formatTime(row[key])});
  const count = (title, key) => ({title, value: row => row[key], cell: row => formatExact(row[key])});
  const total = (title, key) => ({title, value: row => row[key], cell: row => timeTotal(row, row[key])});
  const share = (row, all) => [`${(100 * row.total_ns / all).toFixed(1)}%`,
                               bar(row.total_ns / all, row.self_ns / all)];
  return [
    {title: 'Region', value: row => regionLabel(rowRegion(row)), ascending: true},
    count('Calls', 'calls'), total('Total', 'total_ns'),
    {title: 'Share', value: row => row.total_ns,
     cell: (row, all) => row.total_ns === null || !all ? '?' : share(row, all)},
    total('Self', 'self_ns'), time('p50', 'p50_ns'), time('p99', 'p99_ns'), time('Max', 'max_ns'),
    profile.regions.some(region => region.abandoned) && count('Abandoned', 'abandoned'),
    profile.sampled && count('Samples', 'samples'),
    ...countedEvents.map(event => ({title: visible(event.name), value: row => row.counters[event.name],
                                    cell: row => eventTotal(event, row)})),
    ...metricNames.map(name => ({title: visible(name), value: row => row.metrics[name],
                                 cell: row => row.metric_cells[name]})),
  ].filter(Boolean);
}

// Rows come each before its children. Returns the roots.
function growTree(rows) {
  const ancestors = [{children: []}];
  for (const row of rows) {
    const depth = (row.path?.length ?? 1) - 1, node = {row, depth, children: [], folded: false};
    ancestors[depth].children.push(node);
    ancestors[depth + 1] = node;
  }
  return ancestors[0].children;
}

class RegionTable {
  constructor() {
    this.columns = regionColumns();
    this.sortColumn = this.columns.find(column => column.title === 'Total');
    this.ascending = false;
    this.filter = '';
    this.frame = html('div', {class: 'frame', id: 'regions'});
    this.details = html('div', {id: 'details'});
  }

  // `part` is the profile, one of its processes or one of its threads.
  show(part, flat) {
    this.roots = growTree(flat ? part.regions : part.tree);
    this.allNs = part.tree.reduce((sum, row) => sum + (row.path.length > 1 ? 0 : row.total_ns), 0);
    this.choose(this.roots[0]);
    this.draw();
  }

  choose(node) {
    this.chosen = node;
    this.details.replaceChildren(...details(node.row));
  }

  sortBy(column) {
    this.ascending = column === this.sortColumn ? !this.ascending : Boolean(column.ascending);
    this.sortColumn = column;
    this.draw();
    this.frame.querySelector('th[aria-sort] button').focus();
  }

  // Unknown values go last, whichever the direction.
  compare(a, b) {
    const x = this.sortColumn.value(a.row), y = this.sortColumn.value(b.row);
    if (x === null || y === null) return (x === null) - (y === null);
    return (x < y ? -1 : x > y ? 1 : 0) * (this.ascending ? 1 : -1);
  }

  // A filter keeps the rows that match, and those around them.
  listShown(siblings, shown) {
    for (const node of siblings.sort((a, b) => this.compare(a, b))) {
      const length = shown.push(node);
      if (!node.folded || this.filter) this.listShown(node.children, shown);
      const matches = regionLabel(rowRegion(node.row)).toLowerCase().includes(this.filter);
      if (!matches && shown.length === length) shown.pop();
    }
    return shown;
  }

  fold(node, folded) {
    node.folded = folded;
    this.choose(node);
    this.draw(this.limit);
    this.frame.querySelector('.chosen')?.focus();
  }

  nameCell(node) {
    const DEEPEST_INDENT = 24, label = regionLabel(rowRegion(node.row));
    const folder = node.children.length ?
        html('button', {class: 'fold', tabindex: -1, 'aria-label': node.folded ? 'Unfold' : 'Fold',
                        onclick: () => this.fold(node, !node.folded)}, node.folded ? '▸' : '▾') :
        html('span', {class: 'fold'});
    return html('td', {style: `padding-left: ${10 + 16 * Math.min(node.depth, DEEPEST_INDENT)}px`},
                folder, html('span', {class: 'name', title: label}, label),
                node.row.too_short && html('span', {class: 'flag', title: 'Too short to trust'}, ' *'));
  }

  onKey(event, node) {
    const row = event.currentTarget;
    const action = {
      ArrowUp: () => row.previousSibling?.focus(), ArrowDown: () => row.nextSibling?.focus(),
      ArrowLeft: () => this.fold(node, true), ArrowRight: () => this.fold(node, false)}[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  line(node) {
    const onfocus = event => {
      this.frame.querySelector('.chosen')?.classList.remove('chosen');
      event.currentTarget.classList.add('chosen');
      this.choose(node);
    };
    const cell = column => html('td', {class: !column.value(node.row) && 'faint'},
                                column.cell(node.row, this.allNs));
    return html('tr', {tabindex: 0, class: node === this.chosen && 'chosen', onfocus,
                       onkeydown: event => this.onKey(event, node)},
                this.nameCell(node), this.columns.slice(1).map(cell));
  }

  draw(limit = ROWS_AT_ONCE) {
    this.limit = limit;
    const direction = this.ascending ? 'ascending' : 'descending';
    const heading = column => html('th', {'aria-sort': column === this.sortColumn && direction},
                                   html('button', {onclick: () => this.sortBy(column)}, column.title));
    const shown = this.listShown(this.roots, []);
    this.frame.replaceChildren(
        html('table', {}, html('thead', {}, html('tr', {}, this.columns.map(heading))),
             html('tbody', {}, shown.slice(0, limit).map(node => this.line(node)))),
        moreButton(limit, shown.length, more => this.draw(more)) || '');
  }
}
