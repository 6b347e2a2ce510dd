from symest.notes.check import check_text


def last(page, part=""):
    """The last step, with `part` in the place of each @."""
    return check_text(page.replace("@", part)).findings[-1]
