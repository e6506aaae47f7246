// Serves browser.py: each line on stdin names a method of Playwright's Page and its arguments.
import {createInterface} from 'node:readline';
import {chromium, firefox} from 'playwright-core';

// Firefox's own traffic: updates, lists, probes and telemetry.
const QUIET = {
  'network.dns.disabled': true, 'network.trr.mode': 5, 'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false, 'network.connectivity-service.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1', 'app.normandy.enabled': false,
  'browser.region.network.url': '', 'browser.safebrowsing.update.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false, 'datareporting.healthreport.uploadEnabled': false,
  'dom.push.connection.enabled': false, 'extensions.update.enabled': false,
  'extensions.systemAddon.update.enabled': false, 'media.gmp-manager.updateEnabled': false};

// Processes and pages that it would prepare for tabs that are never opened.
const LEAN = {'dom.ipc.processPrelaunch.enabled': false, 'browser.newtab.preload': false,
              'browser.newtabpage.enabled': false};

const [name, executablePath, colorScheme] = process.argv.slice(2);

// Playwright's usual Firefox is a patched one. This channel drives a stock one, by WebDriver BiDi,
// and cannot emulate a colour scheme. Without the variable, the settings' server cannot be changed.
const launchFirefox = () => firefox.launch({
  executablePath, channel: 'moz-firefox', env: {...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1'},
  firefoxUserPrefs: {...QUIET, ...LEAN,
                     'layout.css.prefers-color-scheme.content-override': colorScheme === 'dark' ? 0 : 1}});

const browser = await (name === 'chromium' ? chromium.launch({executablePath, args: ['--disable-gpu']}) :
                                             launchFirefox());
const context = await browser.newContext({offline: true, colorScheme, viewport: {width: 1280, height: 800}});
context.setDefaultTimeout(60000);
const problems = [];

async function openTab() {
  const tab = await context.newPage();
  tab.on('pageerror', error => problems.push(`exception: ${error.message}`));
  tab.on('console', message => {
    if (message.type() === 'error') problems.push(`console: ${message.text()}`);
  });
  tab.on('dialog', dialog => {
    problems.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  tab.on('request', request => {
    if (!request.isNavigationRequest() && !/^(data|blob):/.test(request.url()))
      problems.push(`request: ${request.url()}`);
  });
  return tab;
}

let page = await openTab();

// Past a page's last stop, Tab moves to Firefox's toolbar, and the focus stays there for later pages.
async function regainFocus() {
  if (await page.evaluate('document.hasFocus()')) return;
  const old = page;
  page = await openTab();
  await page.setViewportSize(old.viewportSize());
  await old.close();
}

async function call(path, values) {
  const method = path.pop();
  if (method === 'goto') await regainFocus();
  let target = page;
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
