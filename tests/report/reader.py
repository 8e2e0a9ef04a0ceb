"""Works a report as its reader would."""
import json

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


class Reader:
    def __init__(self, browser):
        self.browser = browser

    def open(self, page, fragment="", scripts=True, theme="light", size=(1280, 720), is_report=True):
        command = self.browser.execute_cdp_cmd
        self.browser.get("about:blank")
        self.browser.get_log("performance")
        command("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        command("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": theme}]})
        command("Emulation.setDeviceMetricsOverride",
                {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.browser.get(page.as_uri() + fragment)
        if scripts and is_report:
            self.wait(lambda: self.all("body.ready"))

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.02, [StaleElementReferenceException]).until(lambda _: condition())

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def follow(self, text, within="body"):
        self.one(within).find_element(By.LINK_TEXT, text).click()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def drag(self, element, right, down):
        """ChromeDriver's own drag takes a scrolled page to be out of bounds."""
        box = self.rect(element)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind, share in [("mousePressed", 0), ("mouseMoved", 0.5), ("mouseMoved", 1), ("mouseReleased", 1)]:
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": kind, "x": x + share * right, "y": y + share * down, "button": "left", "clickCount": 1})

    def rect(self, element):
        return self.browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element)

    def shows(self, name):
        """Waits until the node is selected, and tells whether its box is in sight."""
        self.wait(lambda: self.texts("#inspector .names") == [name])
        box, stage = self.rect(self.one(".selected .body")), self.rect(self.one("#stage"))
        bottom = min(stage["bottom"], self.browser.execute_script("return innerHeight"))
        return (self.texts(".selected > title")[0].startswith(name + "\n") and stage["left"] <= box["left"]
                and box["right"] <= stage["right"] and max(stage["top"], 0) <= box["top"] and box["bottom"] <= bottom)

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        return [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]

    def complaints(self):
        """Errors of the script, and whatever the security policy refused."""
        return [entry["message"] for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]
