// How long a row's calls took.

function axisTimes(from, to, most) {
  for (const steps of [[1, 2, 5], [1, 3], [1]]) {
    const times = [];
    for (let decade = 1; decade <= to; decade *= 10)
      times.push(...steps.map(step => step * decade).filter(ns => ns >= from && ns <= to));
    if (times.length < 2) break;
    if (times.length <= most) return times;
    if (steps.length === 1) return times.filter((_, i) => i % Math.ceil(times.length / most) === 0);
  }
  return [from, Math.sqrt(from * to), to];
}

function histogram(row, outer) {
  if (!row.histogram) return html('p', {class: 'faint'}, 'The durations are unknown.');
  const {low, high, bars} = row.histogram;
  const [p50, p99] = ['p50', 'p99'].map(title => valueIn(row, columnIndex(title)));
  const left = 62, width = outer - left - 24;
  const top = 36, floor = 196, most = Math.max(...bars), step = width / bars.length;
  const time = fraction => low * (high / low) ** fraction;
  const x = ns => left + width * Math.log(Math.max(ns, low) / low) / Math.log(high / low);
  // A square root keeps the rare slow calls in sight.
  const y = count => Math.min(floor - (floor - top) * Math.sqrt(count / most), count ? floor - 2 : floor);
  const range = i => `${formatTime(time(i / bars.length))} to ${formatTime(time((i + 1) / bars.length))}`;

  const level = count => [
    svg('line', {x1: left, x2: left + width, y1: y(count), y2: y(count)}),
    svg('text', {x: left - 6, y: y(count) + 4, 'text-anchor': 'end'}, formatCount(count))];
  const column = (count, i) => count > 0 && svg(
      'rect', {x: left + i * step + 0.5, width: step - 1, y: y(count), height: floor - y(count)},
      svg('title', {}, `${range(i)}: ${formatExact(count)}`));
  // A count stands above its bar unless a taller one is in the way.
  const label = (count, i) => {
    const text = formatCount(count), reach = Math.ceil((7 * text.length + 4) / step) - 1;
    const hidden = bars.some((other, k) => k !== i && Math.abs(k - i) <= reach &&
                                           (other > count || (other === count && k < i)));
    const middle = left + Math.max((i + 0.5) * step, 3.5 * text.length);  // clear of the axis
    return count > 0 && !hidden && svg('text', {class: 'count', x: middle, y: y(count) - 4,
                                                'text-anchor': 'middle'}, text);
  };
  const mark = (name, ns, anchor) => [
    svg('line', {class: 'mark', x1: x(ns), x2: x(ns), y1: 16, y2: floor}),
    svg('text', {class: 'mark', x: x(ns), y: 12, 'text-anchor': anchor}, name)];
  const tick = ns => svg('text', {x: x(ns), y: floor + 16, 'text-anchor': 'middle'},
                         formatTime(ns).replace(/\.0+ /, ' '));
  const crowded = x(p99) - x(p50) < 30;
  return [
    svg('svg', {class: 'histogram', viewBox: `0 0 ${outer} ${floor + 38}`, role: 'img',
                'aria-label': 'Calls by duration'},
        [...new Set([0, Math.round(most / 4), most])].map(level), bars.map(column),
        axisTimes(low, high, Math.floor(width / 60)).map(tick),
        mark('p50', p50, crowded ? 'end' : 'middle'),
        p99 > p50 && mark('p99', p99, crowded ? 'start' : 'middle'), bars.map(label),
        svg('text', {transform: `translate(12 ${(top + floor) / 2}) rotate(-90)`, 'text-anchor': 'middle'},
            'calls (square-root scale)'),
        svg('text', {x: left + width / 2, y: floor + 34, 'text-anchor': 'middle'},
            'duration of a call (logarithmic scale)')),
    html('details', {id: 'counts'}, html('summary', {}, 'As a table'),
         plainTable(['Duration', 'Calls'],
                    bars.flatMap((count, i) => count ? [[range(i), formatExact(count)]] : [])))];
}
