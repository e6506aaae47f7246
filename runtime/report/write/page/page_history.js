// A region's calls over the time of the run.

function historyPlot({history, marks, slowest}, outer) {
  const {intervals} = profile, end = Math.max(1, intervals.at(-1)[0] + intervals.at(-1)[1]);
  const left = 62, width = outer - left - 12;
  const [rateTop, rateFloor, top, floor] = [20, 70, 104, 224];
  const x = ns => left + width * Math.min(ns / end, 1);
  const rates = history.map(([calls], i) => 1e9 * calls / Math.max(intervals[i][1], 1));
  // The first and the last can be too short for a rate that means much.
  const isSliver = i => 4 * intervals[i][1] < (i === 0 ? intervals[1] : i === rates.length - 1 && intervals[i - 1])?.[1];
  const highest = Math.max(...rates.filter((_, i) => !isSliver(i))) || Math.max(...rates) || 1;
  const rateY = rate => rateFloor - (rateFloor - rateTop) * Math.min(rate / highest, 1);
  const times = [...history.flatMap(([, ...own]) => own), ...marks.map(([, ns]) => ns)].filter(ns => ns > 0);
  const low = Math.min(...times) / 1.3, high = Math.max(...times) * 1.3;
  const y = ns => floor - (floor - top) * Math.log(Math.max(ns, low) / low) / Math.log(high / low);
  const series = [['Max', 'max', 3], ['p99', 'p99', 2], ['p50', 'p50', 1]];

  const level = (at, text) => [svg('line', {x1: left, x2: left + width, y1: at, y2: at}),
                               svg('text', {x: left - 6, y: at + 4, 'text-anchor': 'end'}, text)];
  const steps = ([, name, field]) => svg('path', {class: name, d: history.map((own, i) => !own[field] ? '' :
      `${history[i - 1]?.[field] ? 'L' : 'M'}${x(intervals[i][0])} ${y(own[field])}H${x(intervals[i][0] + intervals[i][1])}`).join('')});
  const cells = i => [intervals[i][2], formatExact(history[i][0]), formatCount(rates[i]),
                      ...[1, 2, 3].map(field => history[i][field] ? formatTime(history[i][field]) : '-')];
  const titles = ['From', 'Calls', 'Calls/s', 'p50', 'p99', 'Max'];
  const stretch = ([start, ns], i) => [
    svg('rect', {class: 'rate', x: x(start), width: x(start + ns) - x(start), y: rateY(rates[i]),
                 height: rateFloor - rateY(rates[i])}),
    svg('rect', {class: 'stretch', x: x(start), width: x(start + ns) - x(start), y: rateTop, height: floor - rateTop},
        svg('title', {}, cells(i).map((text, k) => `${titles[k]} ${text}`).join(', ')))];
  const mark = ([at, ns], i) => svg('circle', {cx: x(at), cy: y(ns), r: 3.5},
                                    svg('title', {}, `${slowest?.[i]?.[1] ?? ''} ${formatTime(ns)}`));
  const key = ([title, name], i) => svg('text', {class: name, x: left + 40 * (2 - i), y: top - 8}, title);
  return [
    svg('svg', {class: 'plot', viewBox: `0 0 ${outer} ${floor + 22}`, role: 'img', 'aria-label': 'Calls over time'},
        svg('text', {x: left, y: 12}, 'calls a second'), level(rateFloor, '0'), level(rateTop, formatCount(highest)),
        times.length > 0 && [
          axisTimes(low, high, 4).map(ns => level(y(ns), formatTime(ns).replace(/\.0+ /, ' '))),
          series.map(key), svg('text', {x: left + 120, y: top - 8}, '○ slowest calls'), series.map(steps)],
        intervals.map(stretch), marks.map(mark),
        svg('text', {x: left, y: floor + 16}, intervals[0][2]),
        svg('text', {x: left + width, y: floor + 16, 'text-anchor': 'end'}, `${formatTime(end)} later`)),
    Boolean(profile.history_gap) && html('p', {class: 'legend'}, profile.history_gap),
    html('details', {id: 'stretches'}, html('summary', {}, 'As a table'),
         plainTable(titles, intervals.map((_, i) => cells(i))))];
}
