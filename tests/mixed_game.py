#!/usr/bin/env python3
"""Plays one game of the arena between two builds, and kills the host of each in turn.

    tests/mixed_game.py target/release/arena "wine arena.exe"
"""

import json
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

PATIENCE = 60
Line = dict[str, Any]


class Bot:
    def __init__(self, program: str, *arguments: str) -> None:
        command = [*shlex.split(program), *arguments, "--bot", "--bind=127.0.0.1:0"]
        self.program = program
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.lines: list[Line] = []
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        for line in self.process.stdout:
            if line.endswith("\n"):
                self.lines.append(json.loads(line))

    def said(self, event: str) -> list[Line]:
        return [line for line in self.lines if line["event"] == event]

    def wait_for(self, event: str, is_wanted: Callable[[Line], bool] = bool) -> Line:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if found := [line for line in self.said(event) if is_wanted(line)]:
                return found[-1]
            time.sleep(0.05)
        sys.exit(f"{self.program} never printed the `{event}` that was due. It ended with {self.lines[-3:]}")

    def drop_coin(self) -> None:
        print("coin", file=self.process.stdin, flush=True)


def play(programs: list[str], bots: list[Bot]) -> None:
    """The players join in the order of `programs`, and so they host in it."""
    bots.append(Bot(programs[0], "host", "--units=300"))
    for program in programs[1:]:
        bots.append(Bot(program, "join", bots[-1].wait_for("ticket")["ticket"]))
    witness = bots[-1]

    for coins, (host, heir) in enumerate(zip(bots, bots[1:3]), start=1):
        began = witness.wait_for("tick", lambda it: it["epoch"] == coins)["tick"]
        witness.wait_for("tick", lambda it: it["tick"] > began + 60)
        host.process.kill()
        witness.drop_coin()
        heir.wait_for("became_host")
        witness.wait_for("tick", lambda it: it["coins"] == coins)
        print(f"killed {host.program}, and {heir.program} took over")
    last = witness.said("tick")[-1]["tick"]
    if witness.wait_for("tick", lambda it: it["tick"] > last + 30)["coins"] != 2:
        sys.exit("a coin was counted twice")

    ours, theirs = (
        {(it["epoch"], it["tick"]): it["digest"] for bot in side for it in bot.said("tick")}
        for side in (bots[::2], bots[1::2])
    )
    shared = ours.keys() & theirs.keys()
    if {epoch for epoch, _ in shared} != {1, 2, 3} or any(ours[tick] != theirs[tick] for tick in shared):
        sys.exit("the two builds do not hold the same game under each host")
    print(f"OK: the digests match on all {len(shared)} ticks that both builds printed")


if __name__ == "__main__":
    started: list[Bot] = []
    try:
        play(sys.argv[1:3] * 2, started)
    finally:
        for bot in started:
            bot.process.kill()
