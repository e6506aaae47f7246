// Serves browser.py: each line on stdin names a method of Playwright's Page and its arguments.
import {createInterface} from 'node:readline';
import {chromium} from 'playwright-core';

const browser = await chromium.launch({executablePath: process.argv[2], args: ['--disable-gpu']});
const context = await browser.newContext({offline: true, viewport: {width: 1280, height: 800}});
const page = await context.newPage();
page.setDefaultTimeout(60000);

const problems = [];
page.on('pageerror', error => problems.push(`exception: ${error.message}`));
page.on('console', message => {
  if (message.type() === 'error') problems.push(`console: ${message.text()}`);
});
page.on('dialog', dialog => {
  problems.push(`dialog: ${dialog.message()}`);
  dialog.dismiss();
});
page.on('request', request => {
  if (!request.isNavigationRequest() && !/^(data|blob):/.test(request.url()))
    problems.push(`request: ${request.url()}`);
});

async function call(path, values) {
  let target = page;
  const method = path.pop();
  for (const name of path) target = target[name];
  const result = await target[method](...values);
  return method === 'goto' || method === 'screenshot' ? null : result;
}

for await (const line of createInterface({input: process.stdin})) {
  const {method, values} = JSON.parse(line);
  const reply = await call(method.split('.'), values).then(
      result => ({result: result ?? null}), error => ({error: error.message}));
  console.log(JSON.stringify({...reply, problems: problems.splice(0)}));
}
await browser.close();
