"""Forecasts of real hosts and of recorded load."""
import os
import subprocess

from harness import GridTest, wait_until


class Forecast(GridTest):
    def test_a_node_sees_outside_load_and_remembers_that_it_was_down(self):
        self.children.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
        node = self.node("a")

        def forecast():
            return wait_until(lambda: node.json("nodes")[0]["forecast"], "the host has been measured")
        before = forecast()
        load, memory = before["soon"]["load"], before["tomorrow"]["free_mem"]
        cores = len(os.sched_getaffinity(0))
        self.assertTrue(0 <= load["low"] <= load["best"] <= load["high"] <= cores, load)
        self.assertGreater(load["best"], 0.1)
        self.assertTrue(0 < memory["best"] <= memory["high"], memory)
        self.assertRegex(node.text("nodes"), r"LOAD +TOMORROW +FREE +STAYS-UP")
        node.stop()
        node.start()
        self.assertLess(forecast()["stays_up_day"], before["stays_up_day"])

    def test_sim_judges_the_forecast_on_files_and_names_a_bad_row(self):
        rows = "".join(f"{row},{9 if row % 12 == 0 else 1}\r\n" for row in range(500))
        (self.work / "hourly.csv").write_text("timestamp,value\r\n" + rows)
        (self.work / "bad.csv").write_text("1\n2\nlots\n")
        report = self.client().json("sim", "forecast", "hourly.csv")
        self.assertAlmostEqual(report["last_value_error"], 16 / 12, delta=0.02)
        self.assertGreater(report["gain"], 0.8)
        self.client().refuses(2, "bad.csv:3: the last column", "sim", "forecast", "bad.csv")
        self.client().refuses(2, "--lead needs", "sim", "forecast", "hourly.csv", "--lead", 0)
