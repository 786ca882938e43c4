"""Photograph the demo's page for the README: python docs/images/make_page.py (needs Chromium)"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from screenshots import save_side_by_side

import shapelearn as sl

HEIGHT = 560
FACE = "new generated 6"

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    folder = Path(scratch)
    subprocess.run(
        [sys.executable, "-m", "shapelearn", "demo", "-o", folder], check=True, capture_output=True
    )
    faces = sl.read(folder / "generated_new.csv")
    face = faces.coordinates[faces.ids.index(FACE)]
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.set_viewport_size({"width": 860, "height": HEIGHT})
    page.goto((folder / "key.html").as_uri())
    page.locator("#photographs").set_input_files(folder / "pictures" / f"{FACE}.png")
    page.locator("#photograph:focus").wait_for()
    # The face is centred on its picture and spans 80% of it; the picture spans 96% of the canvas.
    box = page.locator("#photograph").bounding_box()
    scale = 0.8 * 0.96 * box["height"] / np.ptp(face, axis=0).max()
    places = (face - (face.min(axis=0) + face.max(axis=0)) / 2) * [scale, -scale]
    places += [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    shots = []
    for number, place in enumerate(places, 1):
        page.mouse.move(*place)
        if number == 7:
            page.wait_for_timeout(300)
            shots.append(page.screenshot())
        page.mouse.click(*place)
    page.set_viewport_size({"width": 360, "height": HEIGHT})
    page.locator("#finish").click()
    page.locator(".verdict").evaluate("box => scrollBy(0, box.getBoundingClientRect().top - 12)")
    shots.append(page.screenshot())

save_side_by_side(shots, "page.png")
