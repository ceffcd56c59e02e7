// The arena's page, as a player sees it.

import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { bot, launch, serve, until } from "./rig.mjs";

const text = (page, id) => page.evaluate((id) => document.getElementById(id).textContent, id);
const invitation = (page) => until("an invitation", () => page.evaluate(() => document.getElementById("invitation").value));

async function shows(page, id, words) {
  let last;
  await until(`${words} in #${id}`, async () => words.test((last = await text(page, id)))).catch((error) => {
    throw new Error(`${error.message}, which has "${last}"`);
  });
}

/** Waits for a tab to be in the game, and returns its player's name. */
async function plays(page) {
  await shows(page, "state", /playing/);
  return text(page, "me");
}

async function hasNotice(page, title, words) {
  await shows(page, "notice-title", title);
  await shows(page, "notice-text", words);
  assert(await page.$eval("#notice", (it) => it.checkVisibility()));
}

/** The digest of each of a tab's next 30 ticks. */
async function digests(page) {
  const ticks = await page.evaluate(
    () =>
      new Promise((resolve) => {
        const [tick, digest, seen] = [...["tick", "digest"].map((id) => document.getElementById(id)), []];
        const note = () => seen.push([tick.textContent, digest.textContent]) === 30 && resolve(seen);
        new MutationObserver(note).observe(tick, { childList: true });
      }),
  );
  return new Map(ticks);
}

/** Watches a tab, and another or a bot, until both have shown ten of the same ticks. A busy tab skips some. */
async function assertAgree(page, other) {
  let shared = 0;
  await until("ten ticks on both", async () => {
    const seen = digests(page);
    const theirs = await (other.digests ? seen.then(other.digests) : digests(other));
    for (const [tick, digest] of await seen) {
      if (!theirs.has(tick)) continue;
      assert.equal(digest, theirs.get(tick), `tick ${tick}`);
      shared += 1;
    }
    return shared >= 10;
  });
}

test("the game passes from a killed native host to a tab, and from that tab to another as it closes", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const native = bot(t, site, "host", "--units=400");
  const first = await open(`${site.url}#${await native.ticket()}`);
  assert.equal(await plays(first), "P2");
  const second = await open(await invitation(first));
  assert.equal(await plays(second), "P3");

  native.tell("coin");
  for (const page of [first, second]) await page.keyboard.press("c");
  await shows(second, "coins", /^3$/);
  for (const page of [first, second]) await assertAgree(page, native);
  await shows(second, "heirs", /P2, P3/);

  await native.kill();
  await second.keyboard.press("c");
  await shows(second, "migration", /P1 went silent\sTo +P2/);
  await shows(first, "coins", /^4$/);
  await assertAgree(first, second);

  await first.close({ runBeforeUnload: true });
  await shows(second, "host", /P3/);
  await shows(second, "migration", /P2 left\sTo +P3/);
  t.diagnostic((await text(second, "migration")).replaceAll(/\s+/g, " "));

  const late = bot(t, site, "join", (await invitation(second)).split("#")[1]);
  await until("the newcomer's coins", () => late.said("tick").at(-1)?.coins === 4);
  await assertAgree(second, late);
  await second.keyboard.press("h");
  await until("a native host", () => late.said("became_host")[0]);
  await shows(second, "migration", /P3 handed over[^]*Lost +0 ticks$/);
});

test("a reloaded tab is the same player, even when an earlier key is free or it has crashed", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const link = `${site.url}#${await bot(t, site, "host").ticket()}`;
  const first = await open(link);
  assert.equal(await plays(first), "P2");
  const second = await open(link);
  assert.equal(await plays(second), "P3");
  await first.close({ runBeforeUnload: true });
  await shows(second, "news", /P2 left/);

  await second.reload();
  assert.equal(await plays(second), "P3");
  assert.equal(await plays(await open(link)), "P2");

  // A crash gives nothing back.
  await second.evaluate(() => (Storage.prototype.removeItem = () => {}));
  await second.reload();
  assert.equal(await plays(second), "P3");
});

test("a tab that is opened from another is another player", async (t) => {
  const [site, { browser, open }] = [await serve(t), await launch(t)];
  const first = await open(site.url);
  const opened = browser.waitForTarget((target) => target.opener() === first.target());
  await first.evaluate((link) => void window.open(link), await invitation(first));
  assert.equal(await plays(await (await opened).page()), "P2");
});

test("a hidden host lets a friend in, hands over, ranks last and keeps its seat", async (t) => {
  const [site, { open, setHidden }] = [await serve(t), await launch(t)];
  const keepTimer = (page) => page.evaluateOnNewDocument("window.browsersInterval = setInterval.bind(window)");
  const host = await open(site.url, keepTimer);
  const link = await invitation(host);
  await setHidden(host, true);
  await host.evaluate("window.slowed = 0; browsersInterval(() => slowed++, 10)");

  const friend = await open(link);
  await shows(friend, "migration", /P1 handed over[^]*Lost +0 ticks$/);
  const native = bot(t, site, "join", link.split("#")[1]);
  await shows(friend, "heirs", /P3, P1/);
  // Longer than a host keeps the seat of a game that has stopped.
  await sleep(30_000);
  assert((await host.evaluate("slowed")) < 60, "this browser does not slow hidden tabs");
  assert.deepEqual(native.said("player_left"), []);
  await assertAgree(host, native);

  await setHidden(host, false);
  await shows(friend, "heirs", /P1, P3/);
});

test("a wrong ticket, a game that is over and another game each get their message, as text", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const native = bot(t, site, "host");
  const ticket = await native.ticket();
  await hasNotice(await open(`${site.url}#${ticket.slice(0, -9)}`), /Cannot join/, /cut off/);
  await hasNotice(await open(`${site.url}#<img src=x>`), /Cannot join/, /not a ticket/);

  await native.kill();
  const late = await open(`${site.url}#${ticket}`);
  await hasNotice(late, /Joining/, /Looking/);
  await hasNotice(late, /Cannot join/, /nobody in the ticket answered/);
  await Promise.all([late.waitForNavigation(), late.click("#new")]);
  assert.equal(await plays(late), "P1");

  const probe = await open((await serve(t, "--page=probe", "--relay", site.relay)).url);
  await until("the probe", () => probe.evaluate("!!window.probe"));
  const other = await probe.evaluate(() => {
    const host = window.probe.Player.named(relay, "<b id=markup>chess</b>");
    setInterval(() => host.update(), 20);
    return host.ticket();
  });
  const refused = await open(`${site.url}#${other}`);
  await hasNotice(refused, /Cannot join/, /another game, `<b id=markup>chess<\/b>`/);
  assert.equal(await refused.$("#markup"), null);
});

test("a dead relay is named to a host and to a joiner", async (t) => {
  const [site, { open }] = [await serve(t, "--relay", "http://127.0.0.1:3"), await launch(t)];
  const host = await open(site.url);
  await hasNotice(host, /No relay/, /cannot reach the relay http:\/\/127.0.0.1:3/);
  await hasNotice(await open(await invitation(host)), /Cannot join/, /cannot reach the relay http:\/\/127.0.0.1:3/);
});

test("play goes on under the same host after the relay's restart", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const host = await open(site.url);
  const guest = await open(await invitation(host));
  await plays(guest);
  await site.kill();
  await hasNotice(guest, /No relay/, /cannot reach/);
  await guest.keyboard.press("c");
  // Long enough for both to close their link, and for a dial to fail.
  await sleep(8000);
  await serve(t, `--relay-port=${new URL(site.relay).port}`);
  await shows(host, "coins", /^1$/);
  await plays(guest);
  assert.equal(await text(guest, "migration"), "None yet");
});

test("a frozen tab ends when it wakes, if another has taken its key for another game", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const old = await open(site.url);
  await plays(old);
  const protocol = await old.createCDPSession();
  await protocol.send("Page.setWebLifecycleState", { state: "frozen" });
  await sleep(11_000);
  const link = await invitation(await open(site.url));

  await protocol.send("Page.setWebLifecycleState", { state: "active" });
  await shows(old, "notice-text", /joined this game again/);
  await bot(t, site, "join", link.split("#")[1]).ticket();
});

test("a stranded tab says so, and can play on", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const host = bot(t, site, "host");
  const ticket = await host.ticket();
  const heir = bot(t, site, "join", ticket);
  await heir.ticket();
  const page = await open(`${site.url}#${ticket}`);
  await shows(page, "heirs", /P2, P3/);
  await sleep(1000);
  await Promise.all([host.kill(), heir.kill()]);
  await hasNotice(page, /Stranded/, /lost touch/);
  await page.click("#play-on");
  await shows(page, "host", /P3/);
});

test("the pawn walks by keys and by touch", async (t) => {
  const [site, { open }] = [await serve(t), await launch(t)];
  const phone = (page) => page.setViewport({ width: 390, height: 800, isMobile: true, hasTouch: true });
  const page = await open(site.url, phone);
  await plays(page);
  // The first player's pawn is yellow at its corner.
  const isDrawnAt = (x, y) => {
    const pixel = document.getElementById("map").getContext("2d").getImageData(x * 32 + 2, y * 32 + 2, 1, 1);
    return pixel.data.join() === "255,215,94,255";
  };
  const standsAt = (x, y) => until(`the pawn at ${x}, ${y}`, () => page.evaluate(isDrawnAt, x, y));
  await standsAt(24, 14);
  await page.keyboard.press("ArrowLeft");
  await standsAt(23, 14);
  await page.tap("#up");
  await standsAt(23, 13);
  await page.tap("#coin");
  await shows(page, "coins", /^1$/);
});
