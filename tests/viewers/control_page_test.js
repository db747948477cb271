import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import readline from 'node:readline';
import {after, test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';
import {launch} from './browser.js';
import {BUILD, report, scratch, strobo} from './support.js';

const MARKUP = '</script><img src=x onerror=alert(1)>';
process.env.STROBO_CONTROL_DIR = scratch('sockets');

async function begin(...words) {
  const child = spawn(path.join(BUILD, 'bin/strobo'), words, {stdio: ['pipe', 'pipe', 'ignore']});
  after(() => child.kill());
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const line = async () => (await lines.next()).value;
  const tell = (text) => (child.stdin.write(`${text}\n`), line());
  return {pid: String(child.pid), tell, first: await line()};
}

const plain = await begin('run', '--', path.join(BUILD, 'tests/control/service_plain'), MARKUP);
const traced = await begin('run', '--', path.join(BUILD, 'tests/control/service_traced'));
const url = (await begin('serve', '--listen', '0')).first;
const browser = await launch();
after(() => browser.close());

const page = await browser.newPage();
const faults = [];
page.setDefaultTimeout(120_000);
page.on('pageerror', (error) => faults.push(error.message));
page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
await page.setViewport({width: 1440, height: 900});
await page.goto(url);
await page.waitForSelector('body[data-ready]');

const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
const streams = ({pid}) => JSON.parse(strobo('ctl', pid, 'status', '--json').stdout).streams;

async function press(state) {
  await page.click('#toggle');
  await page.waitForSelector(`body[data-state=${state}] #toggle:enabled`);
}

// What the tooltip says of each box down the middle of the flame graph.
async function middleOfFlame() {
  const box = await (await page.$('.surface canvas')).boundingBox();
  const names = [];
  for (let row = 0; box && row < 8; row++) {
    await page.mouse.move(box.x + box.width / 2, box.y + 20 * row + 10);
    names.push(await page.evaluate(() => document.querySelector('#tooltip:not([hidden]) .heading')?.textContent));
  }
  return names;
}

async function download(format) {
  const folder = fs.mkdtempSync(scratch('download-'));
  await (
    await browser.target().createCDPSession()
  ).send('Browser.setDownloadBehavior', {behavior: 'allow', downloadPath: folder});
  await page.select('#format', format);
  await sleep(150); // Chromium silently drops a page's eleventh download in one second.
  await page.click('#download');
  for (;;) {
    const [name] = fs.readdirSync(folder);
    if (name?.startsWith('profile') && !name.endsWith('.crdownload')) return path.join(folder, name);
    assert.equal(await textOf('#notes').then((text) => /format|cannot/i.test(text) && text), false);
    await sleep(50);
  }
}

test('it lists the programs, as text, and knows which can trace', async () => {
  assert.ok((await textOf(`#programs [value="${plain.pid}"]`)).includes(MARKUP));
  for (const [{pid}, cannot] of [
    [traced, false],
    [plain, true],
  ]) {
    await page.click(`#programs [value="${pid}"]`);
    assert.equal(await page.$eval('[value=trace]', (button) => button.disabled), cannot);
  }
});

test('start, watch, stop, view and download', async () => {
  await page.click('[value=cpu]');
  await page.select('#interval', '2');
  await press('running');
  assert.deepEqual([streams(plain), streams(traced)], [1, 0]);
  await plain.tell('early 400');
  while (!(await middleOfFlame()).includes('early_work')) await sleep(100);
  if (process.env.SCREENSHOT) await page.screenshot({path: process.env.SCREENSHOT});
  await press('stopped');
  assert.equal(streams(plain), 0);

  const saved = await download('strobo');
  const {total, functions} = report(saved);
  assert.equal(JSON.parse(strobo('info', saved, '--json').stdout).rate_asked_hz, 500);
  assert.ok(Math.abs(functions.find(({name}) => name === 'early_work').total / 400e6 - 1) < 0.3);
  assert.match(await textOf('#summary'), new RegExp(`CPU time ${Math.round(total / 1e6)} ms`));

  const formats = await page.$$eval('#format option', (options) => options.map(({value}) => value));
  assert.equal(formats.length, 11);
  for (const format of formats.slice(1)) {
    const file = await download(format);
    strobo('export', saved, '-o', scratch(path.basename(file)));
    const [theirs, ours] = [file, scratch(path.basename(file))].map((each) => fs.readFileSync(each));
    // Exports number their frames as the recording does, and its stored names change that order.
    if (format === 'pprof') assert.equal(report(file).total, total);
    else
      assert.ok(
        format === 'html' ? theirs.includes('strobo/main.js') : Math.abs(theirs.length / ours.length - 1) < 0.02,
        format,
      );
  }

  const [target] = await Promise.all([
    browser.waitForTarget((each) => each.url().includes('/view')),
    page.click('#view'),
  ]);
  const viewer = await target.page();
  await viewer.waitForSelector('body[data-ready]');
  assert.match(
    await viewer.$eval('#total', (element) => element.textContent),
    new RegExp(`${Math.round(total / 1e6)} ms`),
  );
  await viewer.close();
  await page.bringToFront();
});

test('a trace counts every call', async () => {
  await page.click(`#programs [value="${traced.pid}"]`);
  await page.click('[value=trace]');
  await press('running');
  await traced.tell('call 4321');
  await press('stopped');
  const {functions} = report(await download('strobo'), '--metric', 'calls');
  assert.equal(functions.find(({name}) => name === 'one_call').self, 4321);
});

test('another site cannot drive it, even with the token', async () => {
  const site = http.createServer((request, response) => response.end('<!DOCTYPE html>')).listen(0, '127.0.0.1');
  after(() => site.close());
  await once(site, 'listening');
  const other = await browser.newPage();
  const statuses = [];
  other.on('response', (response) => response.url().includes('pid=') && statuses.push(response.status()));
  await other.goto(`http://127.0.0.1:${site.address().port}/`);
  const {origin, search} = new URL(url);
  const post = (action) =>
    document.body.appendChild(Object.assign(document.createElement('form'), {method: 'POST', action})).submit();
  await Promise.all([other.waitForNavigation(), other.evaluate(post, `${origin}/api/start${search}&pid=${plain.pid}`)]);
  await other.goto(`http://127.0.0.1:${site.address().port}/`);
  await Promise.all([
    other.waitForNavigation(),
    other.evaluate((to) => (location.href = to), `${origin}/debug/pprof/allocs?pid=${plain.pid}`),
  ]);
  assert.deepEqual([statuses, streams(plain), faults], [[403, 401], 0, []]);
  await other.close();
});
