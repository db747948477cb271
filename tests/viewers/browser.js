// A headless Chromium that can reach no host but the tests' own servers.
import {pathToFileURL} from 'node:url';
import puppeteer from 'puppeteer-core';

export function launch() {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--enable-unsafe-swiftshader'];
  if (process.getuid() === 0) args.push('--no-sandbox');
  return puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
    args,
    pipe: true,
    timeout: 120_000,
  });
}

// The page's `faults` are its errors, its dialogs, and whatever it asked for besides itself.
export async function open(browser, file, fragment = '') {
  const page = await browser.newPage();
  const url = pathToFileURL(file).href;
  page.faults = [];
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => page.faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && page.faults.push(message.text()));
  page.on('dialog', (dialog) => page.faults.push(dialog.message()) && dialog.dismiss());
  page.on(
    'request',
    (request) => request.url().startsWith(url) || /^data:/.test(request.url()) || page.faults.push(request.url()),
  );
  await page.setViewport({width: 1440, height: 900});
  await page.goto(url + fragment);
  return page;
}
