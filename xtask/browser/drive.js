// Uses the dashboard as an operator does. Arguments: the executable, the example's folder and the sign-in link.
// It runs in a folder that holds a master's data, with one worker.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { launch } from "./launch.js";

const [executable, example, signInLink] = process.argv.slice(2);
const address = new URL(signInLink).origin;
const MARKUP = `<img src=x onerror="document.title='forged'"><script>document.title='forged'</script>`;

const scaleout = (...words) => execFileSync(executable, words, { encoding: "utf8", stdio: "pipe" }).trim();
const browser = await launch();
const faults = [];
let page = await newPage();

const button = (name, within = page) => within.getByRole("button", { name, exact: true });
const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
const confirm = (name) => button(name, page.getByRole("dialog")).click();
const see = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

try {
  for (const step of [
    signInByLink,
    upload,
    runAndWatch,
    findTheCause,
    drawRows,
    disableAWorker,
    runAJob,
    startARuntime,
    fitASmallLaptop,
    fitAPhone,
    refuseAnotherSite,
    signInAsAReader,
  ]) {
    await step().catch(async (cause) => {
      throw new Error(
        `${step.name} failed, with ${faults} and this on the page:\n${await page.locator("body").innerText()}`,
        { cause },
      );
    });
  }
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}

/** In a browser of its own. */
async function newPage() {
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  context.setDefaultTimeout(60_000);
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  context.on("request", (request) => new URL(request.url()).hostname === "127.0.0.1" || faults.push(request.url()));
  return context.newPage();
}

async function signInByLink() {
  await page.goto(signInLink);
  await see(".tile", "1 of 1");
  assert.equal(page.url(), `${address}/#/`);
  assert.equal(await page.evaluate(() => document.cookie), "");
}

async function upload() {
  scaleout("deploy", `${import.meta.dirname}/Watched.dtsx`, "--folder", "Built");
  scaleout("projects", "export", "Built/Watched", "Watched.ispac");
  await follow("Projects");
  await button("Upload a project").click();
  await page.getByLabel("Folder").fill("Night #1");
  await page
    .getByLabel("File")
    .setInputFiles({ name: "Watched.ispac", mimeType: "application/zip", buffer: Buffer.from("no") });
  await confirm("Upload");
  await see("dialog [role=alert]", "The project cannot be read");
  await page.getByLabel("File").setInputFiles("Watched.ispac");
  await confirm("Upload");
  await see(".trail", "Night #1");
  await see("tr", "Can run it");
}

async function runAndWatch() {
  await button("Start").click();
  await page.getByLabel("Folder").fill(process.cwd());
  await page.getByLabel("Program").fill(MARKUP);
  await page.keyboard.press("Enter");
  await see(".heading", "Running");
  await follow("Graph");
  await see(".node.busy", "Wait");
  await see(".node.idle", "<b>Load");
  await follow("Log");
  await see(".entry", /PreExecute\s*Wait/);
  const before = await page.locator(".entry").count();
  writeFileSync("open", "");
  await see(".entry.error", MARKUP);
  assert.ok((await page.locator(".entry").count()) > before);
  await see(".heading", "Failed");
  assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
}

async function findTheCause() {
  await follow("Overview");
  await page.getByRole("row").filter({ hasText: MARKUP }).getByRole("link", { name: "Watched.dtsx" }).click();
  await see(".notice", "Watched › <b>Load");
  await page.getByLabel("Search the log").fill("ONERROR=");
  await see("mark", "onerror=");
  assert.equal(await page.locator(".entry").count(), 1);
  await follow("Show in the log");
  await see(".entry.marked", MARKUP);
  await follow("Graph");
  await see(".node.bad", "<b>Load");
  await see(".node.good", "Wait");
  await follow("Details");
  await see("td", MARKUP);
  assert.notEqual(await page.title(), "forged");
}

async function drawRows() {
  scaleout("deploy", `${example}/Sales.dtproj`, "--folder", "Shop");
  const values = ["--param", `InputFolder=${example}/data`, "--param", `OutputFolder=${process.cwd()}`];
  const id = scaleout("run", "Shop/Sales/SplitOrders.dtsx", ...values, "--logging-level", "Verbose", "--no-wait");
  await page.goto(`${address}/#/executions/${id}/graph`);
  await see(".edge", "10 rows");
  assert.deepEqual((await page.locator(".edge text").allTextContents()).sort(), ["10 rows", "4 rows", "6 rows"]);
  await follow("Tasks");
  await see(".lane", "Split orders");
}

async function disableAWorker() {
  await follow("Workers");
  await button("Disable").click();
  await see("tr", "It waits to be enabled");
  assert.equal(JSON.parse(scaleout("workers", "--json"))[0].enabled, false);

  rmSync("open");
  await follow("Overview");
  await follow("Watched.dtsx");
  await button("Run again").click();
  await confirm("Run again");
  await see(".notice", "worker-1: it is disabled");
  await follow("worker-1");
  await button("Enable").click();
  await page.locator(".span.busy").press("Enter");
  await button("Stop").click();
  await confirm("Stop");
  await see(".heading", "Canceled");
  await follow("History");
  await see("tr", "Failed");
}

async function runAJob() {
  scaleout("jobs", "apply", `${import.meta.dirname}/job.toml`);
  await follow("Jobs");
  await follow("Nightly");
  await see("h1", "Nightly");
  await button("Start").click();
  await confirm("Start");
  await see("tr", "Failed");
}

async function startARuntime() {
  scaleout("runtimes", "create", "Night");
  await follow("Runtimes");
  await follow("Night");
  await see("h1", "Night");
  await button("Start").click();
  await see(".heading", "Started");
  await button("Stop").click();
  await confirm("Stop");
  await see(".heading", "Stopped");
}

async function fitASmallLaptop() {
  await follow("Workers");
  await see("td", "worker-1");
  for (const width of [800, 1100, 1400]) {
    await page.setViewportSize({ width, height: 740 });
    const hidden = await page.evaluate(() =>
      [...document.querySelectorAll(".scroll")].map((own) => own.scrollWidth - own.clientWidth),
    );
    assert.deepEqual(hidden, [0], `the workers are cut off at ${width} px`);
  }
}

async function fitAPhone() {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const name of await page.locator(".menu a").allTextContents()) {
    await follow(name);
    await see("h1", name);
    // A phone hides some columns, and the first may be one of them.
    await page.locator(":is(td, .span, .empty):visible").first().waitFor();
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
  }
}

/** To a browser, another port of this host is the same site but for its scheme. */
async function refuseAnotherSite() {
  const form = `<form method="post" action="${address}/api/v1/workers/worker-1/disable"><button>Win</button></form>`;
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(form));
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve).unref());
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  const answer = page.waitForResponse(/disable/);
  await button("Win").click();
  assert.equal((await answer).status(), 401);
}

async function signInAsAReader() {
  const { id, token } = JSON.parse(scaleout("tokens", "create", "--role", "reader", "--json"));
  page = await newPage();
  await page.goto(signInLink);
  await see("[role=alert]", "This link has been used");
  await page.keyboard.type(token);
  await page.keyboard.press("Enter");
  await follow("Workers");
  await see("tr", "worker-1");
  assert.equal(await page.locator("main button").count(), 0);
  scaleout("tokens", "revoke", String(id));
  await see("h1", "Sign in");
}
