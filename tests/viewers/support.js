// Real recordings, their exports, and what `strobo report` says of them.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BUILD = process.env.STROBO_BUILD ?? path.join(ROOT, 'build');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'strobo-'));
process.on('exit', () => fs.rmSync(folder, {recursive: true, force: true}));

export const scratch = (name) => path.join(folder, name);

export function run(program, words, options = {}) {
  const outcome = spawnSync(program, words, {encoding: 'utf8', maxBuffer: 1 << 28, ...options});
  assert.equal(outcome.status, 0, `${program} ${words.join(' ')}: ${outcome.error ?? outcome.stderr + outcome.stdout}`);
  return outcome;
}

export const strobo = (...words) => run(path.join(BUILD, 'bin/strobo'), words);

// The game is given this name, with a real tab, newline and invalid byte. Every export shows those three like this.
export const HOSTILE = String.raw`</script><img src=x onerror=alert(1)>;"{a}\x09\x0a\xff`;
export const shown = (name) => name.replaceAll('\t', '\\x09').replaceAll('\n', '\\x0a');

export function recordGame() {
  const file = scratch('game.strobo');
  run('bash', ['-c', '"$0" "$1" "$(printf %b "$2")"', path.join(BUILD, 'tests/viewers/game'), file, HOSTILE]);
  strobo('symbolize', file);
  return file;
}

// A shell, a child, and then another program under the shell's own pid.
export function recordProcesses() {
  const file = scratch('processes.strobo');
  const count = 'i=0; while [ $i -lt 40000 ]; do i=$((i+1)); done';
  strobo('record', '-o', file, '--', 'sh', '-c', `${count}; sh -c '${count}'; exec bash -c '${count}'`);
  return file;
}

// Every call of a script, by the wall clock.
export function recordTrace() {
  const file = scratch('trace.strobo');
  strobo('record', '-o', file, '--mode', 'trace', '--', path.join(BUILD, 'examples/tiny_vm'), '20');
  return file;
}

export function recordAllocations() {
  const file = scratch('allocations.strobo');
  strobo('record', '-o', file, '--features', 'allocations', '--', 'bash', '-c', 'printf -v text %20000000s');
  return file;
}

// Three of its four stacks are cut, and it dropped seven samples.
export function lossyRecording() {
  run(path.join(BUILD, 'tests/viewers/lossy_recording'), [scratch('lossy.strobo')]);
  return scratch('lossy.strobo');
}

export function exported(recording, name, ...options) {
  strobo('export', recording, '-o', scratch(name), ...options);
  return scratch(name);
}

export const report = (recording, ...options) => JSON.parse(strobo('report', recording, '--json', ...options).stdout);

// Sums `[name, number]` pairs by name.
export function summed(pairs) {
  const sums = new Map();
  for (const [name, value] of pairs) sums.set(name, (sums.get(name) ?? 0) + value);
  return sums;
}

// The viewer's `[name, cost]` pairs must sum to the report's costs, the frames that stand for waits aside. Namesakes in
// different modules cannot be told apart by their totals.
export function assertCosts(pairs, {functions}, cost, tolerance) {
  const theirs = summed(pairs);
  const ours = summed(functions.map((each) => [shown(each.name), each[cost]]));
  const namesakes = summed(functions.map((each) => [shown(each.name), 1]));
  assert.ok(
    [...ours.values()].some((value) => value > 10 * tolerance),
    'the recording is too short to tell',
  );
  for (const name of new Set([...ours.keys(), ...theirs.keys()])) {
    if (/^\[(blocked|runnable)/.test(name) || (cost === 'total' && namesakes.get(name) > 1)) continue;
    const [seen, wanted] = [theirs.get(name) ?? 0, ours.get(name) ?? 0];
    assert.ok(Math.abs(seen - wanted) <= tolerance, `${cost} of ${name}: the viewer has ${seen}, the report ${wanted}`);
  }
}

// For formats whose times are whole microseconds: each call's ends are rounded, with no bias.
export const ROUNDING_NS = 50_000;
