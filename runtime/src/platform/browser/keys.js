// Which tab has which key. Web Locks answer too late for a session, which starts at once. So a tab takes a lease
// in `localStorage`, which lapses if the tab crashes.

const LEASE_MS = 10_000;
const RENEWAL_MS = 1_000;

// The timer that renews each of this page's leases.
const renewals = new Map();
// Those that lapsed while it was frozen, and that another tab has now.
const lost = new Set();
let tab;

// A reloaded tab keeps its name, and so has its leases even after a crash. A duplicated one starts with a copy of
// `sessionStorage`, and must not.
function thisTab() {
  if (tab === undefined) {
    const isReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    tab = (isReloaded && sessionStorage.getItem("torchpass/tab")) || String(Math.random());
    sessionStorage.setItem("torchpass/tab", tab);
  }
  return tab;
}

function isLeasedElsewhere(key) {
  const [holder, renewed] = localStorage.getItem(`${key}.lease`)?.split(" ") ?? [];
  return holder !== thisTab() && Math.abs(Date.now() - Number(renewed)) < LEASE_MS;
}

function renew(key) {
  if (isLeasedElsewhere(key)) lost.add(key);
  else localStorage.setItem(`${key}.lease`, `${thisTab()} ${Date.now()}`);
}

function giveUp(key) {
  if (!isLeasedElsewhere(key)) localStorage.removeItem(`${key}.lease`);
}

export function lease(folder, key) {
  if (renewals.has(key) || isLeasedElsewhere(key)) return false;
  renew(key);
  sessionStorage.setItem(folder, key);
  renewals.set(key, setInterval(renew, RENEWAL_MS, key));
  return true;
}

export function endLease(key) {
  clearInterval(renewals.get(key));
  renewals.delete(key);
  lost.delete(key);
  giveUp(key);
}

export function isLost(key) {
  return lost.has(key);
}

export function lastLeased(folder) {
  return sessionStorage.getItem(folder);
}

export function load(key) {
  return localStorage.getItem(key);
}

export function store(key, text) {
  localStorage.setItem(key, text);
}

globalThis.addEventListener?.("pagehide", () => renewals.forEach((_, key) => giveUp(key)));
