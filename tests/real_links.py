#!/usr/bin/env python3
"""Plays the arena over bad links with real processes and real QUIC, and fails if a figure is missed.

    tests/real_links.py target/release/arena [CASE ...]

It needs root and `ip`. Every bot lives in a network namespace whose only way out is a TUN device, and
this program is the router between those: it queues each uplink, delays packets and loses some.
"""

import asyncio
import bisect
import dataclasses
import fcntl
import json
import os
import random
import struct
import subprocess
import sys

TUNSETIFF = 0x400454CA
IFF_TUN_NO_PI = 0x1001
ONE_WAY = 0.05
LONGEST_QUEUE = 0.1
CLIENTS = 3
WARM_UP, WATCH, AFTERMATH = 5, 15, 10
NO_LIMIT = float("inf")


@dataclasses.dataclass
class Case:
    units: int
    loss: float
    megabits: float
    limits: dict[str, float]
    leaves: bool = False
    outage: float = 0
    lonely_heir: bool = False


CASES = {
    "loss_1": Case(2000, 0.01, 10, {"age_p50_ms": 100, "age_p99_ms": 160}),
    "loss_5": Case(2000, 0.05, 10, {"age_p50_ms": 110, "age_p99_ms": 220}),
    "full_uplink": Case(10_000, 0.01, 5, {"age_p50_ms": 800, "new_hosts": 1, "ticks_lost": 0}, leaves=True),
    "outage": Case(2000, 0.01, 10, {"new_hosts": 0}, outage=1.6),
    "lonely_heir": Case(2000, 0.01, 10, {"new_hosts": 1}, leaves=True, lonely_heir=True),
}


class Router:
    """Carries IPv4 packets between bots, which it knows by the last byte of their addresses."""

    def __init__(self, megabits: float) -> None:
        self.bytes_per_second = megabits * 1e6 / 8
        self.loss = 0.0
        self.cuts: set[frozenset[int]] = set()
        self.devices: dict[int, int] = {}
        self.busy_until: dict[int, float] = {}
        self.dice = random.Random(0)
        self.loop = asyncio.get_running_loop()

    def plug_in(self, number: int) -> str:
        name, device = f"bot{number}", os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN_NO_PI).ljust(40, b"\0"))
        self.devices[number] = device
        self.loop.add_reader(device, self.drain, number)
        return name

    def drain(self, sender: int) -> None:
        try:
            while True:
                self.forward(sender, os.read(self.devices[sender], 1 << 16))
        except BlockingIOError:
            pass
        except OSError:
            # The device went with its bot's namespace.
            self.loop.remove_reader(self.devices[sender])

    def forward(self, sender: int, packet: bytes) -> None:
        now = self.loop.time()
        starts = max(now, self.busy_until.get(sender, now))
        if packet[0] >> 4 != 4 or starts > now + LONGEST_QUEUE:
            return
        leaves = self.busy_until[sender] = starts + len(packet) / self.bytes_per_second
        receiver = packet[19]
        if frozenset((sender, receiver)) not in self.cuts and self.dice.random() >= self.loss:
            self.loop.call_at(leaves + ONE_WAY, self.deliver, receiver, packet)

    def deliver(self, receiver: int, packet: bytes) -> None:
        try:
            os.write(self.devices[receiver], packet)
        except (KeyError, OSError):
            pass

    def close(self) -> None:
        while self.devices:
            _, device = self.devices.popitem()
            self.loop.remove_reader(device)
            os.close(device)


class Bot:
    def __init__(self, number: int, process: asyncio.subprocess.Process) -> None:
        self.number, self.process = number, process
        self.lines: list[tuple[float, dict]] = []
        self.listener = asyncio.create_task(self.listen())

    @classmethod
    async def start(cls, router: Router, number: int, *command: str) -> "Bot":
        device = router.plug_in(number)
        script = (
            f"echo; read -r _; ip link set lo up; ip address add 10.9.0.{number}/24 dev {device};"
            f'ip link set {device} up txqueuelen 4096; exec "$@" --bot'
        )
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            "unshare", "--net", "sh", "-ec", script, "sh", *command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        # It speaks once it has its namespace, and waits to be given its device.
        await process.stdout.readline()
        subprocess.run(["ip", "link", "set", device, "netns", str(process.pid)], check=True)
        process.stdin.write(b"\n")
        return cls(number, process)

    async def listen(self) -> None:
        async for line in self.process.stdout:
            self.lines.append((asyncio.get_running_loop().time(), json.loads(line)))

    def said(self, event: str) -> list[tuple[float, dict]]:
        return [(at, line) for at, line in self.lines if line["event"] == event]

    async def first(self, event: str) -> dict:
        async with asyncio.timeout(60):
            while not self.said(event):
                await asyncio.sleep(0.05)
        return self.said(event)[0][1]

    def ticks_made(self) -> dict[int, float]:
        return {line["tick"]: at for at, line in self.said("tick") if line["host"] == line["me"]}

    def ages(self, made: dict[int, float], moments: list[float]) -> list[float]:
        shown = [(at, line["tick"]) for at, line in self.said("tick") if line["tick"] in made]
        latest = (shown[bisect.bisect(shown, (moment,)) - 1][1] for moment in moments)
        return [moment - made[tick] for moment, tick in zip(moments, latest)]


async def measure(case: Case, router: Router, host: Bot, clients: list[Bot]) -> dict[str, float]:
    router.loss = case.loss
    if case.lonely_heir:
        router.cuts = {frozenset((clients[0].number, other.number)) for other in clients[1:]}
    await asyncio.sleep(WARM_UP + WATCH)
    moments = [router.loop.time() - step / 100 for step in range(WATCH * 100)]
    ages = sorted(age for client in clients for age in client.ages(host.ticks_made(), moments))
    figures = {f"age_p{share}_ms": round(ages[len(ages) * share // 100] * 1000) for share in (50, 99)}

    if case.leaves:
        host.process.stdin.write(b"leave\n")
    elif case.outage:
        router.cuts = {frozenset((host.number, client.number)) for client in clients}
        await asyncio.sleep(case.outage)
        router.cuts = set()
    else:
        return figures
    await asyncio.sleep(AFTERMATH)
    heirs = [client for client in clients if client.said("became_host")]
    figures["new_hosts"] = len(heirs)
    if case.leaves:
        resumed_at = min((min(heir.ticks_made()) for heir in heirs), default=0)
        figures["ticks_lost"] = max(0, max(host.ticks_made()) + 1 - resumed_at) if heirs else NO_LIMIT
    return figures


async def play(arena: str, case: Case) -> dict[str, float]:
    router, bots = Router(case.megabits), []
    try:
        bots.append(await Bot.start(router, 1, arena, "host", "--units", str(case.units)))
        ticket = (await bots[0].first("ticket"))["ticket"]
        for number in range(2, 2 + CLIENTS):
            bots.append(await Bot.start(router, number, arena, "join", ticket))
            await bots[-1].first("tick")
        return await measure(case, router, bots[0], bots[1:])
    finally:
        for bot in bots:
            if bot.process.returncode is None:
                bot.process.kill()
            await bot.process.wait()
        router.close()


def main(arena: str, names: list[str]) -> bool:
    has_passed = True
    for name in names or CASES:
        figures = asyncio.run(play(arena, CASES[name]))
        for figure, value in figures.items():
            # With nobody to take over, any number of ticks is too many.
            limit = CASES[name].limits.get(figure, sys.maxsize)
            print(f"figure {name}_{figure} {value}" + (" MISSED" if value > limit else ""), flush=True)
            has_passed &= value <= limit
    return has_passed


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= CASES.keys():
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    sys.exit(not main(sys.argv[1], sys.argv[2:]))
