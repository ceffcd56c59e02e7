// Keeps a game going in a hidden tab, where a browser stops frames and slows timers to one a second, or a minute.
//
// Only the game can update its session, so this notes the page's frames and timers as they are asked for. While a
// session holds a hidden tab, those that are due are run on the beat of a worker, whose timers are not slowed.

const BEAT_MS = 33;
// The longest that a game waits between updates, if it goes by `next_update_in`.
const LONGEST_NAP_MS = 100;

// By their ids, each with when it is `due` and how to `run` it.
const frames = new Map();
const timers = new Map();
let sessions = 0;
let worker = null;
let closing = false;

export function hold() {
  sessions += 1;
  if (globalThis.document) worker ??= startBeat();
}

export function release() {
  sessions -= 1;
  if (sessions === 0) {
    worker?.terminate();
    worker = null;
  }
}

export function isHidden() {
  return globalThis.document?.hidden ?? false;
}

export function isClosing() {
  return closing;
}

// It beats in a visible tab too: a worker is slow to start, and a tab can be hidden with no `visibilitychange`.
function startBeat() {
  // Each beat is asked for, so that none pile up behind a long frame.
  const script = `onmessage = () => setTimeout(() => postMessage(0), ${BEAT_MS})`;
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const beat = new Worker(url);
  URL.revokeObjectURL(url);
  beat.onmessage = () => {
    beat.postMessage(0);
    if (isHidden()) runDue(performance.now());
  };
  beat.postMessage(0);
  return beat;
}

function runDue(time) {
  for (const waiting of [timers, frames]) {
    for (const [id, callback] of [...waiting]) {
      try {
        if (waiting.has(id) && callback.due <= time) callback.run();
      } catch (error) {
        reportError(error);
      }
    }
  }
}

function noteFrames() {
  const { requestAnimationFrame: request, cancelAnimationFrame: cancel } = window;
  window.cancelAnimationFrame = (id) => {
    frames.delete(id);
    cancel(id);
  };
  window.requestAnimationFrame = (callback) => {
    const run = (time = performance.now()) => {
      cancelAnimationFrame(id);
      callback(time);
    };
    const id = request(run);
    frames.set(id, { due: 0, run });
    return id;
  };
}

function noteTimers() {
  const { setTimeout: once, setInterval: repeat, clearTimeout: clear } = window;
  const noting = (start) => (handler, delay, ...rest) => {
    if (typeof handler !== "function") return start(handler, delay);
    const next = () => performance.now() + (Number(delay) || 0);
    const timer = {
      due: next(),
      run() {
        if (start === once) clearTimeout(id);
        timer.due = next();
        handler.apply(window, rest);
      },
    };
    // The browser goes on repeating what the beat has run.
    const hasRun = () => start === repeat && worker && isHidden() && timer.due > performance.now();
    const id = start(() => hasRun() || timer.run(), delay);
    timers.set(id, timer);
    return id;
  };
  window.setTimeout = noting(once);
  window.setInterval = noting(repeat);
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(Number(id));
    clear(id);
  };
}

if (globalThis.document) {
  noteFrames();
  noteTimers();
  addEventListener("pageshow", () => (closing = false));
  addEventListener("pagehide", () => {
    closing = true;
    if (sessions > 0) runDue(performance.now() + LONGEST_NAP_MS);
  });
}
