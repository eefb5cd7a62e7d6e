"""Chromium, driven as a user would. Nothing is downloaded, and no name but this machine's resolves."""

import json
import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless=new",
    "--no-sandbox",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "the page's tests need chromium and chromedriver on PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.get("about:blank")
        yield Tab(session)


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get(address)

    def appear(self, width=1280, height=900, scheme="light", scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )

    def until(self, condition, what="it"):
        try:
            return WebDriverWait(self.driver, 90, 0.05, [StaleElementReferenceException]).until(lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"{what} never came; {self.address} shows:\n{self.text('body')}") from None

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.until(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)", selector)

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def sees(self, *texts, inside="main"):
        """Waits until one settled view shows all of them."""
        self.until(lambda: all(each in self._settled(inside) for each in texts), texts)

    def _settled(self, selector):
        script = "return document.querySelector('[aria-busy]') ? '' : document.querySelector(arguments[0])?.innerText"
        return self.run(script, selector) or ""

    def follow(self, text):
        self.until(lambda: [link.click() for link in self.driver.find_elements(By.PARTIAL_LINK_TEXT, text)[:1]], text)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    @property
    def address(self):
        return self.run("return location.hash")

    def requests(self):
        """The addresses asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        return [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]

    def errors(self):
        """Since the last call. What the Content-Security-Policy refuses is among them."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
