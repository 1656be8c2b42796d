"""Install the programs that tests need: Chromium for the report, and bubblewrap for the code sandbox."""

import os
import shutil
import subprocess
import sys

from tests.support.browser import installed_chromium


def install_with_apt(packages):
    """Only where it needs no password."""
    if packages and hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=quietly, check=False)
        install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages]
        subprocess.run(install, env=quietly, stdout=subprocess.DEVNULL, check=False)


def main():
    browser = [] if installed_chromium() else ["chromium", "fonts-liberation"]
    install_with_apt(browser + ([] if shutil.which("bwrap") else ["bubblewrap"]))
    if not shutil.which("bwrap"):
        print("bubblewrap is not installed, so the code sandbox's tests will be skipped.")
    if installed_chromium():
        return 0
    return subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
