// Chromium, the page's server and native bots. `.ci/platforms` builds what this starts.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

/** Waits for `look` to give something, and returns that. */
export async function until(what, look) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`never saw ${what}`);
}

function start(t, program, args) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"], env: { RUST_LOG: "off", ...process.env } });
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  t.after(kill);
  return { child, lines, kill };
}

/** Runs `arena-web`, on any ports that are not given. */
export async function serve(t, ...args) {
  const hasRelay = args.some((it) => it.startsWith("--relay"));
  const ports = hasRelay ? ["--port=0"] : ["--port=0", "--relay-port=0"];
  const { lines, kill } = start(t, process.env.ARENA_WEB, [...ports, ...args]);
  const said = (label) => lines.find((line) => line.startsWith(label))?.split(/ +/)[1];
  return { url: await until("the page's address", () => said("Page:")), relay: said("Relay:"), kill };
}

export function bot(t, site, ...args) {
  const { child, lines, kill } = start(t, process.env.ARENA, [...args, "--bot", "--bind=127.0.0.1:0", `--relay=${site.relay}`]);
  const said = (event) => lines.map((line) => JSON.parse(line)).filter((line) => line.event === event);
  return {
    said,
    kill,
    tell: (command) => child.stdin.write(`${command}\n`),
    ticket: async () => (await until("a ticket", () => said("relay_connected")[0] && said("ticket").at(-1))).ticket,
    digests: () => new Map(said("tick").map((it) => [`${it.tick}, epoch ${it.epoch}`, it.digest])),
  };
}

/** A browser with new storage. It slows hidden tabs as a player's does, and to one timer a minute after 2 s. */
export async function launch(t) {
  const browser = await puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    defaultViewport: { width: 1280, height: 760 },
    ignoreDefaultArgs: [
      "--disable-background-timer-throttling",
      "--disable-backgrounding-occluded-windows",
      "--disable-renderer-backgrounding",
    ],
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/2",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });
  const errors = [];
  t.after(async () => {
    await browser.close();
    if (errors.length > 0) throw errors[0];
  });
  const protocol = await browser.target().createCDPSession();
  let opened = 0;

  /** Opens a tab in a window of its own, so that it hides no other. */
  async function open(url, prepare) {
    const blank = `about:blank#${(opened += 1)}`;
    await protocol.send("Target.createTarget", { url: blank, newWindow: true });
    const page = await (await browser.waitForTarget((target) => target.url() === blank)).page();
    page.on("pageerror", (error) => errors.push(error));
    page.on("console", (message) => message.text().includes("panicked") && console.error(message.text()));
    await prepare?.(page);
    await page.goto(url);
    return page;
  }

  /** Minimises a tab's window, or restores it. */
  async function setHidden(page, isHidden) {
    const session = await page.createCDPSession();
    const { windowId } = await session.send("Browser.getWindowForTarget");
    await session.send("Browser.setWindowBounds", { windowId, bounds: { windowState: isHidden ? "minimized" : "normal" } });
    await until("the tab's visibility change", () => page.evaluate((it) => document.hidden === it, isHidden));
  }

  return { browser, open, setHidden };
}
