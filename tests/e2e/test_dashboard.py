"""`souk dashboard`: its page in a browser, its guards and its metrics."""
import http.client
import json
import re
import socket
import subprocess
import time
from urllib.parse import urlsplit

from browser import Browser
from harness import HOLD, PATIENCE, GridTest, shell, wait_until

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"
ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b31m"
SPELLED_OUT = r"\x1b[2J\x1b]0;title\x07\x9b31m"
# A node's name has no spaces or slashes.
NODE = "<script>alert(\"1\\\")"


class Dashboard:
    def __init__(self, client, *options):
        self.process = client.popen("dashboard", *options)
        self.url = self.process.stdout.readline().decode().strip()
        client.test.assertRegex(self.url, r"\Ahttp://127\.0\.0\.1:\d+/\?token=\w{32}\Z")
        self.port = urlsplit(self.url).port
        self.token = self.url.split("=")[1]

    def request(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    def get(self, path):
        return self.request(path, Authorization=f"Bearer {self.token}")[:2]

    def json(self, path):
        status, body = self.get(path)
        assert status == 200, body
        return json.loads(body)


class DashboardPage(GridTest):
    def test_it_follows_prices_and_losses_and_outlasts_its_node(self):
        home, worker = self.grid("a")
        job = home.submit("--bid", 1, *shell(HOLD))
        page = Browser(self, Dashboard(home).url)
        page.await_text("[data-price-of=a]", "1")
        bids = iter(range(2, 1000))

        def seconds_to_show_a_new_price():
            bid = str(next(bids))
            home.souk("bid", job, "--bid", bid)
            start = time.monotonic()
            wait_until(lambda: page.texts("[data-price-of=a]") == [bid], f"the price is {bid}")
            return time.monotonic() - start
        # A busy machine may hold up some, but a slow page is never quick five times in a row.
        wait_until(lambda: all(seconds_to_show_a_new_price() < 1 for _ in range(5)), "prices show in time")

        page.go("clusters")
        page.await_text(".tile.up", "a")
        worker.kill()
        page.await_text(".tile.lost", "does not answer")
        home.kill()
        page.await_text("#link", "offline")
        page.await_text(".banner", "souk up")
        home.start()
        worker.start()
        page.await_text("#link", "live")
        wait_until(lambda: len(page.texts(".tile.up")) == 2, "both nodes are up")
        page.go("jobs")
        self.release()
        page.await_text("td .badge", "done")
        self.assertEqual(page.errors(), [])

    def test_every_view_shows_what_users_wrote_as_text(self):
        home = self.node("home", cpus=0)
        self.node(NODE, "--cluster", "<b>", "--label", f"note={MARKUP}{ESCAPES}", join=home, cpus=2)
        page = Browser(self, Dashboard(home).url)
        for view, advice in [("jobs", "no jobs"), ("agents", "No agent"), ("reservations", "souk reserve")]:
            page.go(view)
            page.await_text(".empty", advice)
        (self.work / "flow.toml").write_text(f"""
            [[task]]
            name = "first"
            command = ["true"]
            [[task]]
            name = "second"
            needs = ["first"]
            shell = {json.dumps(f"echo '{MARKUP}{ESCAPES}' >&2; exit 3")}""")
        flow = home.finish("--name", MARKUP + ESCAPES, "flow.toml", status=1)
        waiting = home.submit("--require", f"colour={MARKUP}", "true")
        home.souk("reserve", "--start", "1h", "--for", "1h")

        shown = MARKUP + SPELLED_OUT
        for view, expected in {
            "market": {"td": NODE, ".legend": NODE, ".brief": "no node fits"},
            "clusters": {".tile": NODE, "h2": "<b>", ".branch header": "router home"},
            f"node?name={NODE}": {"h1": NODE, ".tag": f"note={shown}"},
            "agents": {"td": f"home → {NODE}", "svg text": "home"},
            "jobs": {"td": shown, "td .bad": "exit code 3"},
            f"job?id={flow}": {"h1": shown, "pre": shown, ".step.failed": "second", ".timeline": NODE},
            f"job?id={waiting}": {"td": MARKUP},
            "accounts": {"td": "owner"},
            "reservations": {".booking": "1 core", "td": NODE},
        }.items():
            page.go(view)
            for selector, text in expected.items():
                page.await_text(selector, text)
            self.assertEqual(page.texts("main script, main img, main b b"), [])
            self.assertNotRegex(page.texts("body")[0], "[\x07\x1b\x9b]")
        self.assertEqual(page.errors(), [])
        fetched = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
        self.assertEqual({urlsplit(url).hostname for url in fetched}, {"127.0.0.1"})


class DashboardServer(GridTest):
    def test_it_answers_only_reads_with_the_token_that_name_this_host(self):
        dashboard = Dashboard(self.node("a"))
        with_token = f"?token={dashboard.token}"
        for path in ["/", "/metrics", "/api/live", "/api/jobs"]:
            self.assertEqual(dashboard.request(path + with_token)[0], 200)
            self.assertEqual(dashboard.request(path + with_token, Host="localhost:8700")[0], 200)
            for wrong in ["", "?token=", with_token[:-1], "?token=" + 32 * "0"]:
                self.assertEqual(dashboard.request(path + wrong)[0], 403)
            for host in ["example.org", "localhost.example.org", "127.0.0.1:80@example.org", ""]:
                self.assertEqual(dashboard.request(path + with_token, Host=host)[0], 403)
            self.assertEqual(dashboard.request(path + with_token, "POST")[0], 405)
        policy = dashboard.request("/" + with_token)[2]["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy)
        self.assertNotIn("unsafe", policy)
        for path in ["/assets/../store.db", "/api/job?id=7", "/api/job?id=%zz%", "/api/chart?scale=9", "/x"]:
            self.assertEqual(dashboard.get(path)[0], 404)
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", dashboard.port))
        with socket.create_connection(("127.0.0.1", dashboard.port)) as stalled:
            stalled.sendall(b"GET / HTT")
            self.assertEqual(dashboard.get("/")[0], 200)

    def test_a_token_file_keeps_the_url_and_bad_options_are_refused(self):
        self.client().refuses(3, "souk up", "dashboard")
        node = self.node("a")
        first = Dashboard(node, "--token-file", "token")
        self.assertEqual((self.work / "token").stat().st_mode & 0o777, 0o600)
        node.refuses(1, "in use.*--port", "dashboard", "--port", first.port)
        first.process.kill()
        first.process.wait()
        self.assertEqual(Dashboard(node, "--token-file", "token", "--port", first.port).url, first.url)
        self.assertNotEqual(Dashboard(node).token, first.token)
        (self.work / "token").write_text("short")
        node.refuses(2, "32 or more", "dashboard", "--token-file", "token")
        (self.work / "token").chmod(0o644)
        node.refuses(2, "chmod o-r", "dashboard", "--token-file", "token")
        node.refuses(2, "--port", "dashboard", "--port", 70000)

    def test_promtool_accepts_the_metrics(self):
        home, worker = self.grid(NODE)
        dashboard = Dashboard(home)
        wait_until(lambda: 'souk_nodes{state="up"} 2' in dashboard.get("/metrics")[1], "both are heard of")
        home.submit("--bid", 3, *shell(HOLD))

        def metrics_with(*patterns):
            def text_if_complete():
                text = dashboard.get("/metrics")[1]
                return all(re.search(f"^{pattern}$", text, re.M) for pattern in patterns) and text
            text = wait_until(text_if_complete, f"the metrics have {patterns}")
            checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True,
                                     capture_output=True)
            self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""))
        metrics_with(r'souk_node_price{node="<script>.*} 3', r'souk_jobs{state="running"} 1',
                     r'souk_agent_moves_total{kind="task"} [1-9]', r'souk_account_held_credits{.*"owner"} .*')
        worker.kill()
        home.kill()
        metrics_with("souk_up 0")

    def test_a_login_sees_the_grid_and_only_its_own_jobs_and_credits(self):
        home, _ = self.grid("a", options=["--listen", "127.0.0.1:0"])
        alice = self.user("alice", home)
        theirs, owners = Dashboard(alice), Dashboard(home)
        wait_until(lambda: len(theirs.json("/api/live")["nodes"]) == 2, "both nodes are heard of")
        secret = home.finish("--name", "secret", "false", status=1)
        home.souk("reserve", "--scratch", "--start", "1h", "--for", "1h")
        own = alice.submit("--scratch", "--name", "mine", "--cpus", 9, "true")

        moves = wait_until(lambda: theirs.json("/api/live")["moves"], "the task agent has moved")
        self.assertEqual({move["job"] for move in moves}, {""})
        self.assertEqual(wait_until(lambda: owners.json("/api/live")["moves"], "a move")[0]["job"], "1@home")
        self.assertEqual([job["name"] for job in theirs.json("/api/jobs")["jobs"]], ["mine"])
        self.assertIn("no node fits", theirs.json(f"/api/explanation?id={own}")["summary"])
        for report in ["job", "course", "explanation", "output"]:
            self.assertEqual(theirs.get(f"/api/{report}?task=1&id={secret}")[0], 404)
            self.assertEqual(owners.get(f"/api/{report}?task=1&id={secret}")[0], 200)
        self.assertEqual([account["name"] for account in theirs.json("/api/accounts")["accounts"]], ["alice"])
        self.assertEqual(theirs.json("/api/reservations"), [])
        self.assertNotIn("owner", theirs.get("/metrics")[1])
        home.souk("revoke", "alice")
        wait_until(lambda: "revoked" in theirs.json("/api/live")["trouble"], "the revocation shows")

    def test_jobs_come_a_page_at_a_time(self):
        home = self.node("home", cpus=0)
        for number in range(52):
            home.submit("--name", f"Sweep {number}", "true")
        home.souk("cancel", 52)
        dashboard = Dashboard(home)

        def ids(query):
            return [job["id"] for job in dashboard.json(f"/api/jobs?{query}")["jobs"]]
        self.assertEqual(ids(""), list(range(51, 1, -1)))
        self.assertEqual(ids("page=1"), [1, 52])
        self.assertEqual(ids("state=cancelled"), [52])
        self.assertEqual(ids("text=sweep+5&state=queued"), [51, 6])

    def test_a_job_of_a_node_that_joined_later_opens(self):
        home = self.node("home", cpus=0)
        dashboard = Dashboard(home)
        self.assertEqual(dashboard.get("/api/job?id=1@late")[0], 404)
        self.node("late", join=home).submit("true")
        wait_until(lambda: dashboard.get("/api/job?id=1@late")[0] == 200, "the job opens")

    def test_a_nodes_gpus_and_its_pause_show(self):
        home = self.node("home", cpus=0)
        dashboard = Dashboard(home)
        self.node("a", "--gpus", "0,1", join=home).souk("pause")

        def paused():
            return [node for node in dashboard.json("/api/live")["nodes"] if node["state"] == "paused"]
        self.assert_has(wait_until(paused, "the pause shows")[0], name="a", gpus=2, busy_gpus=0,
                        pause="is paused by its owner")
