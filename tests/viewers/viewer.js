// Uses Strobo's page as a person would, and reads back what it shows.
import assert from 'node:assert/strict';
import {open} from './browser.js';

export class Viewer {
  static async open(context, browser, file, fragment) {
    const viewer = new Viewer();
    const page = (viewer.page = await open(browser, file, fragment));
    context.after(async () => {
      assert.deepEqual(page.faults, []);
      assert.equal(await page.$$eval('img', (found) => found.length), 0);
      await page.close();
    });
    await page.waitForSelector('body[data-ready]');
    await viewer.drawn();
    return viewer;
  }

  drawn() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.drawn();
    }
  }

  async type(text) {
    await this.press('/');
    await this.page.keyboard.type(text);
    await this.press('Enter');
  }

  // The box of the first element whose text is this, or has it if it is a RegExp.
  async boxOf(selector, text = /(?:)/) {
    const texts = await this.texts(selector);
    const index = texts.findIndex((each) => (typeof text === 'string' ? each === text : text.test(each)));
    assert.ok(index >= 0, `no ${selector} has ${text}: ${texts}`);
    return (await this.page.$$(selector))[index].boundingBox();
  }

  async clickAt(x, y) {
    await this.page.mouse.click(x, y);
    await this.drawn();
  }

  async click(selector, text) {
    const {x, y, width, height} = await this.boxOf(selector, text);
    await this.clickAt(x + width / 2, y + height / 2);
  }

  async drag(fromX, toX, y) {
    await this.page.mouse.move(fromX, y);
    await this.page.mouse.down();
    await this.page.mouse.move(toX, y, {steps: 3});
    await this.page.mouse.up();
    await this.drawn();
  }

  texts(selector) {
    return this.page.$$eval(selector, (all) => all.map((each) => each.textContent));
  }

  async text(selector) {
    return (await this.texts(selector)).join();
  }

  // The heading and the facts of a tooltip or a section.
  factsOf(selector) {
    return this.page
      .$eval(selector, (element) =>
        element.hidden
          ? null
          : Object.fromEntries([
              ['heading', element.querySelector('.heading').textContent],
              ...[...element.querySelectorAll('dt')].map((term) => [term.textContent, term.nextSibling.textContent]),
            ]),
      )
      .catch(() => null);
  }

  async hover(x, y) {
    await this.page.mouse.move(x, y);
    return this.factsOf('#tooltip');
  }

  // In the flame graph or chart that shows. `fraction` is of its width.
  async placeOf(row, fraction) {
    const {x, y, width} = await (await this.page.$('main .surface:not([hidden], [hidden] *) canvas')).boundingBox();
    return [x + fraction * width, y + 20 * row + 10];
  }

  // A name is given whole, as it is on hover.
  rows() {
    return this.page.$$eval('.list:not([hidden], [hidden] *) .list-rows .list-row', (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.querySelector('[title]')?.title ?? cell.textContent)),
    );
  }

  async fragment(key) {
    await this.page.waitForFunction((name) => new URLSearchParams(location.hash.slice(1)).has(name), {}, key);
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(key);
  }

  colourAt(x, y) {
    return this.page.evaluate(
      (left, top) => {
        const canvas = document.elementFromPoint(left, top);
        const box = canvas.getBoundingClientRect();
        return [...canvas.getContext('2d').getImageData(left - box.x, top - box.y, 1, 1).data];
      },
      x,
      y,
    );
  }
}

// A duration as the page prints it, to three digits, must be this many nanoseconds.
export function assertTime(text, ns) {
  const [, number, decimals = '', unit = 'ns'] = (text || '0').match(/^(\d+(?:\.(\d+))?)(?: (ns|µs|ms|s))?/);
  const scale = {ns: 1, µs: 1e3, ms: 1e6, s: 1e9}[unit];
  assert.ok(Math.abs(number * scale - ns) <= (0.5001 * scale) / 10 ** decimals.length, `${text} is not ${ns} ns`);
}
