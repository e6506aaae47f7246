// The graph's zoom and search live in the URL's fragment, so that Back and reloading restore them.
const graph = document.querySelector('svg.fg');

function showAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  graph.show({zoom: Number(given.get('zoom')), query: given.get('search') ?? ''});
}

// The letters of one word are one step for Back.
function remember({zoom, query, isTyping}) {
  const entries = Object.entries({zoom, search: query}).filter(([, value]) => value);
  const fragment = String(new URLSearchParams(entries));
  if (fragment !== location.hash.slice(1))
    history[isTyping && history.state ? 'replaceState' : 'pushState'](isTyping, '', `#${fragment}`);
}

if (graph?.show) {
  fitFlameGraph(graph);
  graph.addEventListener('flamechange', ({detail}) => remember(detail));
  addEventListener('popstate', showAddress);
  addEventListener('keydown', event => {
    if (event.key === 'Escape') {
      remember({});
      showAddress();
    } else if (event.key === '/' && event.target.type !== 'search') {
      event.preventDefault();
      graph.startSearch();
    }
  });
  showAddress();
}
