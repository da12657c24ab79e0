"""`souk sim workflow` and `souk sim planning`."""
import json

from harness import GridTest

INSTANCE = {"workflow": {
    "specification": {
        "tasks": [{"id": "make", "outputFiles": ["f"]},
                  {"id": "use", "parents": ["make"], "inputFiles": ["f"]}],
        "files": [{"id": "f", "sizeInBytes": 10**9}]},
    "execution": {"tasks": [{"id": "make", "runtimeInSeconds": 1}, {"id": "use", "runtimeInSeconds": 0.5}]}}}


class WorkflowExperiment(GridTest):
    def test_both_policies_keep_a_chain_on_a_fastest_node(self):
        (self.work / "chain.json").write_text(json.dumps(INSTANCE))
        for policy in ["partition", "heft"]:
            report = self.client().json("sim", "workflow", "chain.json", "--policy", policy)
            self.assert_has(report, makespan=0.75, bytes_between_clusters=0)
            self.assertEqual([(run["task"], run["start"], run["finish"]) for run in report["schedule"]],
                             [("make", 0, 0.5), ("use", 0.5, 0.75)])

    def test_bad_input_is_refused(self):
        (self.work / "other.json").write_text("[]")
        self.client().refuses(2, "give a WfFormat", "sim", "workflow", "other.json")
        self.client().refuses(2, "--policy needs", "sim", "workflow", "other.json", "--policy", "best")

    def test_a_large_plan_is_made_in_slices(self):
        report = self.client().json("sim", "planning", "--tasks", 40000, "--clusters", 1)
        self.assertGreater(report["random"]["slices"], 10)
