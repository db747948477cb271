// The views of the chosen samples, and the controls that they share.

import {ChartPanel} from 'strobo/chart_panel.js';
import {matchedWeight} from 'strobo/costs.js';
import {Switch, button, el, hideTooltip} from 'strobo/dom.js';
import {flamePanel} from 'strobo/flame_panel.js';
import {share} from 'strobo/format.js';
import {functionsPanel} from 'strobo/functions_panel.js';
import {markersPanel} from 'strobo/markers_panel.js';
import {searchBox} from 'strobo/masthead.js';
import {sourcePanel} from 'strobo/source_panel.js';
import {TreePanel} from 'strobo/tree_panel.js';

/** @import {Panel} from 'strobo/app.js' */
/** @import {Looks} from 'strobo/looks.js' */

export class Tabs {
  /** @param {Looks} looks */
  constructor(looks) {
    const app = (this.app = looks.app);
    /** @type {{name: string, title: string, panel: Panel}[]} */
    this.tabs = [
      {name: 'flame', title: 'Flame graph', panel: flamePanel(looks)},
      ...(app.data.hasTimes ? [{name: 'chart', title: 'Flame chart', panel: new ChartPanel(looks)}] : []),
      {name: 'tree', title: 'Call tree', panel: new TreePanel(looks)},
      {name: 'functions', title: 'Functions', panel: functionsPanel(looks)},
      {name: 'source', title: 'Source', panel: sourcePanel(looks)},
      ...(app.data.markers.end.length === 0 ? [] : [{name: 'markers', title: 'Markers', panel: markersPanel(looks)}]),
    ];
    this.titles = new Switch(
      'View',
      this.tabs.map(({name, title}) => [name, title]),
      (tab) => app.set({tab}),
    );
    this.titles.element.className = 'tabs';
    this.colour = new Switch(
      'Colour',
      [
        ['module', 'Module'],
        ['category', 'Category'],
      ],
      (colour) => app.set({colour}),
    );
    this.colour.element.title = 'Colour by (c)';
    this.invert = button('Invert', 'Start from the functions that use the time (i)', () => this.toggleInversion());
    this.search = searchBox('Search  /', (search) => app.set({search}));
    this.matched = el('span', {id: 'matched', className: 'aside'});
    this.bar = el(
      'div',
      'bar tab-bar',
      this.titles.element,
      this.matched,
      this.search,
      this.invert,
      this.colour.element,
    );
    this.empty = el('p', 'empty', 'There are no samples of this metric in what is selected.');
    this.element = el('section', {id: 'panel'}, this.empty, ...this.tabs.map(({panel}) => panel.element));
  }

  toggleInversion() {
    this.app.set({invert: !this.app.view.invert, zoom: []});
  }

  draw() {
    const {app} = this;
    const shown = this.tabs.find(({name}) => name === app.view.tab) ?? this.tabs[0];
    this.titles.show(shown.name);
    this.colour.show(app.view.colour);
    this.colour.element.hidden = shown.name !== 'flame' && shown.name !== 'chart';
    this.invert.hidden = shown.name !== 'flame' && shown.name !== 'tree';
    this.invert.ariaPressed = String(app.view.invert);
    if (this.search.value !== app.view.search) this.search.value = app.view.search;
    this.matched.textContent =
      app.matches && shown.name !== 'markers'
        ? `${share(matchedWeight(app.weights, app.matches), app.total)} match`
        : '';
    this.empty.hidden = app.total !== 0 || shown.name === 'markers';
    if (shown.panel.element.hidden) hideTooltip();
    for (const tab of this.tabs) tab.panel.element.hidden = tab !== shown || !this.empty.hidden;
    if (this.empty.hidden) shown.panel.draw();
  }
}
