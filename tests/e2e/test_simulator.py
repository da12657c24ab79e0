"""The simulator, as `souk sim` hands over to it."""
from harness import GridTest

LINE = """graph [
  node [ id 0 Latitude 50 Longitude 0 ] node [ id 1 Latitude 50 Longitude 9 ]
  node [ id 2 Latitude 44 Longitude 4 ]
  edge [ source 0 target 1 ] edge [ source 1 target 2 ]
]"""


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

    def test_help_lists_the_experiments_and_bad_input_is_refused(self):
        self.assertRegex(self.client().text("sim", "--help"), r"(?s)faults.*routing")
        self.client().refuses(2, "cannot read missing.gml", "sim", "routing", "missing.gml")
        self.client().refuses(2, "--seeds needs", "sim", "faults", "--seeds", 0)
