"""Starting the installed browsers so that they reach for no network, and working them alike."""

import shutil
import time

OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Beyond what Playwright and Firefox's remote agent turn off. No name is looked up, so whatever
# service a later Firefox adds has nowhere to go. The tests' own servers are at 127.0.0.1.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.proxy.type": 0,  # none, whatever the environment says
    "network.captive-portal-service.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    # As users have it. Playwright's own choice would give every file one localStorage.
    "security.fileuri.strict_origin_policy": True,
}
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


def installed(name):
    """The path of that browser's program, or None."""
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


def launch(playwright, name, downloads):
    """`downloads` is an empty folder, for the browser's own use."""
    if name == "chromium":
        return playwright.chromium.launch(executable_path=installed(name), args=OFFLINE_FLAGS)
    # This channel drives a stock Firefox, through WebDriver BiDi.
    firefox = playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=installed(name),
        firefox_user_prefs=FIREFOX_PREFERENCES,
        downloads_path=downloads,
    )
    firefox.downloads = downloads
    return firefox


def is_firefox(page):
    return page.context.browser.browser_type.name == "firefox"


def download(page, key, folder):
    """Press the key that starts a download, and return the file once it is whole in `folder`."""
    if not is_firefox(page):
        with page.expect_download() as started:
            page.keyboard.press(key)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path
    # Firefox saves the file, but gives its event no id, and Playwright then drops the event.
    page.keyboard.press(key)
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        match list(page.context.browser.downloads.iterdir()):
            case [file] if file.suffix != ".part" and file.stat().st_size:
                return shutil.move(file, folder / file.name)
        page.wait_for_timeout(50)
    raise TimeoutError("Firefox downloaded nothing.")


def double_click(page, selector):
    if not is_firefox(page):
        return page.dblclick(selector)
    # Playwright sends each click apart, and Firefox then counts both as first clicks.
    page.click(selector)
    page.dispatch_event(selector, "click", {"detail": 2})
