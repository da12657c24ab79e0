"""The simulator, as `souk sim` hands over to it."""
import gzip

from harness import GridTest

LINE = """graph [
  node [ id 0 Latitude 50 Longitude 0 ] node [ id 1 Latitude 50 Longitude 9 ]
  node [ id 2 Latitude 44 Longitude 4 ]
  edge [ source 0 target 1 ] edge [ source 1 target 2 ]
]"""

TRACE = "; MaxProcs: 8\r\n" + "".join(
    f"{job} {100 * job} 0 {-1 if job == 9 else 30} 4 -1 -1 4 -1 -1 1 7 -1 -1 -1 -1 -1 -1\r\n"
    for job in range(1, 21))


class Simulator(GridTest):
    def test_faults_gives_the_same_report_for_the_same_seeds(self):
        reports = [self.client().json("sim", "faults", "--seeds", 20) for _ in range(2)]
        self.assertEqual(reports[0], reports[1])
        self.assert_has(reports[0], seeds=20, failed_seed=None)
        self.assertGreater(reports[0]["counters"]["crash"], 0)

    def test_routing_reports_on_a_network_from_a_file(self):
        (self.work / "net.gml").write_text(LINE)
        report = self.client().json("sim", "routing", "net.gml", "--nodes", 120)
        self.assert_has(report, found_share=1, flood_messages_per_query=119)
        for figure in ["stretch_mean", "hops_max", "table_max", "messages_per_query"]:
            self.assertGreater(report[figure], 1)

    def test_predict_prints_a_line_a_job_from_a_plain_or_gzipped_trace(self):
        (self.work / "log.swf").write_bytes(TRACE.encode())
        (self.work / "log.swf.gz").write_bytes(gzip.compress(TRACE.encode()))
        for name in ["log.swf", "log.swf.gz"]:
            lines = [line.split() for line in self.client().text("sim", "predict", name).splitlines()]
            self.assertEqual([(int(job), float(time)) for job, time in lines[1:]],
                             [(job, 30) for job in range(2, 21)])

    def test_market_reports_on_the_jobs_that_ran_under_each_policy(self):
        (self.work / "log.swf").write_text(TRACE)
        for policy in ["market", "round-robin", "fcfs", "edf"]:
            report = self.client().json("sim", "market", "log.swf", "--policy", policy, "--jobs", 12)
            self.assert_has(report, jobs=11, missed_share=0,
                            missed_share_by_class={"high": 0, "normal": 0, "low": 0})
            self.assertTrue(0.5 < report["utilisation"] <= 1 and report["slowdown_mean"] >= 0.5, report)

    def test_a_damaged_trace_is_refused_with_its_line(self):
        (self.work / "short.swf").write_text("; a comment\n1 2 3\n")
        (self.work / "cut.gz").write_bytes(gzip.compress(TRACE.encode())[:-20])
        self.client().refuses(2, "short.swf:2: a job needs 18 fields", "sim", "predict", "short.swf")
        self.client().refuses(2, "cut short", "sim", "market", "cut.gz")
        self.client().refuses(2, "--policy needs", "sim", "market", "short.swf", "--policy", "luck")

    def test_help_lists_the_experiments_and_bad_input_is_refused(self):
        self.assertRegex(self.client().text("sim", "--help"), r"(?s)faults.*routing")
        self.client().refuses(2, "cannot read missing.gml", "sim", "routing", "missing.gml")
        self.client().refuses(2, "--seeds needs", "sim", "faults", "--seeds", 0)
