// The page of `strobo serve`: choose a program, start, watch, stop, and take the result away.

import {Switch, button, el, fill, onKeys} from 'strobo/dom.js';
import {amount, capitalised, duration} from 'strobo/format.js';
import {LiveFlame} from 'strobo/live_flame.js';
import {masthead, notes, searchBox} from 'strobo/masthead.js';
import {start} from 'strobo/payload.js';
import {isDark, onSystemTheme, setTheme} from 'strobo/theme.js';

/** @import {Tree} from 'strobo/live_flame.js' */

/**
 * As src/serve/page_json.cpp and page_routes.cpp write them.
 * @typedef {{id: string, user: string, command: string, phase: string, canTrace: boolean}} Program
 * @typedef {object} Standing
 * @property {'running' | 'stopped'} state
 * @property {string} program
 * @property {boolean} isTrace
 * @property {number} elapsed
 * @property {number} span
 * @property {string} why
 * @property {string} metric
 * @property {{name: string, title: string}[]} metrics
 * @property {string[]} caveats
 * @typedef {(Standing & Tree) | {state: 'none'}} Live
 */

const token = new URLSearchParams(location.search).get('token') ?? '';
const INTERVALS_MS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 100];

/** @param {string} path @param {Record<string, string>} parameters */
const urlOf = (path, parameters = {}) => `${path}?${new URLSearchParams(parameters)}`;

/** @param {'GET' | 'POST'} method @param {string} url */
async function ask(method, url) {
  const response = await fetch(url, {method, headers: {Authorization: `Bearer ${token}`}}).catch(() => {
    throw new Error('strobo serve does not answer. Is it still running?');
  });
  if (!response.ok) throw new Error(capitalised(await response.text()));
  return response;
}

/** @param {string} id @param {string} label @param {[string, string][]} choices values and titles */
function menu(id, label, choices) {
  return el(
    'select',
    {id, ariaLabel: label, title: label},
    ...choices.map(([value, title]) => el('option', {value}, title)),
  );
}

class ControlPage {
  /** @type {Program[]} */ programs = [];
  /** @type {Live} */ live = {state: 'none'};
  chosen = '';
  mode = 'wall';
  metric = '';
  theme = '';
  error = '';
  isBusy = false;
  turn = 0;

  /** @param {string[]} formats */
  constructor(formats) {
    this.flame = new LiveFlame();
    this.list = el('nav', {id: 'programs', ariaLabel: 'Programs'});
    /** @type {[string, string][]} */
    const modes = [
      ['wall', 'Sample all time'],
      ['cpu', 'Sample CPU time'],
      ['trace', 'Trace every call'],
    ];
    this.modes = new Switch('Mode', modes, (mode) => this.set({mode}));
    this.interval = menu(
      'interval',
      'Interval',
      INTERVALS_MS.map((ms) => [String(ms), `every ${ms} ms`]),
    );
    this.interval.value = '1';
    this.clock = menu('clock', 'Clock', [
      ['wall', 'wall clock'],
      ['thread-cpu', 'thread CPU'],
      ['dual', 'both clocks'],
    ]);
    this.allocations = el('input', {id: 'allocations', type: 'checkbox'});
    this.toggle = el('button', {id: 'toggle', onclick: () => this.startOrStop()});
    this.status = el('span', {id: 'summary', role: 'status'});
    this.metrics = el('span');
    this.search = searchBox('Search  /', (text) => this.flame.find(text));
    this.format = menu(
      'format',
      'Format',
      ['strobo', ...formats].map((name) => [name, name]),
    );
    this.result = el(
      'span',
      {id: 'result'},
      el('a', {id: 'view', className: 'button', href: urlOf('/view', {token}), target: '_blank'}, 'Open in the viewer'),
      this.format,
      Object.assign(
        button('Download', 'Save it in that format', () => this.download()),
        {id: 'download'},
      ),
    );
    this.notes = el('div');
    this.empty = el('p', 'empty');
    fill(
      document.body,
      masthead('Running programs', [], (theme) => this.set({theme})),
      el(
        'main',
        'control',
        this.list,
        el(
          'div',
          'stack',
          el(
            'div',
            'bar',
            this.toggle,
            this.modes.element,
            this.interval,
            this.clock,
            el('label', 'name', this.allocations, 'Allocations'),
            this.result,
          ),
          el('div', 'bar', this.status, this.metrics, this.search),
          this.notes,
          this.empty,
          this.flame.element,
        ),
      ),
    );
  }

  /** @param {Partial<ControlPage>} changes */
  set(changes) {
    Object.assign(this, changes);
    setTheme(this.theme);
    if (!this.programs.some(({id}) => id === this.chosen)) this.chosen = this.programs[0]?.id ?? '';
    const canTrace = this.programs.some((each) => each.id === this.chosen && each.canTrace);
    if (this.mode === 'trace' && !canTrace) this.mode = 'wall';
    this.showPrograms();
    this.showChoices(canTrace);
    this.showLive();
  }

  showPrograms() {
    const shown = JSON.stringify([this.programs, this.chosen]);
    if (this.list.dataset.shown === shown) return;
    this.list.dataset.shown = shown;
    const rows = this.programs.map(({id, user, command, phase}) =>
      el(
        'button',
        {value: id, title: command, ariaPressed: String(id === this.chosen), onclick: () => this.set({chosen: id})},
        el('span', 'text', command),
        el('span', 'aside', [id, user, ...(phase === 'idle' ? [] : [phase])].join(' · ')),
      ),
    );
    fill(this.list, el('h2', {}, 'Programs'), ...rows);
  }

  /** @param {boolean} canTrace */
  showChoices(canTrace) {
    const isRunning = this.live.state === 'running';
    this.modes.show(this.mode);
    for (const each of [...this.modes.buttons, this.interval, this.clock, this.allocations]) each.disabled = isRunning;
    const tracing = this.modes.buttons[2];
    tracing.disabled ||= !canTrace;
    tracing.title = canTrace
      ? ''
      : 'This needs a program built with -finstrument-functions, or a runtime that reports calls';
    this.interval.hidden = this.mode === 'trace';
    this.clock.hidden = this.mode !== 'trace';
    this.toggle.textContent = isRunning ? 'Stop' : 'Start';
    this.toggle.dataset.running = String(isRunning);
    this.toggle.disabled = this.isBusy || (!isRunning && this.chosen === '');
    this.result.hidden = this.live.state !== 'stopped';
  }

  showLive() {
    const {live} = this;
    const isEmpty = live.state === 'none' || live.nodes[0].total === 0;
    fill(
      this.notes,
      notes([this.error, ...(live.state === 'none' ? [] : [live.why, ...live.caveats])].filter(Boolean)),
    );
    this.empty.hidden = !isEmpty;
    this.flame.element.hidden = isEmpty;
    document.body.dataset.state = live.state;
    if (live.state === 'none') {
      this.status.textContent = 'Nothing is being recorded.';
      this.empty.textContent =
        this.programs.length === 0
          ? 'No program listens. Start one with: strobo run -- COMMAND'
          : 'Choose a program, and press Start.';
      return;
    }
    const title = live.metrics.find(({name}) => name === live.metric)?.title;
    const total = `${title} ${amount(live.nodes[0].total, live.unit)}`;
    const doing = live.isTrace ? 'Tracing' : 'Sampling';
    this.status.textContent =
      live.state === 'running'
        ? `${doing} process ${live.program} for ${duration(live.elapsed)}. In the last ${duration(live.span)}: ${total}.`
        : `Recorded process ${live.program} for ${duration(live.elapsed)}: ${total}.`;
    this.empty.textContent = `There is no ${title} to show.`;
    const shown = JSON.stringify([live.metrics, live.metric]);
    if (this.metrics.dataset.shown !== shown) {
      this.metrics.dataset.shown = shown;
      const metrics = new Switch(
        'Metric',
        live.metrics.map((each) => [each.name, capitalised(each.title)]),
        (metric) => this.act(async () => this.set({metric})),
      );
      metrics.show(live.metric);
      fill(this.metrics, metrics.element);
    }
    if (!isEmpty) this.flame.show(live);
  }

  /** Does something, and then shows what the server has. @param {() => Promise<unknown>} work */
  async act(work) {
    const turn = ++this.turn;
    try {
      await work();
      const live = await (await ask('GET', urlOf('/api/live', {metric: this.metric}))).json();
      if (turn === this.turn) this.set({live});
    } catch (error) {
      this.set({error: /** @type {Error} */ (error).message});
    }
  }

  async startOrStop() {
    const choices = {
      pid: this.chosen,
      mode: this.mode,
      interval_ms: this.interval.value,
      clock: this.clock.value,
      features: this.allocations.checked ? 'allocations' : '',
    };
    const url = this.live.state === 'running' ? '/api/stop' : urlOf('/api/start', choices);
    this.set({isBusy: true, error: ''});
    await this.act(() => ask('POST', url));
    this.set({isBusy: false});
  }

  async download() {
    try {
      const response = await ask('GET', urlOf('/download', {format: this.format.value}));
      const download = response.headers.get('Content-Disposition')?.split('"')[1];
      const href = URL.createObjectURL(await response.blob());
      el('a', {href, download}).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      this.set({error: /** @type {Error} */ (error).message});
    }
  }

  /** A list wakes every program, so a page that is hidden asks for none. */
  async refresh() {
    try {
      if (!document.hidden) this.set(await (await ask('GET', '/api/programs')).json());
    } catch (error) {
      this.set({error: /** @type {Error} */ (error).message});
    }
  }

  async run() {
    await this.refresh();
    await this.act(async () => {});
    document.body.dataset.ready = 'true';
    for (let round = 1; ; round++) {
      await new Promise((resolve) => setTimeout(resolve, 700));
      if (round % 4 === 0) await this.refresh();
      if (this.live.state === 'running' && !this.isBusy) await this.act(async () => {});
    }
  }
}

start((payload) => {
  const page = new ControlPage(/** @type {{formats: string[]}} */ (payload.json).formats);
  onSystemTheme(() => page.set({}));
  onKeys(document.body, {
    '/': () => page.search.select(),
    t: () => page.set({theme: isDark() ? 'light' : 'dark'}),
    Escape: () => page.flame.zoom([]),
  });
  page.set({});
  void page.run();
});
