// Zoom, search and hover. Without this script the picture is complete, only still.
// It touches nothing outside its own <svg>, so that a page can hold the graph inline.
(() => {
  "use strict";
  const svg = document.currentScript.closest("svg");
  const part = (name) => svg.querySelector(`.fg-${name}`);
  const [margin, span, charWidth, padding] = svg.dataset.layout.split(" ").map(Number);

  // `start` and `count` are in samples. A parent comes before its children.
  const frames = new Map();
  for (const group of svg.querySelectorAll(".fg-frame")) {
    const [start, count, depth] = group.dataset.at.split(" ").map(Number);
    const [title, rect, text] = group.children;
    const [, name, inlined = "", numbers] = title.textContent.match(/^(.*?)( \(inlined\))?\n(.*)/s);
    frames.set(group, {group, rect, text, start, count, depth, name, inlined, numbers});
  }
  const [root] = frames.values();
  if (!root) return;
  const frameAt = (event) => frames.get(event.target.closest(".fg-frame"));

  function withoutTemplateArguments(name) {
    let result = "", depth = 0;
    for (const char of name) {
      if (char === "<" && !depth && /operator<?$/.test(result)) result += char;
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

  function zoom(focus) {
    const scale = span / focus.count;
    for (const frame of frames.values()) {
      const start = Math.max(frame.start, focus.start);
      const end = Math.min(frame.start + frame.count, focus.start + focus.count);
      frame.group.classList.toggle("fg-hidden", end <= start);
      frame.group.classList.toggle("fg-caller", frame.depth < focus.depth);
      if (end <= start) continue;
      const x = margin + (start - focus.start) * scale, width = (end - start) * scale;
      frame.rect.setAttribute("x", x);
      frame.rect.setAttribute("width", width);
      frame.text.setAttribute("x", x + padding);
      frame.text.textContent = label(frame.name, columnsIn(width));
    }
    part("reset").classList.toggle("fg-hidden", focus === root);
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
    const matches = matcher(query), candidates = query ? [...frames.values()].slice(1) : [];
    const plain = candidates.filter((frame) => matches(withoutTemplateArguments(frame.name)));
    return new Set(plain.length ? plain : candidates.filter((frame) => matches(frame.name)));
  }

  function search(query) {
    const hits = matchingFrames(query);
    let matched = 0, countedUpTo = 0;
    for (const frame of frames.values()) {
      const hit = hits.has(frame);
      frame.group.classList.toggle("fg-match", hit);
      if (hit && frame.start >= countedUpTo) {
        matched += frame.count;
        countedUpTo = frame.start + frame.count;
      }
    }
    part("matched").textContent = query && `${(100 * matched / root.count).toFixed(1)}% match`;
  }

  function describe(frame) {
    const rest = frame ? `${frame.inlined}: ${frame.numbers}` : "";
    const name = frame ? label(frame.name, columnsIn(span) - rest.length) : "";
    part("details").textContent = name + rest;
    part("legend").classList.toggle("fg-hidden", Boolean(frame));
  }

  const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
  Object.assign(input, {type: "search", placeholder: "Search", ariaLabel: "Search the frames"});
  input.addEventListener("input", () => search(input.value));
  part("search").append(input);

  svg.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  svg.addEventListener("mouseover", (event) => describe(frameAt(event)));
  svg.addEventListener("mouseleave", () => describe(null));
  part("reset").addEventListener("click", () => zoom(root));

  if (svg !== document.documentElement) return;
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      search(input.value = "");
      zoom(root);
    } else if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
})();
