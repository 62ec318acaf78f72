// Times the dashboard's pages for `cargo bench --bench fronts -- dashboard`, and prints a line of milliseconds for each.
// Arguments: the master's address, and then each page's path and a selector that matches once it is whole.
// The token is in SCALEOUT_TOKEN.

import { launch } from "./launch.js";

const [address, ...cases] = process.argv.slice(2);
const REPEATS = 7;

const browser = await launch();
try {
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto(address);
  await page.locator("input").fill(process.env.SCALEOUT_TOKEN);
  await page.keyboard.press("Enter");
  await page.locator(".tile").first().waitFor();
  for (let place = 0; place < cases.length; place += 2) {
    const times = [];
    while (times.length < REPEATS) {
      await page.goto("about:blank");
      await page.goto(`${address}/#/${cases[place]}`, { waitUntil: "commit" });
      times.push(await page.evaluate(timeToDraw, cases[place + 1]));
    }
    console.log(times.join(" "));
  }
} finally {
  await browser.close();
}

/** Runs in the page, whose clock began with its request. */
async function timeToDraw(selector) {
  while (!document.querySelector(selector)) {
    if (performance.now() > 60_000) throw new Error(`${location.hash} has no ${selector}`);
    await new Promise(requestAnimationFrame);
  }
  await new Promise((painted) => setTimeout(painted));
  return performance.now();
}
