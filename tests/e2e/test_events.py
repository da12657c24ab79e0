"""The topics of nodes' states and agents' moves, and the commands that follow them."""
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import msgpack
import zmq

import hosts
from harness import HOLD, PATIENCE, SOUK, GridTest, shell

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/subscriber.py"
SHUTTLE = Path(SOUK).parents[1] / "agents/shuttle.so"


class EventsTest(GridTest):
    def subscribe(self, endpoint, **options):
        """A function that returns the next event, with its topic among the fields."""
        context = zmq.Context()
        self.addCleanup(context.destroy, linger=0)
        subscriber = context.socket(zmq.SUB)
        self.addCleanup(subscriber.close, linger=0)
        for name, value in {"rcvtimeo": PATIENCE * 1000, **options}.items():
            setattr(subscriber, name, value)
        subscriber.subscribe(b"")
        subscriber.connect(endpoint)

        def receive():
            topic, payload = subscriber.recv_multipart()
            return {"topic": topic.decode(), **msgpack.unpackb(payload)}
        return receive

    def follow(self, client, *arguments):
        process = client.popen(*arguments, bufsize=0)

        def receive():
            self.assertTrue(select.select([process.stdout], [], [], PATIENCE)[0])
            return json.loads(process.stdout.readline())
        return receive

    def await_event(self, receive, **wanted):
        while not wanted.items() <= (event := receive()).items():
            pass
        return event

    def screen_of(self, client, *arguments):
        """The process, and a function that reads its terminal until a pattern or the end comes."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = client.popen(*arguments, stdout=terminal, stderr=terminal)
        os.close(terminal)

        def read(pattern=None):
            shown = b""
            while pattern is None or not re.search(pattern, shown.decode(errors="replace")):
                self.assertTrue(select.select([screen], [], [], PATIENCE)[0], shown)
                try:
                    shown += os.read(screen, 65536)
                except OSError:
                    self.assertIsNone(pattern, shown)
                    break
            return shown.decode()
        return process, read


class Topics(EventsTest):
    def test_a_node_is_seen_to_join_drain_be_lost_and_be_removed(self):
        home = self.node("home", "--cluster", "eu", cpus=0)
        events = self.subscribe(home.text("prices", "--endpoint"))
        self.await_event(events, topic="node/eu/home", state="up", cpus=0, roles="router:/ router:eu bank")
        worker = self.node("a", "--cluster", "eu/lab", join=home)
        first = self.await_event(events, topic="node/eu/lab/a", node="a", cluster="eu/lab", state="up")
        home.souk("drain", "a")
        self.assertGreater(self.await_event(events, node="a", state="drained")["seq"], first["seq"])
        worker.kill()
        self.await_event(events, node="a", state="lost", cpus=1)
        self.await_event(self.follow(home, "events", "node/eu/lab"), topic="node/eu/lab/a", state="lost")
        home.souk("remove", "a")
        self.await_event(events, node="a", state="removed")

    def test_moves_name_only_the_readers_jobs_and_many_come_as_one(self):
        home = self.node("home", "--cluster", "c")
        self.node("a", "--cluster", "c", join=home)
        alice = self.user("alice", home)
        readers = {"1@home": self.subscribe(home.text("prices", "--endpoint")),
                   "": self.follow(alice, "events")}
        for events in readers.values():
            self.await_event(events, topic="price/c/a")
        home.finish("--require", "name=home", "--agent", SHUTTLE, "--", 8, 400, "home", "a")
        for job, events in readers.items():
            moves: list[dict] = []
            while sum(move["count"] for move in moves) < 190:
                moves.append(self.await_event(events, topic="agent/c/a", kind="user"))
            self.assertEqual({(move["job"], move["from"]) for move in moves}, {(job, "home")})
            self.assertLess(len(moves), 100)
        alice.submit("--scratch", "--cpus", 9, "true")
        home.souk("drain", "home")
        for events, jobs in zip(readers.values(), [{"1@home", ""}, {"2@home", ""}]):
            self.assertEqual({self.await_event(events, node="a", kind="request")["job"] for _ in jobs}, jobs)

    def test_the_example_subscribes_on_another_host_through_a_login(self):
        server, laptop = hosts.network(self, "server", "laptop")
        home = self.node("home", "--listen", "10.0.0.1:7700", "--cluster", "c", prefix=server.prefix)
        alice = self.user("alice", home, prefix=laptop.prefix)
        alice.refuses(2, "souk events --socket", "prices", "--endpoint")
        endpoint = alice.popen("events", "--socket", "events.sock").stdout.readline().decode().strip()
        self.assertEqual((self.work / "events.sock").stat().st_mode & 0o077, 0)
        for _ in "early", "late":
            example = subprocess.Popen([sys.executable, EXAMPLE, endpoint, "price/"], stdout=subprocess.PIPE)
            self.children.append(example)
            assert example.stdout
            self.assertTrue(select.select([example.stdout], [], [], PATIENCE)[0])
            self.assertRegex(example.stdout.readline(), rb"^price/c/home .*'cpus': 1")
        quotes = self.follow(alice, "prices", "--follow", "--json")
        home.submit("--bid", 4, *shell(HOLD))
        self.await_event(quotes, node="home", price=4)

    def test_a_node_that_leaves_by_itself_is_removed_and_not_lost(self):
        home = self.node("home", cpus=0)
        events = self.follow(home, "events", "node/")
        self.await_event(events, node="home")
        job = home.submit(*shell(HOLD))
        self.node("a", "--idle-exit", "2s", join=home)
        self.await_start(job)
        self.await_event(events, node="a", state="up")
        self.release()
        self.await_event(events, node="a", state="removed")

    def test_bad_topics_and_sockets_are_refused(self):
        node = self.node("a")
        node.refuses(2, "price/, node/ or agent/", "events", "jobs")
        (self.work / "notes").write_text("keep")
        node.refuses(2, "is no socket", "events", "--socket", "notes")
        self.assertEqual(self.lines_of("notes"), ["keep"])
        node.refuses(2, "cannot make the socket", "events", "--socket", "missing/events.sock")

    def test_tasks_and_other_readers_go_on_past_stalled_subscribers(self):
        home, _ = self.grid("a")
        stalled = self.subscribe(home.text("prices", "--endpoint"), rcvhwm=1, rcvbuf=1)
        stalled()
        frozen = home.popen("events")
        frozen.stdout.readline()
        frozen.send_signal(signal.SIGSTOP)
        events = self.follow(home, "events")
        home.finish("--array", "1-300", "true")
        home.submit("--bid", 7, *shell(HOLD))
        self.await_event(events, node="a", price=7)
        # What it missed has not queued up: it gets how things are now.
        frozen.send_signal(signal.SIGCONT)
        self.await_event(lambda: json.loads(frozen.stdout.readline()), node="a", price=7)


class TerminalOutput(EventsTest):
    def test_prices_are_a_live_table_with_sparklines(self):
        node = self.node("a", "--cluster", "c")
        process, read = self.screen_of(node, "prices", "--follow")
        read(r"c/a +0 +0/1 +0  ▁")
        node.submit("--bid", 5, *shell(HOLD))
        read(r"c/a +5 +1/1 +1  ▁+█")
        process.send_signal(signal.SIGINT)
        self.assertTrue(read().endswith("\x1b[?1049l"), "the screen is restored")
        self.assertEqual(process.wait(PATIENCE), 130)

    def test_no_command_passes_on_the_escapes_in_what_users_wrote(self):
        text = "<script>\x1b]0;title\x07\x9b2J"
        node = self.node("a", "--label", f"{text}={text}")
        (self.work / "lines").write_text(text)
        failed = node.finish("--name", text, "--each-line", "lines", text, "%{line}", status=1)
        waiting = node.submit("--name", text, "--require", f"{text}=x{text}", "true")
        listings = [["nodes"], ["agents"], ["status"], ["status", failed], ["tasks", failed],
                    ["explain", waiting]]
        others = [["graph", failed], ["wait", failed],
                  ["submit", "--dry-run", "--each-line", "lines", "%{line}"],
                  ["submit", "--require", f"x={text}", "true"], ["status", f"1@{text}"], ["drain", text],
                  ["account", text], ["invite", "--user", text], ["reservations", text], ["events", text],
                  ["reserve", "--require", f"x={text}", "--start", "1h", "--for", "1h"], [text]]
        refused_nodes = [["node", "--dir", "other", option, text] for option in ("--name", "--cluster")]
        for command in [*listings, *([*listing, "--json"] for listing in listings), *others, *refused_nodes]:
            with self.subTest(command):
                shown = self.screen_of(node, *command)[1]().replace("\r\x1b[K", "")
                self.assertIn("<script>", shown)
                self.assertNotRegex(shown, "[\x07\x9b]|\x1b(?!\\[K)")
        self.assertEqual(node.json("nodes")[0]["labels"], {text: text})
