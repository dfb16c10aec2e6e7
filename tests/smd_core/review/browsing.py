"""What a person does on either review page."""


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def download(tab):
    with tab.expect_download() as started:
        press(tab, "Control+s")
    return started.value
