"""The manual builds strictly, and works in a browser from disk with nothing fetched."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_formulas_and_search_work_offline(chromium, tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    page, failures = chromium.new_page(offline=True), []
    page.on("requestfailed", lambda request: failures.append(request.url))
    page.on("pageerror", lambda error: failures.append(error))

    page.goto((tmp_path / "notes/proofs.html").as_uri())
    expect(page.locator("math mfrac").first).to_be_visible()
    page.get_by_placeholder("Search docs").fill("certify_links")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Python: certify_links").click(timeout=60_000)
    page.wait_for_url("**/reference/python.html#certify_links")
    assert failures == []
