"""Make sure that the report's tests have a Chromium: one on PATH, else Debian's, else Playwright's own."""

import os
import shutil
import subprocess
import sys

from tests.support.browser import installed_chromium


def installed_with_apt():
    if not (hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get")):
        return False
    quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], env=quietly, check=False)
    install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium", "fonts-liberation"]
    subprocess.run(install, env=quietly, stdout=subprocess.DEVNULL, check=False)
    return installed_chromium() is not None


if __name__ == "__main__" and not (installed_chromium() or installed_with_apt()):
    sys.exit(
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False).returncode
    )
