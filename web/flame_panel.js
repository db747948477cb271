import {Flame} from 'strobo/flame.js';

/** @import {Panel} from 'strobo/app.js' */
/** @import {Looks} from 'strobo/looks.js' */

/** @param {Looks} looks @returns {Panel} */
export function flamePanel(looks) {
  const {app} = looks;
  const flame = new Flame({
    look: ({fn, node, inlined}) => looks.box(fn, node, inlined),
    describe: ({fn, inlined, total, self}) =>
      looks.describeCall(fn, inlined, [['Total', looks.costText(total)], self !== 0 && ['Self', looks.costText(self)]]),
    zoom: (zoom) => app.set({zoom, fn: zoom.at(-1) ?? -1}),
  });
  return {element: flame.element, draw: () => flame.show(app.root, app.view.zoom)};
}
