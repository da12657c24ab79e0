"""Headless Chromium, which talks to nothing but the page that it is sent to."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--window-size=1280,900",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]


class Browser:
    def __init__(self, test, url):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *as_root, f"--user-data-dir={test.root / 'browser'}"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service("chromedriver"), options=options)
        test.addCleanup(self.driver.quit)
        self.driver.get(url)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def go(self, view):
        self.run("location.hash = arguments[0]", view)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                        selector)

    def await_text(self, selector, wanted):
        try:
            wait_until(lambda: any(wanted in text for text in self.texts(selector)), f"{selector}: {wanted}")
        except AssertionError as failure:
            raise AssertionError(f"{failure}; the page has {self.texts('body')}, {self.errors()}") from None

    def errors(self):
        """Those of scripts and of the content policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
