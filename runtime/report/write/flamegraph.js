// Zoom, search, hover and keys. Without this script the picture is complete, only still.
// A page that holds the graph inline drives it through svg.show(), and hears of the user's zoom and
// search by the event "flamechange". It may move the graph's words out into a box around it.
(() => {
  "use strict";
  const svg = document.currentScript.closest("svg");
  const box = () => svg.closest(".fg-box");
  const part = (name) => (box() ?? svg).querySelector(`.fg-${name}`);
  const numbers = (text) => text?.split(" ").map(Number) ?? [];
  const [margin, drawnSpan, charWidth, padding, hangs, painted] = numbers(svg.dataset.layout);
  let span = drawnSpan;

  // `start` and `count` are in samples. A parent comes before its children.
  const frames = new Map(), ancestors = [];
  for (const group of svg.querySelectorAll(".fg-frame")) {
    const [start, count, depth] = numbers(group.dataset.at);
    const [title, rect, text] = group.children;
    const [, name, inlined = "", words] = title.textContent.match(/^(.*?)( \(inlined\))?\n(.*)/s);
    const frame = {group, title, rect, text, start, count, depth, name, inlined, words,
                   index: frames.size, parent: ancestors[depth - 1], own: numbers(group.dataset.own)};
    frames.set(group, ancestors[depth] = frame);
  }
  const list = [...frames.values()], [root] = list;
  if (!root) return;
  const frameAt = (event) => frames.get(event.target.closest(".fg-frame"));
  const wholeCount = root.count, wholeSummary = part("summary").textContent;
  const exact = (count) => count.toLocaleString("en-US");
  let focus = root, cursor = root;

  function withoutTemplateArguments(name) {
    let result = "", depth = 0;
    for (const char of name) {
      if (char === "<" && !depth && /(operator<?|::|^)$/.test(result)) result += char;
      else if (char === "<") depth++;
      else if (char === ">" && depth) depth--;
      else if (!depth) result += char;
    }
    return result;
  }

  const columnsIn = (width) => Math.floor((width - 2 * padding) / charWidth);
  const fits = (text, columns) => [...text].length <= columns;
  const cut = (text, columns) =>
    fits(text, columns) ? text : [...text].slice(0, columns - 1).join("") + "…";

  // The same rule as in flamegraph_label.c.
  function label(name, columns) {
    if (columns < 5) return "";
    let text = fits(name, columns) ? name : withoutTemplateArguments(name);
    while (!fits(text, columns) && text.includes("::")) text = text.slice(text.indexOf("::") + 2);
    return cut(text, columns);
  }

  // Counts only the samples for which keeps(thread, path) holds.
  function narrow(keeps) {
    for (const frame of list) {
      frame.count = 0;
      for (let i = 0; i < frame.own.length; i += 3)
        if (keeps(frame.own[i], frame.own[i + 1])) frame.count += frame.own[i + 2];
    }
    for (let i = list.length - 1; i > 0; i--) list[i].parent.count += list[i].count;
    for (const frame of list) {
      frame.start = frame.taken = frame.parent?.taken ?? 0;
      if (frame.parent) frame.parent.taken += frame.count;
    }
    part("summary").textContent = root.count === wholeCount ? wholeSummary :
        `${exact(root.count)} of ${wholeSummary.split(", ")[0]}: those in the chosen threads and regions`;
  }

  const overlap = (frame) => Math.min(frame.start + frame.count, focus.start + focus.count) -
      Math.max(frame.start, focus.start);

  function zoom(frame) {
    focus = frame?.count ? frame : root;
    const scale = span / focus.count;
    for (const frame of list) {
      const width = overlap(frame) * scale;
      frame.group.classList.toggle("fg-hidden", !(width > 0));
      frame.group.classList.toggle("fg-caller", frame.depth < focus.depth);
      if (!(width > 0)) continue;
      const x = margin + Math.max(frame.start - focus.start, 0) * scale;
      frame.rect.setAttribute("x", x);
      frame.rect.setAttribute("width", width);
      frame.text.setAttribute("x", x + padding);
      frame.text.textContent = label(frame.name, columnsIn(width));
    }
    part("reset").classList.toggle("fg-hidden", focus === root);
    if (!(overlap(cursor) > 0)) placeCursor(focus);
    search(input.value);
  }

  // Plain text first, since `operator[]` and `f()` are also valid patterns.
  function matcher(query) {
    let pattern = null;
    try {
      pattern = new RegExp(query, "i");
    } catch {
      // Then it is only text.
    }
    return (name) => name.toLowerCase().includes(query.toLowerCase()) || pattern?.test(name);
  }

  // Template arguments mention everything, so they count only if nothing else matches.
  function matchingFrames(query) {
    const matches = matcher(query), candidates = query ? list.slice(1) : [];
    const plain = candidates.filter((frame) => matches(withoutTemplateArguments(frame.name)));
    return new Set(plain.length ? plain : candidates.filter((frame) => matches(frame.name)));
  }

  const percent = (count, whole) => `${(whole ? 100 * count / whole : 0).toFixed(1)}%`;

  function search(query) {
    const hits = matchingFrames(query.trim());
    let matched = 0, countedUpTo = 0;
    for (const frame of list) {
      const hit = hits.has(frame);
      frame.group.classList.toggle("fg-match", hit);
      if (hit && frame.start >= countedUpTo && overlap(frame) > 0) {
        matched += overlap(frame);
        countedUpTo = frame.start + frame.count;
      }
    }
    part("matched").textContent = query.trim() &&
        `${percent(matched, focus.count)}${focus === root ? "" : " of the zoom"} match`;
  }

  function wordsFor(frame) {
    const inZoom = focus !== root && frame.depth >= focus.depth;
    if (painted || (!inZoom && root.count === wholeCount)) return frame.words;
    return `${percent(frame.count, inZoom ? focus.count : root.count)} of ` +
        `${inZoom ? "the zoom" : "those chosen"}, ${percent(frame.count, wholeCount)} of all, ` +
        `${exact(frame.count)} sample${frame.count === 1 ? "" : "s"}`;
  }

  function describe(frame) {
    const rest = frame ? `${frame.inlined}: ${wordsFor(frame)}` : "";
    // In a box the words wrap, so a name keeps the room that it has in the picture.
    const name = frame ? label(frame.name, columnsIn(drawnSpan) - rest.length) : "";
    if (frame) frame.title.textContent = `${frame.name}${frame.inlined}\n${wordsFor(frame)}`;
    part("details").textContent = name + rest;
    part("legend").classList.toggle("fg-hidden", Boolean(frame));
  }

  // One frame at a time is a stop for the Tab key.
  function placeCursor(frame) {
    if (frame !== cursor) cursor.group.removeAttribute("tabindex");
    (cursor = frame).group.setAttribute("tabindex", 0);
  }

  function moveCursor(frame) {
    if (!frame) return;
    placeCursor(frame);
    frame.group.focus();
    describe(frame);
  }

  function announce(isTyping) {
    svg.dispatchEvent(new CustomEvent("flamechange",
                                      {detail: {zoom: focus.index, query: input.value, isTyping}}));
  }

  function choose(frame) {
    zoom(frame);
    announce(false);
  }

  function onKey(event) {
    const shown = list.filter((frame) => overlap(frame) > 0);
    const level = shown.filter((frame) => frame.depth === cursor.depth);
    const widestCallee = shown.filter((frame) => frame.parent === cursor)
        .reduce((widest, frame) => widest?.count >= frame.count ? widest : frame, null);
    const action = {
      ArrowLeft: () => moveCursor(level[level.indexOf(cursor) - 1]),
      ArrowRight: () => moveCursor(level[level.indexOf(cursor) + 1]),
      ArrowUp: () => moveCursor(hangs ? cursor.parent : widestCallee),
      ArrowDown: () => moveCursor(hangs ? widestCallee : cursor.parent),
      Enter: () => (choose(cursor), describe(cursor))}[event.key];
    if (!action || event.target === input || event.altKey) return;
    event.preventDefault();
    action();
  }

  const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
  Object.assign(input, {type: "search", placeholder: "Search", ariaLabel: "Search the frames",
                        autocomplete: "off"});
  input.addEventListener("input", () => (search(input.value), announce(true)));
  part("search").append(input);
  part("details").setAttribute("aria-live", "polite");
  placeCursor(root);

  svg.addEventListener("click", (event) => {
    const frame = frameAt(event);
    if (frame) choose(frame), moveCursor(frame);
  });
  svg.addEventListener("mouseover", (event) => describe(frameAt(event)));
  svg.addEventListener("mouseleave", () => describe(null));
  part("reset").addEventListener("click", () => choose(root));

  svg.show = ({keeps, zoom: index, query}) => {
    input.value = query;
    if (keeps) narrow(keeps);
    zoom(list[index]);
  };
  svg.zoomedName = () => focus.name;
  svg.startSearch = () => input.focus();
  svg.resetZoom = () => (choose(root), moveCursor(root));
  svg.setWidth = (width) => {
    span = width - 2 * margin;
    zoom(focus);
  };

  if (svg !== document.documentElement) return svg.addEventListener("keydown", onKey);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = "";
      choose(root);
    } else if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    } else {
      onKey(event);
    }
  });
})();
