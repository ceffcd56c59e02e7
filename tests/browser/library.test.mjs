// The library in a browser, through the crate in `probe`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { launch, serve, until } from "./rig.mjs";

async function probe(t, prepare) {
  const [site, { open, setHidden }] = [await serve(t, "--page=probe"), await launch(t)];
  const page = await open(site.url, prepare);
  await until("the probe", () => page.evaluate("!!window.probe"));
  // A game that sleeps between updates, and asks for no frames.
  await page.evaluate(() => {
    window.play = (ticket) => {
      const player = new probe.Player(relay, ticket);
      const update = () => (player.timer = setTimeout(update, player.update()));
      update();
      return player;
    };
  });
  const sees = (expression) => until(expression, () => page.evaluate(expression));
  return { page, sees, setHidden };
}

test("the golden saves and the golden identity load", async (t) => {
  const { page } = await probe(t);
  await page.evaluate("probe.check_golden_saves()");
  const key = readFileSync("../golden/identity-1.key", "utf8");
  const player = await page.evaluate((key) => (localStorage.setItem("player.key", key), probe.player_at("player.key")), key);
  assert.equal(player, "53ff53cb-4b01-8006-954e-e7a0485f1e3f");
});

test("the schema and the memory limit are those of a 64-bit player", async (t) => {
  const { page } = await probe(t);
  await page.evaluate("probe.check_widths()");
});

test("what a browser cannot do is an error that says what to do", async (t) => {
  const { page } = await probe(t);
  await assert.rejects(page.evaluate("probe.save_to_file()"), /no files: store `Snapshot::as_bytes`/);
  await assert.rejects(page.evaluate("new probe.Player()"), /only through a relay/);
});

test("a page that is denied storage still plays", async (t) => {
  const deny = (page) =>
    page.evaluateOnNewDocument(() => {
      const get = () => {
        throw new DOMException("Access is denied for this document.", "SecurityError");
      };
      for (const storage of ["localStorage", "sessionStorage"]) Object.defineProperty(window, storage, { get });
    });
  const { page, sees } = await probe(t, deny);
  await page.evaluate("window.host = play(); window.friend = play(host.ticket())");
  await sees("host.heirs() === 1");
});

test("a stored key that is damaged is an error, and is left as it was", async (t) => {
  const { page } = await probe(t);
  await page.evaluate("window.host = play(); clearTimeout(host.timer); host.free()");
  const key = await page.evaluate("Object.keys(localStorage).find((name) => name.endsWith('.key'))");
  const damaged = await page.evaluate((key) => (localStorage[key] = localStorage[key].slice(0, -9)), key);
  await assert.rejects(page.evaluate("play()"), /is damaged: restore it/);
  assert.equal(await page.evaluate((key) => localStorage[key], key), damaged);
});

test("a dropped session hands over, and the next in that page is the same player", async (t) => {
  const { page, sees } = await probe(t);
  await page.evaluate("window.host = play(); window.friend = play(host.ticket())");
  await sees("friend.heirs() === 1");
  const me = await page.evaluate("host.me()");
  await page.evaluate("host.ring(); clearTimeout(host.timer); host.free(); host = play(friend.ticket())");
  assert.equal(await sees("friend.took_over()"), "HostLeft");
  await sees("host.rung() === 1");
  assert.equal(await page.evaluate("host.me()"), me);
});

test("a game that sleeps between updates keeps its pace in a hidden tab, for as long as it lasts", async (t) => {
  const { page, sees, setHidden } = await probe(t);
  await page.evaluate("window.host = play()");
  await setHidden(page, true);
  // At one a second, these would take longer than a test waits.
  await page.evaluate("window.naps = 0; (function nap() { naps++; setTimeout(nap, 10) })()");
  await page.evaluate("window.beats = 0; setInterval(() => beats++, 10)");
  await sees("naps > 100 && beats > 100");
  await page.evaluate("clearTimeout(host.timer); host.free()");
  await until("the worker's end", () => page.workers().length === 0);
});
