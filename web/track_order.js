// Which rows the timeline has, and in what order.

import {Role} from 'strobo/data.js';
import {counterTrack, frameTrack, markerTrack, threadTrack} from 'strobo/tracks.js';

/** @import {Looks} from 'strobo/looks.js' */
/** @import {Track} from 'strobo/tracks.js' */

/** @template Key, Value @param {Map<Key, Value[]>} map @param {Key} key @param {Value} value */
function append(map, key, value) {
  if (!map.get(key)?.push(value)) map.set(key, [value]);
}

/** Processes and their threads come busiest first, but a main thread leads its process. @param {Looks} looks */
export function makeTracks(looks) {
  const {data, stretches} = looks.app;
  const {markers, activities, threads, processes} = data;
  /** @type {Map<number, number[]>[]} */
  const [frames, spans, instants] = [new Map(), new Map(), new Map()];
  /** @type {Map<number, number[]>[]} */
  const tracks = processes.map(() => new Map());
  markers.role.forEach((role, marker) => {
    const kind = role === Role.frame ? frames : role === Role.span || role === Role.run ? spans : instants;
    if (markers.thread[marker] >= 0) append(kind, markers.thread[marker], marker);
    else append(tracks[markers.process[marker]], markers.track[marker], marker);
  });
  const withStates = new Set(activities.thread.filter((_, i) => activities.state[i] !== 0));
  const cpu = stretches.map((own) => own.cpu);

  const groups = processes.map(({name, pid}) => ({
    cpu: 0,
    /** @type {Track[]} */
    rows: [{kind: 'process', label: name, note: String(pid), thread: -1, height: 22, draw() {}}],
  }));
  const order = [...threads.keys()].sort(
    (a, b) => Number(threads[b].isMain) - Number(threads[a].isMain) || cpu[b] - cpu[a],
  );
  for (const thread of order) {
    const group = groups[threads[thread].process];
    const [ownFrames, ownSpans, ownInstants] = [frames.get(thread), spans.get(thread), instants.get(thread)];
    group.cpu += cpu[thread];
    group.rows.push(threadTrack(looks, thread, withStates.has(thread)));
    if (ownFrames) group.rows.push(frameTrack(looks, thread, ownFrames));
    if (ownSpans) group.rows.push(markerTrack(looks, 'Spans', thread, ownSpans));
    if (ownInstants) group.rows.push(markerTrack(looks, 'Markers', thread, ownInstants));
  }
  tracks.forEach((own, process) => {
    for (const [name, list] of own) groups[process].rows.push(markerTrack(looks, data.texts[name], -1, list));
  });
  for (const counter of data.counters) {
    if (counter.values.length !== 0) groups[counter.process].rows.push(counterTrack(counter));
  }
  return groups.sort((a, b) => b.cpu - a.cpu).flatMap(({rows}) => (groups.length === 1 ? rows.slice(1) : rows));
}
