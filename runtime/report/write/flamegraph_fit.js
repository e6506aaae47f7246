// Makes a graph in a page as wide as the element around it, with its lettering at full size. The
// words above and below the frames become HTML, which wraps where the picture's text cannot.
function fitFlameGraph(graph) {
  const box = graph.parentElement;
  const element = (tag, className, ...children) => {
    const made = Object.assign(document.createElement(tag), {className});
    made.append(...children);
    return made;
  };
  const take = selector => [...graph.querySelectorAll(selector)].map(part => (part.remove(), part));
  const asHtml = (selector, tag = 'div') =>
      take(selector).map(text => element(tag, text.getAttribute('class'), text.textContent));
  const keys = [...take('.fg-legend')[0].querySelectorAll('rect')].map(rect => {
    const swatch = element('i', '');
    swatch.style.background = rect.getAttribute('fill');
    return element('span', 'fg-note', swatch, rect.nextElementSibling.textContent);
  });

  box.classList.add('fg', 'fg-box');
  const words = [
      element('div', 'fg-heading', ...asHtml('.fg-title'), ...asHtml('.fg-matched'),
              ...asHtml('.fg-reset', 'button'), element('div', 'fg-search', ...take('.fg-search')[0].children)),
      ...asHtml('.fg-note')];
  const footing = element('div', 'fg-footing', ...asHtml('.fg-details'), element('div', 'fg-legend', ...keys));
  box.append(...words, element('div', 'fg-picture', graph, footing));
  box.querySelector('.fg-details').setAttribute('aria-live', 'polite');
  box.querySelector('.fg-reset').addEventListener('click', graph.resetZoom);

  const rects = [...graph.querySelectorAll('.fg-frame rect')];
  const tops = rects.map(rect => rect.y.baseVal.value), edge = 2;
  const top = Math.min(...tops) - edge, height = Math.max(...tops) + rects[0].height.baseVal.value + edge - top;
  let width;
  const fit = () => {
    if (width === (width = box.clientWidth)) return;
    for (const [name, value] of Object.entries({width, height, viewBox: `0 ${top} ${width} ${height}`}))
      graph.setAttribute(name, value);
    graph.setWidth(width);
  };
  addEventListener('resize', fit);
  fit();
}
