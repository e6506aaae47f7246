// Prints the calls that Chrome DevTools would draw from a trace, for each thread, with their depth.
import {readFileSync} from 'node:fs';
import '@paulirish/trace_engine/analyze-trace.mjs'; // supplies what a browser would have
import * as Trace from '@paulirish/trace_engine';

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], 'utf8')).traceEvents);

const calls = node => [[node.entry.name, node.depth], ...node.children.flatMap(calls)];
const threads = [];
for (const [pid, {threads: ofProcess}] of model.parsedTrace().data.Renderer.processes)
  for (const [tid, {name, tree}] of ofProcess)
    if (tree) threads.push({pid, tid, name, calls: [...tree.roots].flatMap(calls)});
console.log(JSON.stringify(threads));
