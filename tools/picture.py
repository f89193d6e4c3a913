"""Make the README's picture: two views of the report on the bundled sample, side by side."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import dialogkit as dk

WIDTH, HEIGHT = 720, 760
found = dk.analyze(dk.read(dk.datasets.sample("helpdesk.csv")), group="Version")
picture = Image.new("RGB", (2 * WIDTH, HEIGHT))
with TemporaryDirectory() as folder, sync_playwright() as driver:
    address = found.write(folder=folder).as_uri()
    quiet = ["--disable-background-networking", "--disable-component-update"]
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    for number, place in enumerate(["", "#flows"]):
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto(address + place)
        picture.paste(Image.open(io.BytesIO(page.screenshot())), (number * WIDTH, 0))
picture.quantize(128).save(Path(__file__).parents[1] / "docs" / "report.png")
